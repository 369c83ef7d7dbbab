//! Reads an output as a stream and decides which lines stay.

use crate::plan::{Frame, Gap, KeptLine, Outcome, Piece, Plan, Reason, Role, Size};
use crate::protect::{Exact, Protection, Recognised};
use crate::request::{Mode, Request, Status};
use crate::rule::Catalog;

/// Compacts an output that is all in memory.
pub fn reduce(catalog: &Catalog, request: &Request, output: &[u8]) -> Plan {
    let mut reducer = Reducer::new(catalog, request);
    reducer.push(output);
    reducer.finish(request.status.clone()).plan(&Frame::default())
}

/// Takes an output in chunks of any size; the result does not depend on where they end.
pub struct Reducer<'c> {
    request: Request,
    protection: Protection<'c>,
    text: Vec<u8>,
}

impl<'c> Reducer<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request) -> Self {
        let command = crate::command::classify(catalog, &request.command);
        Self { request: request.clone(), protection: Protection::new(catalog, request, &command), text: Vec::new() }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.protection.push(chunk);
        self.text.extend_from_slice(chunk);
    }

    /// Set as soon as the output is known to stay exact, so that a caller can stream it through.
    pub fn exact(&self) -> Option<&Exact> {
        self.protection.decided()
    }

    pub fn finish(mut self, status: Option<Status>) -> Analysis {
        let exact = self.protection.finish(Recognised::default(), status.as_ref());
        self.request.status = status;
        Analysis { request: self.request, exact, text: self.text }
    }
}

/// What was learnt about an output. It can be planned more than once, for different frames.
pub struct Analysis {
    request: Request,
    exact: Option<Exact>,
    text: Vec<u8>,
}

impl Analysis {
    pub fn plan(&self, frame: &Frame) -> Plan {
        let input = Size::of(&self.text);
        if self.request.mode == Mode::Off {
            return Plan::unchanged(input, Reason::Disabled);
        }
        if let Some(exact) = &self.exact {
            return Plan::unchanged(input, Reason::Exact(exact.clone()));
        }
        if self.request.limits.admits(input) || input.lines < 8 {
            return Plan::unchanged(input, Reason::BelowThreshold);
        }
        let mut pieces = Vec::new();
        let mut next = 1;
        for (line, number) in String::from_utf8_lossy(&self.text).lines().zip(1..) {
            if number <= 2 || number + 3 > input.lines || (pieces.len() < 12 && line.contains("error")) {
                if number > next {
                    pieces.push(Piece::Gap(Gap { first: next, last: number - 1, tallies: Vec::new() }));
                }
                let text = line.chars().take(200).collect();
                pieces.push(Piece::Line(KeptLine { number, text, role: Role::Other }));
                next = number + 1;
            }
        }
        pieces.extend(self.request.status.clone().filter(|status| !status.is_success()).map(Piece::Status));
        pieces.extend(frame.notes.iter().cloned().map(Piece::Note));
        let rules = vec!["generic".into()];
        Plan { input, class: "generic".into(), rules, outcome: Outcome::Compacted(pieces), brand: frame.brand }
    }
}
