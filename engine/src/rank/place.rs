//! Finds the file and line that a diagnostic points at.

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
