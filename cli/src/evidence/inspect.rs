//! Answers with a range of a record's lines.

use std::borrow::Cow;

use anyhow::ensure;
use squelch_engine::Note;
use squelch_engine::ansi::strip;
use squelch_engine::plan::Reply;

use super::{Caller, Record, counted};
use crate::config::context::Context;

/// Lines given when the last one is not named.
const DEFAULT_LINES: u64 = 100;

/// Which lines are wanted, and how.
#[derive(Default)]
pub struct Lines {
    pub first: Option<u64>,
    pub last: Option<u64>,
    /// The byte of the first line at which to start, from 1.
    pub column: Option<usize>,
    pub numbered: bool,
    /// Some hosts give a command a terminal, so only the caller can know that no model is reading.
    pub keeps_colour: bool,
    /// The answer stops here, before any marker that says how to go on.
    pub max_bytes: usize,
}

impl Lines {
    fn range(&self, record: &Record) -> anyhow::Result<(u64, u64)> {
        let total = record.extent.lines;
        let first = self.first.unwrap_or(1);
        let last = self.last.unwrap_or(first.saturating_add(DEFAULT_LINES - 1));
        ensure!(first > 0 && self.column != Some(0), "bad range: lines and columns are numbered from 1");
        ensure!(first <= last, "bad range: it starts at line {first} and ends before that, at line {last}");
        ensure!(
            first <= total,
            "bad range: it starts at line {first}, but {} has {}",
            record.id,
            counted(total, "line")
        );
        Ok((first, last.min(total)))
    }
}

/// The lines, with a marker for each range that was not stored, and one at the end if there is more to get.
pub fn inspect(context: &Context, record: &Record, wanted: &Lines, caller: &Caller) -> anyhow::Result<Vec<u8>> {
    let (first, last) = wanted.range(record)?;
    let id = record.id.as_str();
    let mut answer = Vec::new();
    let mark = |answer: &mut Vec<u8>, reply: Reply| {
        if answer.last().is_some_and(|&byte| byte != b'\n') {
            answer.push(b'\n');
        }
        answer.extend(marker(context, reply).bytes());
    };
    let not_stored = |from: u64, to: u64| Reply::NotStored { first: from, last: to };

    let (mut next, mut is_shortened) = (first, false);
    let mut rest = None;
    for (number, line) in record.lines().skip_while(|line| line.0 < first).take_while(|line| line.0 <= last) {
        if number > next {
            mark(&mut answer, not_stored(next, number - 1));
        }
        is_shortened |= record.extent.lines_cut_at.is_some_and(|cut_at| line.len() as u64 + 8 >= cut_at);
        let line = if wanted.keeps_colour { Cow::Borrowed(line) } else { strip(line) };
        let skipped = if number == first { wanted.column.map_or(0, |column| column - 1) } else { 0 };
        ensure!(skipped == 0 || skipped < line.len(), "bad range: line {number} has only {} bytes", line.len());
        let line = &line[skipped..];
        let label = if wanted.numbered { format!("{number} | ") } else { String::new() };
        let room = wanted.max_bytes.saturating_sub(answer.len() + label.len());
        if line.len() > room && next > first {
            rest = Some((number, last, None));
            break;
        }
        answer.extend(label.bytes());
        if line.len() > room.max(4) {
            let cut = (1..=room.max(4)).rev().take(4).find(|&at| line[at] & 0xc0 != 0x80).unwrap_or(room.max(4));
            answer.extend_from_slice(&line[..cut]);
            answer.extend("…".bytes());
            rest = Some((number, last, Some(skipped + cut + 1)));
            break;
        }
        answer.extend_from_slice(line);
        next = number + 1;
    }
    if rest.is_none() && next <= last {
        mark(&mut answer, not_stored(next, last));
    }
    if let Some(cut_at) = record.extent.lines_cut_at.filter(|_| is_shortened) {
        mark(&mut answer, Reply::MiddlesNotStored { over_bytes: cut_at });
    }
    let total = record.extent.lines;
    let onward = (wanted.last.is_none() && last < total).then(|| (last + 1, total.min(last + DEFAULT_LINES), None));
    if let Some((from, to, column)) = rest.or(onward) {
        let flag = if wanted.numbered && matches!(caller, Caller::Shell { .. }) { " -n" } else { "" };
        let command = caller.inspect(id, from, to, column) + flag;
        mark(&mut answer, Reply::MoreLines { from, total: Some(total), command });
    }
    Ok(answer)
}

/// With its line end.
pub(super) fn marker(context: &Context, reply: Reply) -> String {
    context.spelling.marker(&Note::Reply(reply)) + "\n"
}

/// The whole record, with a marker for each range that was not stored.
pub fn cat(context: &Context, record: &Record) -> anyhow::Result<Vec<u8>> {
    if record.extent.lines == 0 {
        return Ok(Vec::new());
    }
    let all = Lines { last: Some(u64::MAX), keeps_colour: true, max_bytes: usize::MAX, ..Lines::default() };
    inspect(context, record, &all, &Caller::of_command(context, record.id.kind())?)
}
