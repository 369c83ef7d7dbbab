//! A record read back whole, to be shown to its owner or put through the rules again.

use std::path::Path;

use squelch_engine::Status;

use super::{Id, Origin, Store};
use crate::call::ToolCall;
use crate::call::compaction::{Segment, parts};

pub struct Recalled {
    pub id: Id,
    /// A line that was not stored is empty, so every line has its number.
    pub text: Vec<u8>,
    pub is_partial: bool,
    /// Of the latest time that this output came.
    pub origin: Origin,
    /// Of the times before, the latest first.
    pub earlier: Vec<Origin>,
}

impl Store {
    pub fn recall(&self, id: &Id) -> anyhow::Result<Recalled> {
        let (record, mut text, mut next) = (self.read(id, None)?, Vec::new(), 1);
        for (number, line) in record.lines().chain([(record.extent.lines + 1, &b""[..])]) {
            text.extend((next..number).map(|_| b'\n').chain(line.iter().copied()));
            next = number + 1;
        }
        let (origin, earlier) = self.header(id).map(|(header, _)| (header.origin, header.earlier)).unwrap_or_default();
        Ok(Recalled { id: id.clone(), text, is_partial: record.extent.is_partial(), origin, earlier })
    }
}

impl Recalled {
    /// The folder in which the command started, if it is known and still there.
    pub fn folder(&self) -> Option<&Path> {
        self.origin.given.as_ref()?.folder.as_deref().filter(|folder| folder.is_dir())
    }

    /// Each command of a chain, with all the lines that it printed. An output that was one segment has none.
    pub fn segments(&self) -> Vec<Segment> {
        let Some(delivered) = self.origin.delivered.as_ref().filter(|it| it.segments.len() > 1) else {
            return Vec::new();
        };
        let mut segments: Vec<_> = delivered.segments.iter().map(|it| Segment { cut: None, ..it.clone() }).collect();
        segments[0].lines += delivered.lines_before;
        segments
    }

    /// The call, as if it ran again with the same output.
    pub fn call(&self) -> ToolCall {
        ToolCall {
            command: self.origin.command.as_str().into(),
            tool: self.origin.given.as_ref().and_then(|given| given.tool.clone()),
            status: self.origin.exit_code.map(Status::Exit),
            parts: parts(&self.segments(), &self.text),
            ..ToolCall::default()
        }
    }
}
