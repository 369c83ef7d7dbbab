//! The engine's one result: which lines stay, and what stands for the rest.

use std::collections::BTreeMap;

use crate::compat;
use crate::protect::Exact;
use crate::request::Status;

/// The size of a text. Only `\n` ends a line, and a last line needs no end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Code points, after invalid bytes are replaced.
    pub chars: u64,
    pub lines: u64,
}

impl Size {
    pub fn of(text: &[u8]) -> Self {
        let unended = text.last().is_some_and(|&byte| byte != b'\n');
        let lines = memchr::memchr_iter(b'\n', text).count() + usize::from(unended);
        Self { chars: count_chars(text) as u64, lines: lines as u64 }
    }
}

pub(crate) fn count_chars(text: &[u8]) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    match std::str::from_utf8(text) {
        Ok(text) => text.chars().count(),
        Err(_) => text.utf8_chunks().map(|run| run.valid().chars().count() + run.invalid().len().min(1)).sum(),
    }
}

/// Whose spelling the markers take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Brand {
    #[default]
    Squelch,
    Noisegate,
}

impl Brand {
    pub fn name(self) -> &'static str {
        match self {
            Self::Squelch => "squelch",
            Self::Noisegate => compat::NAME,
        }
    }
}

/// What a rendering adds around the kept lines, so that the plan leaves room for it.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub brand: Brand,
    /// Whole marker lines that end the result, such as a retrieval hint.
    pub notes: Vec<String>,
    /// Characters that the rendering adds to each kept line.
    pub line_overhead: usize,
    /// Characters that the rendering adds once.
    pub reserved_chars: usize,
    /// A budget tighter than the request's.
    pub max_chars: Option<usize>,
}

/// The decision about one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub input: Size,
    /// The kind of command, such as `pytest`, `file_read` or `generic`.
    pub class: String,
    /// The ids of the rules that applied, the leading one first. `generic` leads when no other applied.
    pub rules: Vec<String>,
    pub outcome: Outcome,
    pub brand: Brand,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The caller hands back the input, byte for byte.
    Unchanged(Reason),
    Compacted(Vec<Piece>),
}

/// The way in which an output is made smaller, if it is too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Treatment {
    /// It is not: it stays byte for byte.
    Exact,
    /// The lines that are needed to act stay, wherever they stand.
    Ranked,
    /// One unbroken page stays, with an outline of the rest.
    Paged,
    /// What the reader has seen before is left out.
    Folded,
}

/// Why an output stays as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Disabled,
    /// The budget has no room for a marker beside what has to stay.
    InvalidBudget,
    Exact(Exact),
    BelowThreshold,
    NoGain,
    /// A limit of the engine was reached; this is its name.
    Limit(&'static str),
}

impl Reason {
    /// The name that `--metadata` and `explain --json` give.
    pub fn code(&self) -> String {
        match self {
            Self::Disabled => "disabled".into(),
            Self::InvalidBudget => "invalid_budget".into(),
            Self::Exact(exact) => exact.reason.clone(),
            Self::BelowThreshold => "below_threshold".into(),
            Self::NoGain => "no_gain".into(),
            Self::Limit(name) => format!("limit:{name}"),
        }
    }
}

/// One line of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Line(KeptLine),
    Gap(Gap),
    Status(Status),
    Note(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptLine {
    /// Its number in the input, from 1.
    pub number: u64,
    /// Without colour or overdraw; cut with `…` if over-long.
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

impl Gap {
    pub fn marker(&self, brand: Brand) -> String {
        if brand == Brand::Noisegate {
            return compat::gap_marker(self.last - self.first + 1);
        }
        let mut marker = if self.first == self.last {
            format!("[squelch: line {} cut", self.first)
        } else {
            format!("[squelch: lines {}-{} cut", self.first, self.last)
        };
        for (index, tally) in self.tallies.iter().enumerate() {
            marker += &format!("{} {} {}", if index == 0 { ";" } else { "," }, tally.count, tally.label);
        }
        marker + "]"
    }
}

impl Status {
    pub fn marker(&self, brand: Brand) -> String {
        match (brand, self) {
            (Brand::Noisegate, _) => compat::status_marker(self),
            (_, Self::Exit(code)) => format!("[squelch: exit {code}]"),
            (_, Self::Signal { number, name }) => format!("[squelch: exit {}, ended by {name}]", 128 + number),
            (_, Self::Failed) => "[squelch: failed, exit status unknown]".into(),
        }
    }
}

impl Piece {
    /// Numbers it as if `lines` more stood before the input.
    pub(crate) fn move_down(&mut self, lines: u64) {
        match self {
            Self::Line(line) => line.number += lines,
            Self::Gap(gap) => (gap.first, gap.last) = (gap.first + lines, gap.last + lines),
            Self::Status(_) | Self::Note(_) => {}
        }
    }

    /// The line as the text rendering shows it.
    pub fn text(&self, brand: Brand) -> String {
        match self {
            Self::Line(line) => line.text.clone(),
            Self::Gap(gap) => gap.marker(brand),
            Self::Status(status) => status.marker(brand),
            Self::Note(note) => note.clone(),
        }
    }
}

impl Plan {
    /// A plan that was made without any rule.
    pub fn unchanged(input: Size, reason: Reason) -> Self {
        let class = match &reason {
            Reason::Exact(exact) => exact.class.clone(),
            _ => "generic".into(),
        };
        Self { input, class, rules: Vec::new(), outcome: Outcome::Unchanged(reason), brand: Brand::default() }
    }

    /// The lines of the result; none if the input stays as it is.
    pub fn pieces(&self) -> &[Piece] {
        match &self.outcome {
            Outcome::Unchanged(_) => &[],
            Outcome::Compacted(pieces) => pieces,
        }
    }

    /// The lines of the input that the result keeps.
    pub fn lines(&self) -> impl Iterator<Item = &KeptLine> {
        self.pieces().iter().filter_map(|piece| if let Piece::Line(line) = piece { Some(line) } else { None })
    }

    /// The result, or `None` if the input stays as it is.
    pub fn text(&self) -> Option<String> {
        self.bytes(&RawLines::new()).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The same as bytes, in which the lines in `raw` are as the tool printed them.
    pub fn bytes(&self, raw: &RawLines) -> Option<Vec<u8>> {
        let Outcome::Compacted(pieces) = &self.outcome else { return None };
        let mut bytes = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Line(line) if let Some(raw) = raw.get(&line.number) => bytes.extend(raw),
                _ => bytes.extend(piece.text(self.brand).as_bytes()),
            }
            bytes.push(b'\n');
        }
        if self.brand == Brand::Noisegate {
            bytes.pop();
        }
        Some(bytes)
    }
}

/// The bytes of the kept lines that are not UTF-8, as in a legacy code page, by line number.
pub type RawLines = BTreeMap<u64, Vec<u8>>;
