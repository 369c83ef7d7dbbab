//! Finds a phrase that repeats within one line.

use std::cmp::Reverse;

use super::shape::{self, After};
use super::{Finding, Pattern, THRESHOLDS, Verdict, runaway, speech};

/// The length of the samples whose next occurrence suggests a period.
const PROBE: usize = 16;
/// Puts several samples into even the shortest loop.
const STRIDE: usize = THRESHOLDS.near.min_inline_bytes / 4;

/// The first repeat of the worst kind in a piece of a line, which starts `offset` bytes into the text.
///
/// `masked` is the piece with `#` for each number, or empty.
pub fn find(piece: &str, masked: &str, line_number: usize, offset: usize) -> Option<Finding> {
    let judged = runs(piece).map(|run| {
        let is_speech = is_speech_or_code(run.phrase);
        let least = if is_speech { Verdict::Near } else { Verdict::Clean };
        (runaway::of_phrase(run.phrase, run.repeats, is_speech).max(least), run)
    });
    let worst = judged.filter(|(verdict, _)| *verdict != Verdict::Clean).min_by_key(|(verdict, _)| Reverse(*verdict));
    let counted = || runs(masked).find(|run| speech::is_self_talk(run.phrase) || is_narration(run.phrase));
    let (verdict, Run { phrase, start, repeats }) = worst.or_else(|| Some((Verdict::Near, counted()?)))?;
    let start = offset + start;
    Some(Finding {
        verdict,
        pattern: Pattern::WithinLine,
        block: vec![phrase.trim().into()],
        repeats,
        first_line: line_number,
        last_line: line_number,
        bytes: if verdict == Verdict::Loop { start..start + repeats * phrase.len() } else { 0..0 },
        shape: None,
    })
}

struct Run<'t> {
    phrase: &'t str,
    start: usize,
    repeats: usize,
}

/// Each phrase that repeats often enough.
fn runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    let (bytes, limits) = (text.as_bytes(), &THRESHOLDS.near);
    let max_period = limits.max_inline_period_bytes.min((bytes.len() + 1) / limits.min_inline_repeats);
    let mut next = 0;
    std::iter::from_fn(move || {
        while bytes.len() >= limits.min_inline_bytes && next + PROBE < bytes.len() {
            let at = next;
            next += STRIDE;
            let ahead = &bytes[at + 1..bytes.len().min(at + max_period + PROBE)];
            let Some(distance) = memchr::memmem::find(ahead, &bytes[at..at + PROBE]) else { continue };
            let period = distance + 1;
            let recurs = |&place: &usize| bytes[place] == bytes[place + period];
            let start = text.ceil_char_boundary(at - (0..at).rev().take_while(recurs).count());
            let matched = at + (at..bytes.len() - period).take_while(recurs).count();
            next = next.max(matched);
            let length = matched + period - start;
            // The last copy may lack its space.
            let is_long = (length + 1) / period >= limits.min_inline_repeats && length >= limits.min_inline_bytes;
            if let Some(phrase) = text.get(start..start + period).filter(|_| is_long) {
                let stray = stray_bytes(phrase);
                let phrase = text.get(start + stray..start + stray + period).unwrap_or(phrase);
                return Some(Run { phrase, start: start + stray, repeats: (length - stray) / period });
            }
        }
        None
    })
}

/// A repeat often seems to begin with the full stop of what came before it.
fn stray_bytes(phrase: &str) -> usize {
    // Or with the end of an earlier tag.
    let rest = phrase.find('<').filter(|&at| phrase[..at].contains('>')).map_or(phrase, |at| &phrase[at..]);
    (phrase.len() - rest.trim_start_matches([' ', '.', ',', ';', '!', '?', '。']).len()) % phrase.len()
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
