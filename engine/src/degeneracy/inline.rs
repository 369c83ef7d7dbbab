//! Finds a phrase that repeats within one line.

use super::shape::{self, After};
use super::{Finding, Pattern, THRESHOLDS, Verdict, speech};

/// The length of the samples whose next occurrence suggests a period.
const PROBE: usize = 16;
/// Puts several samples into even the shortest loop.
const STRIDE: usize = THRESHOLDS.near.min_inline_bytes / 4;

/// `masked` is `line` with `#` for each number, or empty.
pub fn find(line: &str, masked: &str, line_number: usize) -> Option<Finding> {
    let counted = || search(masked, |phrase| speech::is_self_talk(phrase) || is_narration(phrase));
    let (phrase, repeats) = search(line, is_speech_or_code).or_else(counted)?;
    Some(Finding {
        verdict: Verdict::Near,
        pattern: Pattern::WithinLine,
        block: vec![phrase.trim().into()],
        repeats,
        first_line: line_number,
        last_line: line_number,
        bytes: 0..0,
        shape: None,
    })
}

/// The first phrase that repeats often enough and that `accept` takes, with its count.
fn search(text: &str, accept: impl Fn(&str) -> bool) -> Option<(&str, usize)> {
    let (bytes, limits) = (text.as_bytes(), &THRESHOLDS.near);
    if bytes.len() < limits.min_inline_bytes {
        return None;
    }
    let max_period = limits.max_inline_period_bytes.min((bytes.len() + 1) / limits.min_inline_repeats);
    let mut at = 0;
    while at + PROBE < bytes.len() {
        let ahead = &bytes[at + 1..bytes.len().min(at + max_period + PROBE)];
        let mut next = at + STRIDE;
        if let Some(period) = memchr::memmem::find(ahead, &bytes[at..at + PROBE]).map(|distance| distance + 1) {
            let recurs = |&place: &usize| bytes[place] == bytes[place + period];
            let start = text.ceil_char_boundary(at - (0..at).rev().take_while(recurs).count());
            let matched = at + (at..bytes.len() - period).take_while(recurs).count();
            let length = matched + period - start;
            // The line was trimmed, so its last copy may lack a space.
            let repeats = (length + 1) / period;
            let is_long = repeats >= limits.min_inline_repeats && length >= limits.min_inline_bytes;
            if let Some(phrase) = text.get(start..start + period).filter(|_| is_long) {
                let phrase = realigned(&text[start..], phrase);
                if accept(phrase) {
                    return Some((phrase, repeats));
                }
            }
            next = next.max(matched);
        }
        at = next;
    }
    None
}

/// A repeat often seems to begin with the full stop of what came before it.
fn realigned<'a>(copies: &'a str, phrase: &'a str) -> &'a str {
    let stray = phrase.len() - phrase.trim_start_matches([' ', '.', ',', ';', '!', '?', '。']).len();
    copies.get(stray..stray + phrase.len()).unwrap_or(phrase)
}

fn is_speech_or_code(phrase: &str) -> bool {
    let lines: Vec<String> =
        phrase.split("\\n").map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect();
    if lines.iter().any(|line| speech::is_self_talk(line)) {
        return true;
    }
    let is_words = |line: &String| !line.contains(|character| "\"<>[]{}=|\\/_&%#\t".contains(character));
    let is_spaced = phrase.contains(' ') || phrase.contains("\\n") || phrase.contains(speech::is_unspaced);
    let is_statement = |line: &String| line.ends_with(';') && line.contains('(');
    is_spaced
        && !lines.is_empty()
        && lines.iter().all(|line| is_words(line) || speech::is_sentence(line) || is_statement(line))
        && shape::of_block(&lines, None, After::End, usize::MAX).is_none()
}

fn is_narration(phrase: &str) -> bool {
    let phrase = phrase.replace("\\n", " ");
    phrase.split_inclusive(['.', '!', '?', '。']).any(speech::ends_sentence)
        && !phrase.contains(['"', '<', '{', '|'])
        && speech::is_prose(&format!("{}.", phrase.trim()))
}
