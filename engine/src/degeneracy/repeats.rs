//! Follows, for every period at once, how long the lines have been repeating.

use std::ops::Range;

use super::history::{History, Line};

/// A stretch of lines that has reached its threshold.
pub struct Repeat {
    /// The first copy.
    pub block: Vec<String>,
    pub self_talk: bool,
    /// Whether the copies are the same to the letter.
    pub exact: bool,
    /// The line before the first copy.
    pub before: Option<String>,
    pub lines: usize,
    pub first_line: usize,
    pub last_line: usize,
    pub bytes: Range<usize>,
}

impl Repeat {
    fn ending_now(history: &History, period: usize, lines: usize) -> Option<Self> {
        let (first, last) = (history.back(lines - 1)?, history.back(0)?);
        let block = || history.last(lines).iter().take(period);
        Some(Self {
            block: block().map(|line| line.text.clone()).collect(),
            self_talk: block().any(|line| line.self_talk),
            exact: block().zip(history.last(lines).iter().skip(period)).all(|(line, next)| line.hash == next.hash),
            before: history.back(lines).map(|line| line.text.clone()),
            lines,
            first_line: first.number,
            last_line: last.number,
            bytes: first.bytes.start..last.bytes.end,
        })
    }

    pub fn copies(&self) -> usize {
        self.lines / self.block.len()
    }
}

/// What one line changed.
#[derive(Default)]
pub struct Step {
    /// Repeats that the line broke.
    pub ended: Vec<Repeat>,
    /// The period of a repeat that the line brought to its threshold.
    pub begun: Option<usize>,
}

pub struct Repeats {
    /// At `period - 1`: how many of the latest lines match the line `period` before them.
    streaks: Vec<usize>,
    /// At `period - 1`: the streak that makes a repeat.
    needed: Vec<usize>,
    open: Vec<Repeat>,
}

impl Repeats {
    /// `min_lines` gives the length of the shortest repeat of a period.
    pub fn new(max_period: usize, min_lines: impl Fn(usize) -> usize) -> Self {
        let needed = (1..=max_period).map(|period| min_lines(period) - period).collect();
        Self { streaks: vec![0; max_period], needed, open: Vec::new() }
    }

    /// Takes in the history's latest line. `matches` is given it, an earlier line, their distance and the streak.
    pub fn advance(&mut self, history: &History, matches: impl Fn(&Line, &Line, usize, usize) -> bool) -> Step {
        let Some((line, lines)) = history.all().split_last() else { return Step::default() };
        for (index, (streak, earlier)) in self.streaks.iter_mut().zip(lines.iter().rev()).enumerate() {
            *streak = if matches(line, earlier, index + 1, *streak) { *streak + 1 } else { 0 };
        }
        let reached = self.streaks.iter().zip(&self.needed).position(|(streak, needed)| streak == needed);
        let ended = self.open.extract_if(.., |repeat| self.streaks[repeat.block.len() - 1] == 0).collect();
        for repeat in &mut self.open {
            (repeat.lines, repeat.last_line, repeat.bytes.end) = (repeat.lines + 1, line.number, line.bytes.end);
        }
        // A repeat of one line is also one of two lines; only the shortest period counts.
        let begun = reached.map(|index| index + 1).filter(|&period| !self.explains(self.span(period), period - 1));
        self.open.extend(begun.and_then(|period| Repeat::ending_now(history, period, self.span(period))));
        Step { ended, begun }
    }

    /// Whether the last `lines` lines repeat with a period of at most `max_period`.
    pub fn explains(&self, lines: usize, max_period: usize) -> bool {
        (1..=max_period).any(|period| self.streaks[period - 1] >= period && self.span(period) >= lines)
    }

    pub fn open(&self, period: usize) -> Option<&Repeat> {
        self.open.iter().find(|repeat| repeat.block.len() == period)
    }

    /// A repeat that the latest line brought to so many copies.
    pub fn reaching(&self, copies: usize) -> Option<&Repeat> {
        self.open.iter().find(|repeat| repeat.lines == copies * repeat.block.len())
    }

    /// The repeats that last to the end of the text.
    pub fn finish(&mut self) -> Vec<Repeat> {
        std::mem::take(&mut self.open)
    }

    fn span(&self, period: usize) -> usize {
        self.streaks[period - 1] + period
    }
}
