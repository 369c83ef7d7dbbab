//! The text of a line without the invisible bytes that can split a secret.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::ansi::{ESCAPE, sequence_length};

/// Every line that [`Visible::of`] would change holds one of these.
pub const INVISIBLE: [&[u8]; 9] = [
    b"\x1b",
    b"\0",
    b"\x07",
    b"\x08",
    "\u{200b}".as_bytes(),
    "\u{200c}".as_bytes(),
    "\u{200d}".as_bytes(),
    "\u{2060}".as_bytes(),
    "\u{feff}".as_bytes(),
];

pub struct Visible<'l> {
    pub text: Cow<'l, [u8]>,
    /// From each position in `text` on, how many bytes of the line were skipped before it.
    skipped: Vec<(usize, usize)>,
}

impl<'l> Visible<'l> {
    pub fn of(line: &'l [u8]) -> Self {
        let (mut text, mut skipped) = (Vec::new(), Vec::new());
        let (mut copied, mut at) = (0, 0);
        while at < line.len() {
            let length = invisible_length(&line[at..]);
            if length > 0 {
                text.extend_from_slice(&line[copied..at]);
                copied = at + length;
                skipped.push((text.len(), copied - text.len()));
            }
            at += length.max(1);
        }
        if skipped.is_empty() {
            return Self { text: line.into(), skipped };
        }
        text.extend_from_slice(&line[copied..]);
        Self { text: text.into(), skipped }
    }

    /// The bytes of the line behind a range of `text` that is not empty.
    pub fn source(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let before = self.skipped.partition_point(|&(from, _)| from <= at);
            at + before.checked_sub(1).map_or(0, |index| self.skipped[index].1)
        };
        place(range.start)..place(range.end - 1) + 1
    }
}

/// The payload of a title or link sequence stays visible, since a link can hold a password.
fn invisible_length(bytes: &[u8]) -> usize {
    match bytes {
        [ESCAPE, b'[', ..] | [ESCAPE, b'(' | b')', b'0'..=b'Z', ..] => sequence_length(bytes),
        [ESCAPE, b']' | b'\\' | b'7' | b'8' | b'=' | b'>', ..] => 2,
        [0x20..0x7f, ..] => 0,
        _ => INVISIBLE.iter().find(|mark| bytes.starts_with(mark)).map_or(0, |mark| mark.len()),
    }
}
