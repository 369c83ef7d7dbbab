//! The latest non-blank lines.

use std::ops::Range;

use super::THRESHOLDS;
use super::template::Template;

/// The longest stretch that a threshold asks for, and the line before it.
const CAPACITY: usize = THRESHOLDS.max_period * THRESHOLDS.arguments.min_repeats + 1;
const _: () = assert!(THRESHOLDS.max_long_period * THRESHOLDS.min_long_repeats < CAPACITY);

pub struct Line {
    /// Trimmed, and cut to `kept_line_bytes`.
    pub text: String,
    /// Of the whole trimmed line.
    pub hash: u64,
    pub template: Template,
    pub self_talk: bool,
    /// As deeply as Markdown asks of a code block.
    pub is_indented: bool,
    pub number: usize,
    pub bytes: Range<usize>,
}

/// Oldest first. Old lines go in batches, so that the rest stay in one slice.
#[derive(Default)]
pub struct History(Vec<Line>);

impl History {
    pub fn push(&mut self, line: Line) {
        if self.0.len() == 2 * CAPACITY {
            self.0.drain(..CAPACITY);
        }
        self.0.push(line);
    }

    /// The latest line is 0 back.
    pub fn back(&self, distance: usize) -> Option<&Line> {
        self.0.iter().nth_back(distance)
    }

    pub fn all(&self) -> &[Line] {
        &self.0
    }

    pub fn last(&self, count: usize) -> &[Line] {
        &self.0[self.0.len().saturating_sub(count)..]
    }
}
