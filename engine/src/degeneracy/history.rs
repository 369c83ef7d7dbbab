//! The latest non-blank lines.

use std::collections::VecDeque;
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
    pub number: usize,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub struct History(VecDeque<Line>);

impl History {
    pub fn push(&mut self, line: Line) {
        if self.0.len() == CAPACITY {
            self.0.pop_back();
        }
        self.0.push_front(line);
    }

    /// The latest line is 0 back.
    pub fn back(&self, distance: usize) -> Option<&Line> {
        self.0.get(distance)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Line> {
        self.0.iter()
    }

    /// The last `count` lines, oldest first.
    pub fn last(&self, count: usize) -> impl Iterator<Item = &Line> {
        self.0.range(..count.min(self.0.len())).rev()
    }
}
