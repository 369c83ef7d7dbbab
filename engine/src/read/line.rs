//! What is known about one line once it has been read.

use super::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};

#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub number: u64,
    /// The table that labelled it, as an index into the labeller's tables.
    pub table: Option<u32>,
    pub role: Option<LineRole>,
    pub keep: Option<Keep>,
    pub mark: Option<Mark>,
    pub tone: Tone,
    pub is_blank: bool,
    /// It is made of the errors that were drawn over in a long line.
    pub is_salvaged: bool,
    /// Where its prefixes end, and where its own text starts after its indentation.
    pub body: u16,
    pub start: u16,
    /// The length of a prefix that a result states only once, and a hash of it without its digits.
    pub once: Option<(u16, u16)>,
    /// Who printed it, if a task runner's prefix says so.
    pub writer: Option<u32>,
    /// Its template. Noise and blank lines are not worth the time.
    pub wording: Option<u64>,
    pub has_words: bool,
    /// How many lines had this template so far, itself included.
    pub ordinal: u32,
    /// It brought a new value to its template.
    pub is_variant: bool,
    /// The number of the first line of the error or warning that it belongs to.
    pub title: Option<u64>,
    /// Set on that first line.
    pub diagnostic: Option<Diagnostic>,
    /// The number of the header that has to stay with it.
    pub header: Option<u64>,
    /// The number of the nearest earlier line that is indented less.
    pub parent: Option<u64>,
    pub step: Step,
}

/// An error or a warning, with the lines that continue it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Diagnostic {
    pub tone: Tone,
    /// A tool's rule found it, and not a word or a convention.
    pub is_ruled: bool,
    /// It says that a part of the run failed, and not why.
    pub is_status: bool,
    /// What it is known by in other runs, if it is one of the run's failures.
    pub fingerprint: Option<u64>,
    /// The same for diagnostics with the same cause.
    pub cause: u64,
    /// How many diagnostics had this cause so far, itself included; 0 while it is still being read.
    pub ordinal: u32,
    pub is_variant: bool,
    pub has_frames: bool,
    /// Hashes of its first and last frame, or else of the place of its message.
    pub origin: Option<[u32; 2]>,
    /// The number of its last line.
    pub last: u64,
    /// It is among the [`super::findings::Findings`].
    pub is_entered: bool,
}

/// The test or step that a line belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    None,
    /// Its outcome has not been seen. The number is that of its first line.
    Running(u64),
    Passed,
    Failed(u64),
}

impl Line {
    /// Whether it continues an error or a warning that an earlier line started.
    pub fn is_continuation(&self) -> bool {
        self.title.is_some_and(|title| title != self.number)
    }

    pub fn is_noise(&self) -> bool {
        self.keep == Some(Keep::Count)
    }

    /// Whether it says what went wrong, within an error or warning.
    pub fn is_message(&self) -> bool {
        match (self.keep, self.role) {
            (Some(keep), _) => keep >= Keep::Must && !self.is_place(),
            (None, Some(role)) => role == LineRole::Error,
            (None, None) => self.tone == Tone::Error,
        }
    }

    /// Whether it has words of its own that no rule has made little of.
    pub fn is_text(&self) -> bool {
        self.has_words && !self.is_place() && self.keep.is_none_or(|keep| keep > Keep::May)
    }

    pub fn is_own_frame(&self) -> bool {
        self.role == Some(LineRole::Frame) && self.keep.is_none_or(|keep| keep > Keep::May)
    }

    pub fn is_place(&self) -> bool {
        matches!(self.role, Some(LineRole::Frame | LineRole::Library))
    }
}
