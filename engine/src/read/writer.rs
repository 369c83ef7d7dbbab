//! What one writer has left open. A task runner interleaves the lines of several, each behind its own prefix.

use super::diagnostic::{Header, OpenDiagnostic};
use super::labeller::Label;
use super::line::Line;
use crate::rule::LineRole;

/// Levels of indentation whose lines are remembered as parents.
const MAX_NESTING: usize = 16;

#[derive(Default)]
pub struct Writer {
    /// The key in its prefix.
    pub key: Option<u64>,
    pub diagnostic: Option<OpenDiagnostic>,
    /// The latest header without a key.
    pub header: Option<Header>,
    /// The latest line that only names a file, unless ordinary text has come since.
    pub file_heading: Option<u64>,
    /// The indentation and number of each line that later ones may be nested under.
    parents: Vec<(usize, u64)>,
}

impl Writer {
    pub fn new(key: Option<u64>) -> Self {
        Self { key, ..Self::default() }
    }

    /// Finds the lines that say where this one belongs. `rule` labelled it.
    pub fn place(&mut self, line: &mut Line, label: &Label, rule: Option<usize>, body: &[u8]) {
        match (label.role, self.header) {
            (Some(LineRole::Header), _) if label.key.is_none() => {
                self.header = rule.map(|rule| Header {
                    number: line.number,
                    rule,
                    text: crate::text::tokens::hash(body),
                    name: super::fingerprint::of(body),
                });
            }
            (Some(LineRole::Verdict), _) => self.header = None,
            // A header speaks only for what its own rule finds, or what is indented under it.
            (_, Some(header)) if line.header.is_none() => {
                let is_under = label.indent > 0 && self.parents.first().is_some_and(|top| top.1 == header.number);
                if rule == Some(header.rule) || is_under || label.role == Some(LineRole::Change) {
                    line.header = Some(header.number);
                }
            }
            _ => {}
        }
        while self.parents.last().is_some_and(|&(indent, _)| indent >= label.indent) {
            self.parents.pop();
        }
        line.parent = self.parents.last().map(|&(_, number)| number);
        if self.parents.len() < MAX_NESTING {
            self.parents.push((label.indent, line.number));
        }
    }

    /// The numbers of the lines that later ones may refer to.
    pub fn live_lines(&self) -> impl Iterator<Item = u64> {
        let open = self.diagnostic.iter().map(|diagnostic| diagnostic.title);
        open.chain(self.file_heading)
            .chain(self.header.map(|header| header.number))
            .chain(self.parents.iter().map(|&(_, number)| number))
    }
}
