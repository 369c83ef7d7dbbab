//! A batch of plain lines.

use super::characters::{whole_end, whole_start};
use super::terminal::append_plain;

/// Of a line longer than twice this many bytes, only this many at each end are read.
pub const LINE_END_BYTES: usize = 8 << 10;
/// Rules are selected by what a whole window holds before any of its lines is labelled.
const WINDOW_BYTES: usize = 256 << 10;
const WINDOW_LINES: usize = 16 << 10;
/// An overdrawn line of up to this size is searched whole for what was drawn over.
pub const WHOLE_LINE_BYTES: usize = 512 << 10;
/// A shorter line that returns to its start is a progress bar, and not a log whose lines end so.
const MIN_OVERDRAWN_BYTES: u64 = 1 << 10;

pub const ELLIPSIS: &str = "…";

/// Plain lines, each followed by `\n`.
#[derive(Default)]
pub struct Window {
    pub text: Vec<u8>,
    ends: Vec<u32>,
    /// By the index of the line, for the few lines that lost more than colour.
    losses: Vec<(usize, Loss)>,
    pub overdrawn: Vec<Overdrawn>,
    overdrawn_bytes: usize,
}

/// A long line that returns to its start, as it came.
pub struct Overdrawn {
    pub index: usize,
    pub length: u64,
    /// Its two ends only, if it is longer than [`WHOLE_LINE_BYTES`].
    pub raw: Vec<u8>,
}

/// What a plain line lacks of the line as it came, besides colour.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    /// It returned to its start, as a progress bar does.
    pub is_redrawn: bool,
    pub middle: Option<Middle>,
}

/// The part of an over-long line that was not read. An [`ELLIPSIS`] stands for it.
#[derive(Clone, Copy)]
pub struct Middle {
    /// Where it starts in the plain line.
    pub at: usize,
    pub bytes: u64,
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

    pub fn lines_with_losses(&self) -> impl Iterator<Item = (&[u8], Loss)> {
        let mut losses = self.losses.iter().peekable();
        self.lines().enumerate().map(move |(index, line)| {
            (line, losses.next_if(|(at, _)| *at == index).map_or_else(Loss::default, |&(_, loss)| loss))
        })
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes.min(WINDOW_BYTES.saturating_sub(self.text.len())));
    }

    pub(super) fn is_full(&self) -> bool {
        self.text.len() + self.overdrawn_bytes >= WINDOW_BYTES || self.ends.len() >= WINDOW_LINES
    }

    /// `unread` bytes from the middle of the line are gone already.
    pub(super) fn push(&mut self, line: &[u8], unread: u64, has_controls: bool) {
        if line.len() > 2 * LINE_END_BYTES {
            self.push_ends(line, line.len() as u64 + unread);
        } else if has_controls {
            append_plain(line, &mut self.text);
            self.note_loss(line, line.len() as u64, None);
        } else {
            self.text.extend_from_slice(line);
        }
        self.ends.push(self.text.len() as u32);
        self.text.push(b'\n');
    }

    fn push_ends(&mut self, line: &[u8], length: u64) {
        let (head, tail) = (whole_start(&line[..LINE_END_BYTES]), whole_end(&line[line.len() - LINE_END_BYTES..]));
        // Half a colour code would be read as text.
        let is_cut = |at: &usize| head[at + 1..].iter().all(|byte| b"[;0123456789".contains(byte));
        let head = &head[..memchr::memrchr(crate::text::ansi::ESCAPE, head).filter(is_cut).unwrap_or(head.len())];
        let start = self.text.len();
        append_plain(head, &mut self.text);
        let at = self.text.len() - start;
        self.text.truncate(start);
        let ends = [head, ELLIPSIS.as_bytes(), tail].concat();
        append_plain(&ends, &mut self.text);
        let middle = Middle { at: at.min(self.text.len() - start), bytes: length - (head.len() + tail.len()) as u64 };
        self.note_loss(if length <= WHOLE_LINE_BYTES as u64 { line } else { &ends }, length, Some(middle));
    }

    fn note_loss(&mut self, read: &[u8], length: u64, middle: Option<Middle>) {
        let is_redrawn = memchr::memchr(b'\r', read.trim_ascii_end()).is_some();
        if is_redrawn || middle.is_some() {
            self.losses.push((self.ends.len(), Loss { is_redrawn, middle }));
        }
        if is_redrawn && length >= MIN_OVERDRAWN_BYTES {
            self.overdrawn.push(Overdrawn { index: self.ends.len(), length, raw: read.into() });
            self.overdrawn_bytes += read.len();
        }
    }

    /// `read` may exchange the window for another.
    pub(super) fn hand_over(&mut self, read: &mut impl FnMut(&mut Self)) {
        read(self);
        self.text.clear();
        self.ends.clear();
        self.losses.clear();
        self.overdrawn.clear();
        self.overdrawn_bytes = 0;
    }
}
