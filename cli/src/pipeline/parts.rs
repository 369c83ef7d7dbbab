//! Turns the recorded boundaries of a line's commands into segments of whole lines.

use std::io::{self, BufRead, BufReader, Read};

use squelch_engine::{Analysis, Mode, Request};

use super::job::Job;
use crate::call::Part;
use crate::system::spool::Spool;

/// Which lines belong to which part. They are counted in lines, since masking a secret moves every later byte.
pub struct Spans<'a>(pub Vec<Span<'a>>);

pub struct Span<'a> {
    /// `None` for a line that two commands share, and for what follows the last command. Those stay exact.
    pub part: Option<&'a Part>,
    pub lines: u64,
    /// Whether the next span is a line that this one's command began.
    pub ends_mid_line: bool,
}

impl<'a> Spans<'a> {
    /// `None` if the boundaries do not fit this output, or its format has no room for several segments.
    pub fn find(job: &Job<'a>, output: &Spool) -> io::Result<Option<Self>> {
        let parts = &job.call.parts;
        let fit = parts.is_sorted_by_key(|part| part.end) && parts.iter().all(|part| part.end <= output.len());
        if !fit || job.report.is_some() {
            return Ok(None);
        }
        let mut reader = BufReader::new(output.reader());
        let mut next_line = || reader.skip_until(b'\n').map(|length| length as u64);
        let (mut spans, mut offset, mut length) = (Vec::new(), 0, next_line()?);
        for part in parts {
            let mut lines = 0;
            while length > 0 && offset + length <= part.end {
                (offset, length, lines) = (offset + length, next_line()?, lines + 1);
            }
            spans.push(Span { part: Some(part), lines, ends_mid_line: offset < part.end });
            if offset < part.end {
                (offset, length) = (offset + length, next_line()?);
                spans.push(Span { part: None, lines: 1, ends_mid_line: false });
            }
        }
        spans.push(Span { part: None, lines: u64::MAX, ends_mid_line: false });
        Ok(Some(Self(spans)))
    }

    /// One analysis for each span, under one numbering.
    pub fn analyse<'c>(&self, job: &Job<'c>, output: impl Read) -> io::Result<Vec<Analysis<'c>>> {
        let (mut output, mut lines_before) = (BufReader::new(output), job.call.lines_before);
        let analyse = |span: &Span| {
            let (request, status) = (job.request.clone(), span.part.and_then(|part| part.status.clone()));
            let mut reducer = job.reducer_for(match span.part {
                Some(part) => {
                    Request { command: part.command.clone(), status: status.clone(), lines_before, ..request }
                }
                None => Request { mode: Mode::Off, ..Request::default() },
            });
            take_lines(&mut output, span.lines, |chunk| reducer.push(chunk))?;
            lines_before = lines_before.saturating_add(span.lines);
            Ok(reducer.finish(status))
        };
        self.0.iter().map(analyse).collect()
    }
}

/// Hands over the next `count` lines, in chunks.
pub fn take_lines(reader: &mut impl BufRead, mut count: u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    while count > 0 {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            break;
        }
        let last_end = memchr::memchr_iter(b'\n', chunk).find(|_| {
            count -= 1;
            count == 0
        });
        let length = last_end.map_or(chunk.len(), |end| end + 1);
        take(&chunk[..length]);
        reader.consume(length);
    }
    Ok(())
}
