//! Finds the file and line that a diagnostic points at.

use crate::read::tokens::{Kind, Tokens};

/// With fewer words after a file, as in `a.py: OK`, a line only ticks it off.
const MIN_SENTENCE_WORDS: usize = 3;
/// A place that starts later in its line is part of a message.
const PLACE_WITHIN_WORDS: usize = 3;

/// A file and line at the start of a text, such as `src/a.c:12:3:` or `a.ts(4,29):`.
pub struct Place<'t> {
    pub file: &'t [u8],
    /// Where its word ends.
    pub end: usize,
}

impl<'t> Place<'t> {
    pub fn opening(text: &'t [u8]) -> Option<Self> {
        let mut start = 0;
        text.split(|&byte| byte == b' ').take(PLACE_WITHIN_WORDS).find_map(|word| {
            start += word.len() + 1;
            let at = word.windows(2).position(|pair| b":(".contains(&pair[0]) && pair[1].is_ascii_digit())?;
            let (file, extension) = (&word[..at], memchr::memrchr(b'.', &word[..at])? + 1);
            let is_file =
                file.get(extension).is_some_and(u8::is_ascii_alphabetic) && !file.windows(3).any(|at| at == b"://");
            is_file.then_some(Self { file, end: start - 1 })
        })
    }
}

/// The file that a sentence opens with, as in `src/a.ts has no licence header`.
pub fn subject_file(text: &[u8]) -> Option<&[u8]> {
    let mut tokens = Tokens::new(text);
    let first = tokens.next().filter(|token| token.kind == Kind::Path)?;
    let path = &text[first.start..first.end];
    let has_extension = path.get(memchr::memrchr(b'.', path)? + 1).is_some_and(u8::is_ascii_alphabetic);
    (has_extension && tokens.filter(|token| token.kind == Kind::Word).count() >= MIN_SENTENCE_WORDS).then_some(path)
}
