//! Turns chunks of bytes into windows of plain lines. Where the chunks end makes no difference.

use super::characters::{CharCounter, Size};
use super::window::{LINE_END_BYTES, WHOLE_LINE_BYTES, Window};
use crate::text::ansi::ESCAPE;

#[derive(Default)]
pub struct Splitter {
    window: Window,
    /// The line that the last chunk left open; of a long one, its two ends.
    open: Vec<u8>,
    unread: u64,
    chars: CharCounter,
    lines: u64,
}

impl Splitter {
    pub fn push(&mut self, chunk: &[u8], read: &mut impl FnMut(&mut Window)) {
        self.chars.add(chunk);
        self.window.reserve(chunk.len());
        let mut start = 0;
        let mut has_controls = false;
        for at in memchr::memchr3_iter(b'\n', b'\r', ESCAPE, chunk) {
            if chunk[at] != b'\n' {
                has_controls = true;
                continue;
            }
            if self.open.is_empty() {
                self.window.push(&chunk[start..at], 0, has_controls);
            } else {
                self.hold(&chunk[start..at]);
                self.window.push(&self.open, std::mem::take(&mut self.unread), true);
                self.open.clear();
            }
            (start, has_controls) = (at + 1, false);
            self.lines += 1;
            if self.window.is_full() {
                self.window.hand_over(read);
            }
        }
        self.hold(&chunk[start..]);
    }

    /// Counts a chunk that will not be read.
    pub fn skip(&mut self, chunk: &[u8]) {
        self.chars.add(chunk);
        self.lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        if let Some(&last) = chunk.last() {
            self.open.clear();
            self.open.extend(Some(last).filter(|&byte| byte != b'\n'));
        }
    }

    pub fn finish(mut self, read: &mut impl FnMut(&mut Window)) -> Size {
        if !self.open.is_empty() {
            self.window.push(&self.open, self.unread, true);
            self.lines += 1;
        }
        self.window.hand_over(read);
        Size { chars: self.chars.total(), lines: self.lines }
    }

    fn hold(&mut self, text: &[u8]) {
        for part in text.chunks(4 * LINE_END_BYTES) {
            self.open.extend_from_slice(part);
            if self.open.len() > WHOLE_LINE_BYTES {
                // One byte more than both ends, so that it still counts as too long.
                self.unread += self.open.drain(LINE_END_BYTES + 1..self.open.len() - LINE_END_BYTES).len() as u64;
            }
        }
    }
}
