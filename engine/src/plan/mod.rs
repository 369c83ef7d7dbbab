//! The engine's one result: which lines stay, and what stands for the rest.

mod census;
mod frame;
mod note;
mod piece;
mod spelling;
mod treatment;

use std::collections::BTreeMap;

pub use census::{Census, FileCount, Noun, Total};
pub use frame::{Frame, WayBack};
pub use note::{Cleared, Counting, Failure, Hint, JsonValue, Loop, Loss, Note, Outline, PathCount, Reply};
pub use piece::{Gap, KeptLine, Piece, Role, Tally};
pub use spelling::{Spelling, grouped};
pub use treatment::{Exact, Fault, Ground, Limit, Reason, Treatment};

pub use crate::request::Size;
pub(crate) use crate::text::lines::count_chars;

/// The decision about one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub input: Size,
    /// The kind of command, such as `pytest`, `file_read` or `generic`.
    pub class: String,
    /// The ids of the rules that applied, the leading one first. `generic` leads when no other applied.
    pub rules: Vec<String>,
    pub treatment: Treatment,
    /// The lines of the result; none if the input stays whole.
    pub pieces: Vec<Piece>,
    /// The bytes of the kept lines that are not UTF-8, as in a legacy code page, by line number.
    pub raw_lines: BTreeMap<u64, Vec<u8>>,
}

impl Plan {
    /// A plan that was made without any rule.
    pub fn whole(input: Size, reason: Reason) -> Self {
        let class = if let Reason::Exact(exact) = &reason { exact.class.clone() } else { "generic".into() };
        let (rules, pieces, raw_lines) = Default::default();
        Self { input, class, rules, treatment: Treatment::Whole(reason), pieces, raw_lines }
    }

    /// Why the input stays as it is, if it does.
    pub fn reason(&self) -> Option<&Reason> {
        if let Treatment::Whole(reason) = &self.treatment { Some(reason) } else { None }
    }

    pub fn is_cut(&self) -> bool {
        self.reason().is_none()
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The lines of the input that the result keeps.
    pub fn lines(&self) -> impl Iterator<Item = &KeptLine> {
        self.pieces.iter().filter_map(|piece| if let Piece::Line(line) = piece { Some(line) } else { None })
    }

    /// The result, or `None` if the input stays as it is.
    pub fn text(&self) -> Option<String> {
        self.is_cut().then(|| String::from_utf8_lossy(&self.bytes(Spelling::default())).into_owned())
    }

    /// The pieces, each with its line end. A line that is not UTF-8 is as the tool printed it.
    pub fn bytes(&self, spelling: Spelling) -> Vec<u8> {
        let mut bytes = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Line(line) if let Some(raw) = self.raw_lines.get(&line.number) => bytes.extend(raw),
                _ => bytes.extend(spelling.line(piece).as_bytes()),
            }
            bytes.push(b'\n');
        }
        bytes
    }
}
