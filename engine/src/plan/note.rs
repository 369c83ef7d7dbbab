//! Every marker but those for a gap and a status. [`super::Spelling`] has their words.

use super::{Census, Piece, Total};
use crate::failures::Changes;
use crate::request::{Size, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    Census(Census),
    Total(Total),
    /// The lines below it are shown without a prefix like this one.
    Prefix(String),
    Hint(Hint),
    /// How to read a page of JSON by its paths.
    PathHint {
        command: String,
    },
    Artifact {
        id: String,
        sha256: String,
        command: String,
    },
    NoArtifact {
        reason: &'static str,
    },
    /// A secret that the host would have shown, with a little of its line.
    Secret {
        line: u64,
        quote: String,
    },
    /// `command` is named if the result is of several.
    SinceLastRun {
        command: Option<String>,
        changes: Changes,
    },
    /// It heads the lines that the agent's own filter hid.
    Hidden {
        command: String,
        failure: Failure,
        filter: String,
        lines: u64,
    },
    /// It stands in place of those lines, which the conversation has seen.
    HiddenAgain {
        command: String,
        failure: Failure,
        failures: usize,
        hint: Option<Hint>,
    },
    Interrupted {
        signal: String,
    },
    /// For a spelling whose marker of the status does not name the signal.
    EndedBy {
        signal: String,
    },
    BatchStart {
        line: u64,
    },
    Lost(Loss),
    Outline(Outline),
    Reply(Reply),
    Cleared(Box<Cleared>),
}

/// What stands for an old result that was taken out of the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cleared {
    /// The command, or the tool with its path.
    pub subject: String,
    pub size: Size,
    pub status: Option<Status>,
    pub is_replaced: bool,
    /// A log's causes and verdict, as it printed them.
    pub gist: Vec<String>,
    pub names: Vec<String>,
    pub hint: Hint,
}

/// The way back to the stored text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub is_partial: bool,
    pub is_masked: bool,
    /// Whether to say that a test can be asked for by its name.
    pub offers_name: bool,
    /// It reads a range that is worth reading.
    pub command: String,
}

/// How a job in front of a filter ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Own(Status),
    /// The line got no further, and ended like this.
    OfLine(Status),
    /// Its status may be due only to its filter having stopped reading.
    CutShort,
    Unfinished,
}

/// Why an output is not all that its command printed, or cannot be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    StillRunning,
    LeftProcess,
    CaptureLimit,
    ReadOnlySandbox,
    NoExitCode { host: &'static str },
    Middle { host: &'static str },
    End { host: &'static str },
    MiddleChars { host: &'static str, chars: String },
    AllButEnds { host: &'static str },
    MaybeStart { host: &'static str },
    AllButPart { host: &'static str, lines: u64 },
}

/// A part of what stands for the text past a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outline {
    LineCut {
        line: u64,
        byte: usize,
    },
    LinesShortened {
        lines: u64,
        over_bytes: usize,
    },
    Line {
        number: u64,
        quote: String,
    },
    /// Names that stand only in the lines that were cut.
    Names {
        names: Vec<String>,
        has_more: bool,
    },
    /// Paths under `folder`, which may be empty. The first of them stands at `first_line`.
    Paths {
        first_line: u64,
        folder: String,
        paths: Vec<PathCount>,
        counting: Counting,
    },
    /// The folder that the paths after it leave out.
    Root(String),
    Fullest(Vec<PathCount>, Counting),
    /// The dependency, build and cache folders of a listing, with what was cut of each.
    Foreign(Vec<PathCount>),
    Documents {
        count: u64,
        shown: usize,
    },
    /// `shown` counts its elements that are on the page.
    Value {
        path: String,
        line: u64,
        value: JsonValue,
        preview: String,
        shown: usize,
    },
    String {
        path: String,
        start: String,
    },
    Odd {
        path: String,
        line: u64,
        remark: String,
        preview: String,
    },
    MoreOdd(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathCount {
    pub path: String,
    pub lines: u64,
}

/// What one line of the output is to an outline of its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    Hits,
    Lines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonValue {
    Array {
        elements: u64,
    },
    Object {
        keys: u64,
    },
    LongString {
        bytes: u64,
    },
    /// Its preview is all of it.
    Short,
}

/// A marker in the answer to a retrieval. Each `command` gets the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Place { first: u64, last: u64 },
    NotStored { first: u64, last: u64 },
    LinesNotStored { lines: u64, id: String },
    MiddlesNotStored { over_bytes: u64 },
    NotSearched { records: u64, cause: String },
    MoreLines { from: u64, total: Option<u64>, command: String },
    MorePlaces { places: u64, from: u64, command: String },
    MoreMatches { first: usize, last: usize, total: usize, command: String },
    MoreCharacters { from: usize, command: String },
    MoreElements { from: usize, total: usize, command: String },
    LargeElement { index: usize, bytes: usize, command: String },
    LargeMembers { keys: String, command: String },
    NoMatch { records: u64 },
    NoFurtherMatch { total: usize },
    CutAt { chars: usize },
}

/// What the loop guard tells a model about its own text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loop {
    /// `lines` is `None` for a phrase within one line.
    Removed {
        lines: Option<usize>,
        repeats: usize,
    },
    RemovedRest,
    LongSession {
        messages: u64,
    },
}

impl Note {
    /// What is left of it if the text could not be stored after all.
    pub fn without_record(self) -> Option<Self> {
        match self {
            Self::Hint(_) | Self::PathHint { .. } | Self::Secret { .. } => None,
            Self::Artifact { .. } => Some(Self::NoArtifact { reason: "artifact_error" }),
            Self::HiddenAgain { command, failure, failures, .. } => {
                Some(Self::HiddenAgain { command, failure, failures, hint: None })
            }
            other => Some(other),
        }
    }
}

impl From<Outline> for Piece {
    fn from(outline: Outline) -> Self {
        Self::Note(Note::Outline(outline))
    }
}
