//! Answers with the parts of a record that are about a test, or anything else with a name.
//!
//! It knows no tool. A part starts at a line that has the name, and ends before the next line that starts alike, which
//! is how runners set their tests apart: `____ test_a ____`, `--- FAIL: TestA`, `● adds`, `2) adds`.

use anyhow::{Context as _, ensure};
use regex::bytes::{Regex, RegexBuilder};
use squelch_engine::ansi::strip;

use squelch_engine::plan::Reply;

use super::inspect::inspect;
use super::inspect::marker;
use super::{Caller, Lines, Record};
use crate::config::context::Context;

/// The most lines of one part. The last failure of a run has no next one to end it.
const PART_LINES: u64 = 120;
/// Lines start alike if they agree in their indent and in so many bytes after it.
const LEAD_BYTES: usize = 3;

struct Part {
    first: u64,
    last: u64,
    /// Whether it was ended only by its length.
    goes_on: bool,
}

/// Each part under a marker with its line numbers, in at most about `max_bytes`.
pub fn inspect_named(
    context: &Context,
    record: &Record,
    name: &str,
    wanted: &Lines,
    caller: &Caller,
) -> anyhow::Result<Vec<u8>> {
    let (id, name) = (record.id.as_str(), name.trim());
    ensure!(!name.is_empty(), "the name to look for is empty");
    // A summary may give a test's path, as `tests/a.py::Cart::test_total`, where its heading has only the last part.
    let own_name = name.rsplit("::").next().filter(|own| !own.is_empty()).unwrap_or(name);
    let (exact, loose) = (pattern(own_name, true)?, pattern(own_name, false)?);
    let found = [exact, loose].iter().map(|pattern| parts(record, pattern)).find(|parts| !parts.is_empty());
    let parts = found.with_context(|| format!("{name:?} is no range of lines, and no line of {id} has that name"))?;

    let mut answer = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if answer.len() >= wanted.max_bytes {
            let (places, command) = ((parts.len() - index) as u64, caller.search(own_name, id));
            answer.extend(marker(context, Reply::MorePlaces { places, from: part.first, command }).bytes());
            break;
        }
        let Part { first, last, goes_on } = *part;
        let max_bytes = wanted.max_bytes - answer.len();
        answer.extend(marker(context, Reply::Place { first, last }).bytes());
        let lines = Lines { first: Some(first), last: Some(last), column: None, max_bytes, ..*wanted };
        answer.extend(inspect(context, record, &lines, caller)?);
        if !answer.ends_with(b"\n") {
            answer.push(b'\n');
        }
        if goes_on {
            let onward = caller.inspect(id, last + 1, record.extent.lines.min(last + PART_LINES), None);
            answer.extend(marker(context, Reply::MoreLines { from: last + 1, total: None, command: onward }).bytes());
        }
    }
    Ok(answer)
}

/// Taken exactly, `test_1` does not find `test_10`.
fn pattern(name: &str, is_exact: bool) -> anyhow::Result<Regex> {
    let name = regex::escape(name);
    let source = if is_exact { format!(r"\b{{start-half}}{name}\b{{end-half}}") } else { name };
    RegexBuilder::new(&source).case_insensitive(!is_exact).build().context("the name is too long")
}

fn parts(record: &Record, name: &Regex) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let (mut open, mut previous) = (None::<Opening>, None);
    for (number, line) in record.lines() {
        let line = strip(line);
        let lead = Lead::of(&line);
        open.take_if(|opening| lead.is_some_and(|lead| opening.is_ended_by(lead)));
        if let (Some(opening), Some(part)) = (&open, parts.last_mut()) {
            part.goes_on = number - opening.number >= PART_LINES;
            part.last = if part.goes_on || lead.is_none() { part.last } else { number };
            open.take_if(|_| part.goes_on);
        }
        if let Some(lead) = lead.filter(|_| open.is_none() && name.is_match(&line)) {
            let joined = parts.pop_if(|part| part.last + 1 == number);
            parts.push(Part { first: joined.map_or(number, |part| part.first), last: number, goes_on: false });
            open = Some(Opening { number, lead, above: previous });
        }
        previous = lead;
    }
    parts
}

/// The line with which a part starts.
struct Opening {
    number: u64,
    lead: Lead,
    above: Option<Lead>,
}

impl Opening {
    fn is_ended_by(&self, next: Lead) -> bool {
        match self.above {
            // An item of a list, such as a test's line of progress, has only what is indented below it.
            Some(above) if above == self.lead => next.indent <= self.lead.indent,
            // The name may be on the second line of a heading.
            Some(above) if above.indent < self.lead.indent && next == above => true,
            _ => next == self.lead,
        }
    }
}

/// How a line starts. Any number is like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Lead {
    indent: usize,
    start: [u8; LEAD_BYTES],
}

impl Lead {
    /// `None` for a blank line.
    fn of(line: &[u8]) -> Option<Self> {
        let indent = line.iter().position(|byte| !byte.is_ascii_whitespace())?;
        let word = line[indent..].iter().take_while(|byte| !byte.is_ascii_whitespace());
        let mut start = [0; LEAD_BYTES];
        start.iter_mut().zip(word.filter(|byte| !byte.is_ascii_digit())).for_each(|(slot, byte)| *slot = *byte);
        Some(Self { indent, start })
    }
}
