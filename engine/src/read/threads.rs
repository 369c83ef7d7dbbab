//! Follows tests and steps by their `key`, even where their lines are interleaved.

use rustc_hash::FxHashMap;

use super::labeller::Label;
use super::line::{Line, Thread};
use crate::rule::{Keep, LineRole};

/// Tests that can be running at once. Past this, the earlier ones are no longer followed.
const MAX_RUNNING: usize = 4096;

#[derive(Clone, Copy)]
struct Running {
    first: u64,
    header: u64,
}

#[derive(Default)]
pub struct Threads {
    running: FxHashMap<u64, Running>,
    /// The thread that the last keyed header named; lines without a key belong to it.
    current: Option<Running>,
    /// Outcomes that have not been written to the lines yet, by first line.
    outcomes: FxHashMap<u64, Thread>,
}

impl Threads {
    /// Sets the line's thread, and its header if the thread has one.
    pub fn place(&mut self, label: &Label, line: &mut Line) {
        let thread = match label.key.or(label.writer) {
            Some(key) => self.place_keyed(key, label, line.number),
            None if label.role == Some(LineRole::Verdict) => {
                self.current = None;
                None
            }
            None => self.current,
        };
        if let Some(Running { first, header }) = thread {
            line.thread = Thread::Running(first);
            line.header = if header == line.number { 0 } else { header };
        }
    }

    fn place_keyed(&mut self, key: u64, label: &Label, number: u64) -> Option<Running> {
        if self.running.len() >= MAX_RUNNING {
            self.running.clear();
        }
        let failed = matches!(label.role, Some(LineRole::Failure | LineRole::Error));
        let passed = label.keep == Some(Keep::Count);
        // A key from a prefix is on every line, and so only a table's own key can be an outcome.
        if label.key.is_some() && (failed || passed) {
            let thread = self.running.remove(&key)?;
            self.outcomes.insert(thread.first, if failed { Thread::Failed(thread.first) } else { Thread::Passed });
            self.current = self.current.filter(|current| current.first != thread.first);
            return Some(Running { header: if failed { 0 } else { thread.header }, ..thread });
        }
        let thread = self.running.entry(key).or_insert(Running { first: number, header: 0 });
        if label.role == Some(LineRole::Header) {
            thread.header = number;
            self.current = Some(*thread).filter(|_| label.key.is_some() && label.writer.is_none());
        }
        Some(*thread)
    }

    /// The headers that lines still to come may need.
    pub fn headers(&self) -> impl Iterator<Item = u64> {
        self.running.values().map(|thread| thread.header)
    }

    /// Writes the outcomes seen so far to the lines that they belong to.
    pub fn settle<'l>(&mut self, lines: impl Iterator<Item = &'l mut Line>) {
        if self.outcomes.is_empty() {
            return;
        }
        for line in lines {
            if let Thread::Running(first) = line.thread {
                line.thread = self.outcomes.get(&first).copied().unwrap_or(line.thread);
            }
        }
        self.outcomes.clear();
    }
}
