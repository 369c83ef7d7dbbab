//! Output that is there to be read: whole, or one page and an outline.

mod answers;
mod json;
mod listings;
mod promises;
mod prose;
mod searches;

use squelch_engine::{Frame, Level, Piece, Plan, Reducer, Request, Status};

use crate::CATALOG;

const READING_CHARS: usize = 12_000;

fn request(command: &str, code: i32) -> Request {
    Request { command: command.into(), status: Some(Status::Exit(code)), may_stretch: true, ..Request::default() }
}

fn plan_in_chunks(request: &Request, output: &[u8], chunk: usize) -> Plan {
    let mut reducer = Reducer::new(&CATALOG, request);
    output.chunks(chunk).for_each(|chunk| reducer.push(chunk));
    reducer.finish(request.status.clone()).plan(&Frame::default())
}

fn plan(level: Level, command: &str, code: i32, output: &str) -> Plan {
    plan_in_chunks(&Request { level, ..request(command, code) }, output.as_bytes(), usize::MAX)
}

/// The result of a command that succeeded; `None` if its output stays whole.
fn result(level: Level, command: &str, output: &str) -> Option<String> {
    plan(level, command, 0, output).text()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn gaps(plan: &Plan) -> usize {
    plan.pieces().iter().filter(|piece| matches!(piece, Piece::Gap(_))).count()
}

/// The text up to the first marker.
fn page_of(result: &str) -> &str {
    result.split("[squelch").next().unwrap()
}
