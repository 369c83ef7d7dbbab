//! Shortens the over-long lines of a search to the part around their match.

use std::ops::Range;

use super::listed::Listed;
use super::sought::Sought;

/// A longer line is minified code or data. A paragraph of prose on one line seldom is.
pub const LONG_LINE_BYTES: usize = 1_000;
/// What is shown on each side of the match, and of the match itself.
const AROUND_BYTES: usize = 160;
/// A line is searched in parts of this size, which overlap by a long line.
const PART_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Shortener {
    /// The part of the open line that was not searched yet.
    part: Vec<u8>,
    long: Option<LongLine>,
    /// The output so far, and which of its lines were shortened, from 0.
    pub text: Vec<u8>,
    pub shortened: Vec<usize>,
    lines: usize,
}

struct LongLine {
    /// The file's name and the line's number, then a little of the text.
    start: String,
    /// How much of that is the name and number.
    label_bytes: usize,
    around_match: Option<String>,
    /// The same for an operand that is less likely the pattern.
    around_guess: Option<String>,
}

impl Shortener {
    /// Stops reading once the text has `enough` bytes.
    pub fn push(&mut self, sought: &Sought, mut chunk: &[u8], enough: usize) {
        while !chunk.is_empty() && self.text.len() < enough {
            let fitting = &chunk[..chunk.len().min(PART_BYTES - self.part.len())];
            let end = memchr::memchr(b'\n', fitting);
            self.part.extend(&fitting[..end.unwrap_or(fitting.len())]);
            chunk = &chunk[end.map_or(fitting.len(), |end| end + 1)..];
            if end.is_some() {
                self.end_line(sought);
            } else if self.part.len() == PART_BYTES {
                self.search(sought);
                self.part.drain(..PART_BYTES - LONG_LINE_BYTES);
            }
        }
    }

    pub fn finish(&mut self, sought: &Sought) {
        if !self.part.is_empty() {
            self.end_line(sought);
        }
    }

    fn end_line(&mut self, sought: &Sought) {
        if self.long.is_some() || self.part.len() > LONG_LINE_BYTES {
            self.search(sought);
        }
        match self.long.take() {
            None => self.text.extend(&self.part),
            Some(LongLine { start, label_bytes, around_match, around_guess }) => {
                let shown = around_match
                    .or(around_guess)
                    .map_or(format!("{start}…"), |around| [&start[..label_bytes], &around].concat());
                self.text.extend(shown.bytes());
                self.shortened.push(self.lines);
            }
        }
        self.text.push(b'\n');
        self.part.clear();
        self.lines += 1;
    }

    fn search(&mut self, sought: &Sought) {
        let is_first_part = self.long.is_none();
        let mut long = self.long.take().unwrap_or_else(|| {
            let start = whole_characters(&self.part, 0..LONG_LINE_BYTES);
            let label_bytes = if let Listed::Hit(_, text) = Listed::of(&start) { text } else { 0 };
            let start = start[..start.floor_char_boundary(label_bytes + 2 * AROUND_BYTES)].into();
            LongLine { start, label_bytes, around_match: None, around_guess: None }
        });
        let from = if is_first_part { long.label_bytes.min(self.part.len()) } else { 0 };
        let text = &self.part[from..];
        let around = |is_in_label| {
            let found = sought.find(text, &long.start[..long.label_bytes], is_in_label).into_iter().next()?;
            let shown =
                found.start.saturating_sub(AROUND_BYTES)..found.end.min(found.start + AROUND_BYTES) + AROUND_BYTES;
            let opening = if is_first_part && shown.start == 0 { "" } else { "…" };
            let closing = if shown.end >= text.len() && self.part.len() < PART_BYTES { "" } else { "…" };
            Some([opening, &whole_characters(text, shown), closing].concat())
        };
        long.around_match = long.around_match.or_else(|| around(false));
        long.around_guess = long.around_guess.or_else(|| around(true));
        self.long = Some(long);
    }
}

/// The part of `text` in `range`, without the characters that its ends cut through.
fn whole_characters(text: &[u8], range: Range<usize>) -> String {
    let part = String::from_utf8_lossy(&text[range.start..range.end.min(text.len())]);
    part.trim_matches(char::REPLACEMENT_CHARACTER).into()
}
