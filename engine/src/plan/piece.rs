//! The lines of a result.

use super::Note;
use crate::request::Status;

/// A line of the input, or a marker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Line(KeptLine),
    Gap(Gap),
    /// It heads a range whose lines follow, but for those of the kinds that it counts.
    Sifted(Gap),
    Status(Status),
    Note(Note),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptLine {
    /// Its number in the input, from 1.
    pub number: u64,
    /// Cut with `…` if over-long. Only a page keeps its colour and what it drew over.
    pub text: String,
    pub role: Role,
}

/// What a kept line is to the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The tool's own summary of the run.
    Verdict,
    Error,
    Warning,
    /// It stays because of a neighbour.
    Context,
    Other,
}

/// A run of lines that was cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub first: u64,
    pub last: u64,
    pub tallies: Vec<Tally>,
}

/// What went in a gap, such as `412 passed`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub label: String,
}

impl Piece {
    /// The marker for a status, unless that is a success or unknown.
    pub(crate) fn of_failure(status: Option<&Status>) -> Option<Self> {
        status.filter(|status| !status.is_success()).cloned().map(Self::Status)
    }
}
