//! The escape sequences of terminals: colour, cursor movement, titles and links.

use std::borrow::Cow;

pub const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// `text` without its escape sequences.
pub fn strip(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut plain, mut rest) = (Vec::new(), text);
    while let Some(at) = memchr::memchr(ESCAPE, rest) {
        plain.extend_from_slice(&rest[..at]);
        rest = &rest[at + sequence_length(&rest[at..])..];
    }
    if rest.len() == text.len() {
        return text.into();
    }
    plain.extend_from_slice(rest);
    plain.into()
}

/// The same for a string.
pub fn strip_str(text: &str) -> Cow<'_, str> {
    match strip(text.as_bytes()) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(plain) => String::from_utf8_lossy(&plain).into_owned().into(),
    }
}

/// The length of the escape sequence at the start of `text`, or 1 for any other byte. A sequence that is never
/// finished takes only its introducer, so that it cannot swallow a line.
pub fn sequence_length(text: &[u8]) -> usize {
    let run = |from: usize, bytes: std::ops::RangeInclusive<u8>| {
        from + text[from..].iter().take_while(|byte| bytes.contains(byte)).count()
    };
    let ends = |at: usize, bytes: std::ops::RangeInclusive<u8>| text.get(at).is_some_and(|byte| bytes.contains(byte));
    match text {
        [] => 0,
        [ESCAPE, b'[', ..] => {
            let end = run(run(2, b'0'..=b'?'), b' '..=b'/');
            if ends(end, b'@'..=b'~') { end + 1 } else { 2 }
        }
        // The search stops at the next escape, so a line of unfinished strings is still read in linear time.
        [ESCAPE, b']' | b'P' | b'X' | b'^' | b'_', body @ ..] => match memchr::memchr3(BELL, ESCAPE, b'\n', body) {
            Some(end) if body[end] == BELL => end + 3,
            Some(end) if body[end..].starts_with(&[ESCAPE, b'\\']) => end + 4,
            _ => 2,
        },
        [ESCAPE, b'(' | b')' | b'#' | b'%', b'0'..=b'~', ..] => 3,
        [ESCAPE, b'0'..=b'~', ..] => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn strips_sequences_and_lets_none_swallow_a_line() {
        assert_eq!(super::strip_str("\x1b[1;31mé\x1b[0m\r\n\x1b]8;;a\x07b"), "é\r\nb");
        assert_eq!(super::strip_str("\x1b]0;title\nerror\x07"), "0;title\nerror\x07");
    }
}
