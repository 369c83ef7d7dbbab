//! Chooses what to store of an output that is too large: both ends, and the surroundings of kept lines.

use std::io;

use super::record::{Excerpt, Extent};
use crate::system::spool::Spool;

/// The least room for a line and for each side of a kept one, however many lines are kept.
const MIN_SHARE: usize = 64;
/// A kept line this near the end counts as part of it.
const END_LINES: u64 = 200;
const ELLIPSIS: &str = "…";

/// A quarter of the room goes to each end. The kept lines share the other half.
pub struct Selection {
    /// The numbers of the kept lines that are still to come, the next one last.
    kept: Vec<u64>,
    /// The first kept line near the end. The end's room is spent before it, since nothing can be stored there later.
    start_of_end: Option<u64>,
    limit: usize,
    /// The room for one line, and for each side of a kept line.
    share: usize,
    stored: Spool,
    extent: Extent,
    /// Bytes of further lines to store whatever they hold.
    credit: usize,
    /// The latest whole lines that are not stored, and then the line being read.
    recent: Vec<u8>,
    line_start: usize,
}

impl Selection {
    pub fn has_room_for_a_line(limit: u64) -> bool {
        limit >= 4 * MIN_SHARE as u64
    }

    /// `kept` is in ascending order, and the output has `lines` lines.
    pub fn new(mut kept: Vec<u64>, lines: u64, limit: u64) -> Self {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        let share = (limit / 2 / (3 * kept.len().max(2))).max(MIN_SHARE);
        let start_of_end = kept.iter().copied().find(|&number| number + END_LINES > lines);
        kept.reverse();
        let extent = Extent { lines: 0, ranges: Vec::new(), lines_cut_at: None };
        Self {
            kept,
            start_of_end,
            limit,
            share,
            stored: Spool::default(),
            extent,
            credit: limit / 4,
            recent: Vec::new(),
            line_start: 0,
        }
    }

    pub fn push(&mut self, mut chunk: &[u8]) -> io::Result<()> {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            self.recent.extend_from_slice(&chunk[..=end]);
            self.end_line()?;
            chunk = &chunk[end + 1..];
        }
        self.recent.extend_from_slice(chunk);
        // Enough stays that `shorten_line` cuts where it would have cut the whole line.
        if self.recent.len() - self.line_start > 4 * self.share {
            self.recent.drain(self.line_start + self.share..self.recent.len() - self.share);
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Excerpt> {
        if self.recent.len() > self.line_start {
            self.end_line()?;
        }
        self.store_recent(self.limit / 4)?;
        Ok(Excerpt { text: self.stored, extent: self.extent })
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.shorten_line();
        self.extent.lines += 1;
        let length = self.recent.len() - self.line_start;
        if self.kept.last() == Some(&self.extent.lines) {
            self.kept.pop();
            let before = if self.start_of_end == Some(self.extent.lines) { self.limit / 4 } else { 0 };
            self.store_recent(before + self.share + length)?;
            self.credit = self.credit.max(self.share);
        } else if length <= self.credit {
            self.credit -= length;
            self.store_recent(length)?;
        } else {
            self.credit = 0;
            if self.recent.len() > self.limit / 3 + 4 * self.share {
                self.recent.drain(..self.start_of_last((self.limit / 4).max(2 * self.share)));
            }
        }
        self.line_start = self.recent.len();
        Ok(())
    }

    fn shorten_line(&mut self) {
        if self.recent.len() - self.line_start <= self.share {
            return;
        }
        let half = (self.share - ELLIPSIS.len()) / 2;
        let starts_char = |at: &usize| self.recent[*at] & 0xc0 != 0x80;
        let (from, to) = (self.line_start + half, self.recent.len() - half);
        let cut =
            (from - 3..=from).rev().find(starts_char).unwrap_or(from)..(to..=to + 3).find(starts_char).unwrap_or(to);
        self.recent.splice(cut, ELLIPSIS.bytes());
        self.extent.lines_cut_at = Some(self.share as u64);
    }

    /// Where the last whole lines start that together have at most `bytes`.
    fn start_of_last(&self, bytes: usize) -> usize {
        let Some(before) = self.recent.len().checked_sub(bytes.saturating_add(1)) else { return 0 };
        memchr::memchr(b'\n', &self.recent[before..]).map_or(self.recent.len(), |end| before + end + 1)
    }

    /// Stores the last lines read, up to `bytes`, and forgets those before them.
    fn store_recent(&mut self, bytes: usize) -> io::Result<()> {
        let room = self.limit - self.stored.len() as usize;
        let lines = &self.recent[self.start_of_last(bytes.min(room))..];
        if let Some((_, all_but_end)) = lines.split_last() {
            let last = self.extent.lines;
            let first = last - memchr::memchr_iter(b'\n', all_but_end).count() as u64;
            match self.extent.ranges.last_mut() {
                Some(range) if range.1 + 1 == first => range.1 = last,
                _ => self.extent.ranges.push((first, last)),
            }
            self.stored.push(lines)?;
        }
        self.recent.clear();
        Ok(())
    }
}
