//! Faults in a rule file, each with a place and a fix.

use std::ops::Range;

use super::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Bytes of the file's text.
    pub span: Range<usize>,
    pub message: String,
    pub fix: String,
}

impl Problem {
    /// The line on which the fault starts, from 1.
    pub fn line(&self, source: &str) -> usize {
        source.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count() + 1
    }
}

/// Collects every fault of a file, so that an author sees them all at once.
#[derive(Debug, Default)]
pub struct Problems(pub(super) Vec<Problem>);

impl Problems {
    pub fn add(&mut self, at: &Text, message: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Problem { span: at.span(), message: message.into(), fix: fix.into() });
    }
}
