//! Recognises runs of lines that are a list or a flood, in which no single line means much.

use std::ops::Range;

use super::Ranker;
use crate::read::line::Step;
use crate::read::pool::Held;
use crate::read::tone::Tone;
use crate::text::tokens::Tokens;

/// A template with more lines than this is common.
const COMMON: u64 = 5;
/// This many common lines in a row are a flood. Fewer may be a list that is the very point.
const FLOOD_LINES: u64 = 32;
/// A template with more lines than this is a flood wherever its lines stand.
const CHATTER: u64 = 40;
/// With more lines than this, a template's next line says little about its neighbours.
const ROUTINE: u64 = 16;
/// A line of up to this size, such as `end`, is punctuation between others.
pub const TINY_BYTES: usize = 4;
/// Lines looked at on each side of a possible list item.
const LIST_REACH: usize = 4;

impl Ranker<'_, '_> {
    pub(super) fn floods(&self) -> Vec<bool> {
        let is_chatter = |held: &Held| {
            let line = &held.line;
            line.has_words && line.role.is_none() && held.bytes() > TINY_BYTES && self.alike(line) > CHATTER
        };
        let mut in_flood: Vec<bool> = self.reading.pool.held.iter().map(is_chatter).collect();
        let (mut start, mut before) = (0, 0);
        for index in 0..=self.scores.len() {
            let line = self.reading.pool.held.get(index).map(|held| &held.line);
            if line.is_some_and(|line| line.wording.is_none() || self.alike(line) > COMMON) {
                continue;
            }
            // By line number, since most of a flood is no longer held.
            if index > start && self.line(index - 1).number - before >= FLOOD_LINES {
                in_flood[start..index].fill(true);
            }
            (start, before) = (index + 1, line.map_or(0, |line| line.number));
        }
        in_flood
    }

    /// Whether the line only tells that the run goes on.
    pub(super) fn is_routine(&self, index: usize) -> bool {
        let line = self.line(index);
        self.in_flood[index] || (line.has_words && line.role.is_none() && self.alike(line) > ROUTINE)
    }

    /// Whether lines that are like no others stand between lines of a flood.
    pub(super) fn interrupts_flood(&self, lines: Range<usize>) -> bool {
        let first = self.line(lines.start);
        let is_chatter = |index: usize| self.in_flood.get(index) == Some(&true) && self.line(index).wording.is_some();
        self.alike(first) == 1
            && first.step != Step::Passed
            && lines.start.checked_sub(1).is_some_and(is_chatter)
            && is_chatter(lines.end)
    }

    /// Whether the line is one of many that start alike and are otherwise free prose, such as the names of tests.
    pub(super) fn is_list_item(&self, index: usize) -> bool {
        let around = index.saturating_sub(LIST_REACH)..self.scores.len().min(index + LIST_REACH + 1);
        let Some(bullet) = self.bullet(index) else { return false };
        let is_sibling = |&other: &usize| {
            let line = self.line(other);
            line.tone == Tone::Calm
                && line.role.is_none()
                && self.alike(line) <= 4
                && self.bullet(other) == Some(bullet)
        };
        around.filter(is_sibling).count() > LIST_REACH
    }

    /// What the items of a list have in common: their indentation, and any mark up to the end of its first word.
    pub(super) fn bullet(&self, index: usize) -> Option<(u16, &[u8])> {
        let start = self.line(index).start;
        let (indentation, text) = self.reading.pool.text(index).split_at_checked(start.into())?;
        let first = Tokens::new(text).next()?;
        match text[0] {
            b'[' | 0x80.. => Some((start, &text[..first.end])),
            _ if first.start > 0 => Some((start, &text[..first.start])),
            _ => (indentation.ends_with(b"  ") || indentation.ends_with(b"\t")).then_some((start, &[])),
        }
    }
}
