//! Turns chunks of bytes into windows of plain lines. Where the chunks end makes no difference.

use super::terminal::append_plain;
use crate::plan::Size;

/// Of a line longer than twice this many bytes, only this many at each end are read.
pub const LINE_END_BYTES: usize = 8 << 10;
/// Rules are selected by what a whole window holds before any of its lines is labelled.
const WINDOW_BYTES: usize = 256 << 10;
const WINDOW_LINES: usize = 16 << 10;
const MAX_REDRAWN: usize = 64;
/// A shorter line that returns to its start is a progress bar, and not a log whose lines end so.
const MIN_REDRAWN_BYTES: u64 = 1 << 10;

pub const ELLIPSIS: &str = "…";

/// Plain lines, each followed by `\n`.
#[derive(Default)]
pub struct Window {
    pub text: Vec<u8>,
    ends: Vec<u32>,
    /// For each long line that returns to its start: its whole length, and what is read of it, as it came.
    pub redrawn: Vec<(u64, Vec<u8>)>,
}

impl Window {
    pub fn line_count(&self) -> usize {
        self.ends.len()
    }

    pub fn line(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.line_count()).map(|index| self.line(index))
    }

    /// `unread` bytes from the middle of the line are gone already.
    fn push(&mut self, line: &[u8], unread: u64, has_controls: bool) {
        if line.len() > 2 * LINE_END_BYTES {
            let (head, tail) = (whole_start(&line[..LINE_END_BYTES]), whole_end(&line[line.len() - LINE_END_BYTES..]));
            let ends = [head, ELLIPSIS.as_bytes(), tail].concat();
            append_plain(&ends, &mut self.text);
            self.note_redrawing(line.len() as u64 + unread, &ends);
        } else if has_controls {
            append_plain(line, &mut self.text);
            self.note_redrawing(line.len() as u64, line);
        } else {
            self.text.extend_from_slice(line);
        }
        self.ends.push(self.text.len() as u32);
        self.text.push(b'\n');
    }

    fn note_redrawing(&mut self, length: u64, line: &[u8]) {
        if length >= MIN_REDRAWN_BYTES && self.redrawn.len() < MAX_REDRAWN && line.trim_ascii_end().contains(&b'\r') {
            self.redrawn.push((length, line.into()));
        }
    }

    /// `read` may exchange the window for another.
    fn hand_over(&mut self, read: &mut impl FnMut(&mut Self)) {
        read(self);
        self.text.clear();
        self.ends.clear();
        self.redrawn.clear();
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// `text` without a character that its end cuts through.
fn whole_start(text: &[u8]) -> &[u8] {
    let last = (text.len().saturating_sub(3)..text.len()).rfind(|&at| !is_continuation(text[at]));
    let is_cut = |&at: &usize| std::str::from_utf8(&text[at..]).is_err_and(|error| error.error_len().is_none());
    &text[..last.filter(is_cut).unwrap_or(text.len())]
}

/// `text` without a character that its start cuts through.
fn whole_end(text: &[u8]) -> &[u8] {
    &text[text.iter().take(3).take_while(|&&byte| is_continuation(byte)).count()..]
}

#[derive(Default)]
pub struct Splitter {
    window: Window,
    /// The line that the last chunk left open; of a long one, its two ends.
    open: Vec<u8>,
    unread: u64,
    counter: Counter,
}

impl Splitter {
    pub fn push(&mut self, chunk: &[u8], read: &mut impl FnMut(&mut Window)) {
        self.counter.add(chunk);
        let mut start = 0;
        let mut has_controls = false;
        for at in memchr::memchr3_iter(b'\n', b'\r', 0x1b, chunk) {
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
            self.counter.size.lines += 1;
            if self.window.text.len() >= WINDOW_BYTES || self.window.ends.len() >= WINDOW_LINES {
                self.window.hand_over(read);
            }
        }
        self.hold(&chunk[start..]);
    }

    /// Counts a chunk that will not be read.
    pub fn skip(&mut self, chunk: &[u8]) {
        self.counter.add(chunk);
        self.counter.size.lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        if let Some(&last) = chunk.last() {
            self.open.clear();
            self.open.extend(Some(last).filter(|&byte| byte != b'\n'));
        }
    }

    pub fn finish(mut self, read: &mut impl FnMut(&mut Window)) -> Size {
        if !self.open.is_empty() {
            self.window.push(&self.open, self.unread, true);
            self.counter.size.lines += 1;
        }
        self.window.hand_over(read);
        Size { chars: self.counter.size.chars + u64::from(!self.counter.cut.is_empty()), ..self.counter.size }
    }

    fn hold(&mut self, text: &[u8]) {
        for part in text.chunks(4 * LINE_END_BYTES) {
            self.open.extend_from_slice(part);
            if self.open.len() > 6 * LINE_END_BYTES {
                // One byte more than both ends, so that it still counts as too long.
                self.unread += self.open.drain(LINE_END_BYTES + 1..self.open.len() - LINE_END_BYTES).len() as u64;
            }
        }
    }
}

/// Counts characters as [`Size::of`] would for all chunks at once.
#[derive(Default)]
struct Counter {
    size: Size,
    /// The start of a character that the last chunk cut through.
    cut: Vec<u8>,
}

impl Counter {
    fn add(&mut self, mut chunk: &[u8]) {
        while let (false, Some((&byte, rest))) = (self.cut.is_empty(), chunk.split_first()) {
            self.cut.push(byte);
            match std::str::from_utf8(&self.cut).map_err(|error| error.error_len()) {
                Err(None) => {
                    chunk = rest;
                    continue;
                }
                Ok(_) => chunk = rest,
                Err(Some(_)) => {}
            }
            self.size.chars += 1;
            self.cut.clear();
        }
        let whole = whole_start(chunk);
        self.size.chars += crate::plan::count_chars(whole) as u64;
        self.cut.extend_from_slice(&chunk[whole.len()..]);
    }
}
