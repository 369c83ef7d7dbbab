//! What the pipeline made of one output.

use std::borrow::Cow;
use std::io;

use squelch_engine::{Outcome, Plan, Reason, Segment, Size, Status, Treatment};

#[derive(Clone, Debug)]
pub struct Compaction {
    /// `None` if the original stands. A kept line that is not UTF-8 keeps its bytes.
    pub bytes: Option<Vec<u8>>,
    /// Never empty.
    pub segments: Vec<Segment>,
    pub status: Option<Status>,
    pub stored: Stored,
    pub fault: Option<Fault>,
    /// One line for each settings or rule file that was skipped, and one if storing failed.
    pub warnings: Vec<String>,
}

impl Compaction {
    pub fn unchanged(segments: Vec<Segment>) -> Self {
        Self { bytes: None, segments, status: None, stored: Stored::NotAsked, fault: None, warnings: Vec::new() }
    }

    /// Of an output that no rule has read.
    pub fn unread(input: Size, reason: Reason) -> Self {
        Self::unchanged(vec![Segment::new(Treatment::Exact, Plan::unchanged(input, reason))])
    }

    /// The result for a reader that takes only Unicode.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.bytes.as_deref().map(String::from_utf8_lossy)
    }

    /// The plan that speaks for the whole: that of the largest segment that was cut, or else of the largest.
    pub fn plan(&self) -> &Plan {
        let leading = self.segments.iter().max_by_key(|segment| (segment.is_cut(), segment.plan.input.chars));
        &leading.expect("an output has a segment").plan
    }

    pub fn input(&self) -> Size {
        let sizes = || self.segments.iter().map(|segment| segment.plan.input);
        Size { chars: sizes().map(|size| size.chars).sum(), lines: sizes().map(|size| size.lines).sum() }
    }

    /// Why nothing was cut, if nothing was.
    pub fn reason(&self) -> Option<&Reason> {
        if let Outcome::Unchanged(reason) = &self.plan().outcome { Some(reason) } else { None }
    }

    /// The id under which the full text is stored.
    pub fn id(&self) -> Option<&str> {
        if let Stored::Record { id, .. } = &self.stored { Some(id) } else { None }
    }
}

/// What became of the full text. In a draft, this is what a commit will try.
#[derive(Clone, Debug)]
pub enum Stored {
    NotAsked,
    Record { id: String, sha256: String, bytes: u64 },
    Refused { refusal: Refusal, bytes: u64 },
}

/// Why the full text is not stored although that was asked for.
#[derive(Clone, Debug)]
pub enum Refusal {
    TooLarge {
        cap: u64,
    },
    /// It holds a secret: any, for an artifact, and for evidence one that only the original can give the reader.
    Secret,
    /// The reader could not follow a hint.
    OutOfReach,
    /// The budget has no room for the hint.
    NoRoom,
    Error(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Error(error.to_string())
    }
}

/// A fault that makes the original stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Panic,
    Read,
    /// There is no room for the copy that failing open would need later.
    Spill,
}

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Read => "read_error",
            Self::Spill => "spill_failed",
        }
    }
}
