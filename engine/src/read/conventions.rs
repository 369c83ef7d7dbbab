//! How tools that have no rule say where a fault is: at either end of its message, or in a heading above it.

use std::ops::Range;

use super::labeller::Label;
use super::line::Line;
use super::tone::Tone;
use crate::rule::LineRole;
use crate::text::template::Template;
use crate::text::tokens::{Kind, Tokens};
use crate::text::{Number, Place, has_extension};

/// With fewer words beside a file, as in `a.py: OK`, a line only names it.
const MIN_SENTENCE_WORDS: usize = 3;
/// A longer line is no heading.
const MAX_HEADING_BYTES: usize = 400;

/// Gives the tone in which a line starts a diagnostic, and sets its header if it stands under a file's `heading`.
pub fn follow(
    line: &mut Line,
    label: &Label,
    template: &Template,
    body: &[u8],
    tone: Tone,
    heading: &mut Option<u64>,
) -> Tone {
    if line.is_blank || line.is_noise() {
        return tone;
    }
    let body = body.trim_ascii();
    let is_plain = tone == Tone::Calm && line.table.is_none() && line.keep.is_none() && !label.in_block;
    let is_placed = || template.has_name && (has_outer_place(body) || subject_file(body).is_some());
    let is_sentence = usize::from(template.own_words) >= MIN_SENTENCE_WORDS;
    let is_note = is_plain && is_sentence && ((heading.is_some() && leading_line(body).is_some()) || is_placed());
    if tone > Tone::Calm || is_note {
        line.header = line.header.or(heading.filter(|_| !label.is_ruled && Place::all(body).next().is_none()));
    } else if is_plain && template.has_name && !is_sentence && heading_file(body).is_some() {
        *heading = Some(line.number);
    } else if template.has_words || matches!(line.role, Some(LineRole::Verdict | LineRole::Header)) {
        *heading = None;
    }
    if is_note { Tone::Note } else { tone }
}

/// Whether a place opens a text, or is set apart near its end.
fn has_outer_place(text: &[u8]) -> bool {
    Place::all(text).any(|place| {
        let (before, after) = (&text[..place.span.start], &text[place.span.end..]);
        let words = |text: &[u8]| {
            text.split(|&byte| byte == b' ').filter(|word| word.iter().any(u8::is_ascii_alphanumeric)).count()
        };
        let opens = words(before) <= 1 && !before.iter().any(u8::is_ascii_digit);
        opens || (words(after) <= 1 && !before.ends_with(b"=") && !before.ends_with(b"\""))
    })
}

/// The file that a line names with hardly another word.
pub fn heading_file(text: &[u8]) -> Option<Range<usize>> {
    let mut words = Tokens::new(text).filter(|token| token.is_ascii_word(text));
    if text.len() > MAX_HEADING_BYTES || words.nth(MIN_SENTENCE_WORDS - 1).is_some() {
        return None;
    }
    Place::all(text).next().map(|place| place.path).or_else(|| {
        let mut names = Tokens::new(text).filter(|token| matches!(token.kind, Kind::Path | Kind::Name));
        names.next().map(|token| token.start..token.end).filter(|name| is_file(&text[name.clone()]))
    })
}

/// The file that a sentence opens with, as in `src/a.ts has no licence header`.
pub fn subject_file(text: &[u8]) -> Option<Range<usize>> {
    let first = Tokens::new(text).next().filter(|token| token.kind == Kind::Path)?;
    Some(first.start..first.end).filter(|path| is_file(&text[path.clone()]))
}

fn is_file(name: &[u8]) -> bool {
    /// A longer ending is a method or a class.
    const MAX_EXTENSION_BYTES: usize = 6;
    let extension = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    has_extension(name)
        && extension.len() <= MAX_EXTENSION_BYTES
        && extension.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        && !name.windows(3).any(|part| part == b"://")
}

/// The number with which a line under a heading opens, as in `12:3  message` or `Line 12: message`, and where that
/// opening ends.
pub fn leading_line(text: &[u8]) -> Option<(u64, usize)> {
    let is_named = text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"line "));
    let start = if is_named { 5 } else { usize::from(matches!(text.first(), Some(b':' | b'L' | b'[' | b'('))) };
    let line = Number::at(text, start)?;
    let column =
        text.get(line.span.end).filter(|byte| b":,".contains(byte)).and_then(|_| Number::at(text, line.span.end + 1));
    let end = column.as_ref().unwrap_or(&line).span.end;
    let is_time = column.is_some() && text.get(end) == Some(&b':') && Number::at(text, end + 1).is_some();
    let is_set_apart =
        is_named || column.is_some() || [&b"  "[..], b": ", b" | "].iter().any(|gap| text[end..].starts_with(gap));
    (is_set_apart && !is_time).then_some((line.value, end))
}
