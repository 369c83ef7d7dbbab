//! Follows tests and steps by their `key`, even where their lines are interleaved.

use rustc_hash::FxHashMap;

use super::labeller::Label;
use super::line::{Line, Step};
use crate::rule::{Keep, LineRole};

/// Tests that can be running at once. Past this, the earlier ones are no longer followed.
const MAX_RUNNING: usize = 4096;

#[derive(Clone, Copy)]
struct Running {
    first: u64,
    header: Option<u64>,
}

#[derive(Default)]
pub struct Steps {
    running: FxHashMap<u64, Running>,
    /// For each writer, the step that its last keyed header named. Its lines without a key belong to that step.
    current: FxHashMap<Option<u64>, Running>,
    /// Outcomes that have not been written to the lines yet, by first line.
    outcomes: FxHashMap<u64, Step>,
}

impl Steps {
    /// Sets the line's step, and its header if the step has one.
    pub fn place(&mut self, label: &Label, line: &mut Line) {
        if label.role == Some(LineRole::Verdict) {
            self.current.remove(&label.writer);
        }
        let current = self.current.get(&label.writer).copied().filter(|_| label.key.is_none());
        let step = current.or_else(|| self.place_keyed(label.key.or(label.writer)?, label, line.number));
        if let Some(Running { first, header }) = step {
            line.step = Step::Running(first);
            line.header = header.filter(|&header| header != line.number);
        }
    }

    fn place_keyed(&mut self, key: u64, label: &Label, number: u64) -> Option<Running> {
        if self.running.len() >= MAX_RUNNING {
            self.running.clear();
            self.current.clear();
        }
        let failed = matches!(label.role, Some(LineRole::Failure | LineRole::Error));
        let passed = label.keep == Some(Keep::Count);
        // A key from a prefix is on every line, and so only a table's own key can be an outcome.
        if label.key.is_some() && (failed || passed) {
            let step = self.running.remove(&key)?;
            self.outcomes.insert(step.first, if failed { Step::Failed(step.first) } else { Step::Passed });
            self.current.retain(|_, current| current.first != step.first);
            return Some(Running { header: step.header.filter(|_| !failed), ..step });
        }
        let step = self.running.entry(key).or_insert(Running { first: number, header: None });
        if label.role == Some(LineRole::Header) {
            step.header = Some(number);
            match label.key.filter(|&key| label.writer != Some(key)) {
                Some(_) => self.current.insert(label.writer, *step),
                None => self.current.remove(&label.writer),
            };
        }
        Some(*step)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty() && self.outcomes.is_empty()
    }

    /// The headers that lines still to come may need.
    pub fn headers(&self) -> impl Iterator<Item = u64> {
        self.running.values().filter_map(|step| step.header)
    }

    /// Writes the outcomes seen so far to the lines that they belong to.
    pub fn settle<'l>(&mut self, lines: impl Iterator<Item = &'l mut Line>) {
        if self.outcomes.is_empty() {
            return;
        }
        for line in lines {
            if let Step::Running(first) = line.step {
                line.step = self.outcomes.get(&first).copied().unwrap_or(line.step);
            }
        }
        self.outcomes.clear();
    }
}
