//! Finds the file and line that a diagnostic points at.

use crate::text::tokens::{Kind, Tokens};
use crate::text::{Place, has_extension};

/// With fewer words after a file, as in `a.py: OK`, a line only ticks it off.
const MIN_SENTENCE_WORDS: usize = 3;
/// A place that starts later in its line is part of a message.
const PLACE_WITHIN_WORDS: usize = 3;

/// A file and line at the start of a text, such as `src/a.c:12:3:` or `a.ts(4,29):`.
pub struct Opening<'t> {
    /// With all that its word has before it, such as the method of a stack frame.
    pub file: &'t [u8],
    /// Where its word ends.
    pub end: usize,
}

impl<'t> Opening<'t> {
    pub fn of(text: &'t [u8]) -> Option<Self> {
        let text = &text[..memchr::memchr_iter(b' ', text).nth(PLACE_WITHIN_WORDS - 1).unwrap_or(text.len())];
        let path = Place::all(text).next()?.path;
        let start = memchr::memrchr(b' ', &text[..path.start]).map_or(0, |space| space + 1);
        let end = memchr::memchr(b' ', &text[path.end..]).map_or(text.len(), |space| path.end + space);
        Some(Self { file: &text[start..path.end], end })
    }
}

/// The file that a sentence opens with, as in `src/a.ts has no licence header`.
pub fn subject_file(text: &[u8]) -> Option<&[u8]> {
    let mut tokens = Tokens::new(text);
    let first = tokens.next().filter(|token| token.kind == Kind::Path)?;
    let path = &text[first.start..first.end];
    (has_extension(path) && tokens.filter(|token| token.kind == Kind::Word).count() >= MIN_SENTENCE_WORDS)
        .then_some(path)
}
