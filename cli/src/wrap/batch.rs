//! Prints a result for each batch of a command's output. Unless the pace or a signal splits it, there is one.

use std::io::{self, BufRead, Cursor, Read, Write};

use squelch_engine::{Mode, Reason, Status};

use super::capture::Capture;
use super::outlet::Outlet;
use super::{Options, Pace};
use crate::call::{Delivery, Part, ToolCall};
use crate::compaction::Compaction;
use crate::noisegate::metadata;
use crate::pipeline::{self, Detail, Source};
use crate::settings::Settings;

/// The parts of a marked line are known only once they are over, so its batch is held in memory, up to this size.
const HELD_BYTES: u64 = 16 << 20;

pub struct Batches<'a> {
    settings: Settings,
    call: ToolCall,
    delivery: &'a Delivery,
    options: &'a Options,
    /// Bytes in the batches so far, if the line is marked.
    offset: u64,
    /// How many filtered jobs a batch has dealt with.
    pipes_told: usize,
}

impl<'a> Batches<'a> {
    pub fn new(settings: &Settings, call: &ToolCall, delivery: &'a Delivery, options: &'a Options) -> Self {
        Self { settings: settings.clone(), call: call.clone(), delivery, options, offset: 0, pipes_told: 0 }
    }

    pub fn deliver_all(mut self, capture: &mut Capture) -> io::Result<()> {
        loop {
            let result = self.deliver(capture)?;
            if capture.has_ended() {
                return Ok(());
            }
            // The rest of a diff or a document might not be known for one.
            let is_exact = self.call.parts.is_empty() && matches!(result.reason(), Some(Reason::Exact(_)));
            if is_exact && !matches!(self.options.pace, Pace::Every(_)) {
                self.settings.mode = Mode::Off;
            }
            // Only a whole run can be compared with another.
            self.call.conversation = None;
            capture.next_batch();
        }
    }

    fn deliver(&mut self, capture: &mut Capture) -> io::Result<Compaction> {
        let Options { raw, metadata, pace, capture_limit } = *self.options;
        let mut outlet = Outlet::new(io::stdout().lock(), capture_limit);
        if pace == Pace::Watched {
            capture.preview(|bytes| outlet.write_ahead(bytes))?;
        }
        let detail = if metadata && !raw { Detail::Reasons } else { Detail::Result };
        let result = if capture.is_recorded() {
            let mut held = self.hold(capture)?;
            pipeline::relay(&self.settings, &self.call, self.delivery, &mut held, detail, &mut outlet)?
        } else {
            pipeline::relay(&self.settings, &self.call, self.delivery, capture, detail, &mut outlet)?
        };
        let mut markers = capture.truncation_marker().into_iter().chain(capture.ending_markers());
        match &result.bytes {
            Some(text) => outlet.write_result(text)?,
            // Raw output may be bound for a file or a parser.
            None if self.settings.mode == Mode::Off && !capture.is_truncated() => {
                markers.for_each(|marker| _ = writeln!(io::stderr(), "{marker}"));
            }
            None => markers.try_for_each(|marker| outlet.write_result(format!("{marker}\n").as_bytes()))?,
        }
        // A watcher gives stderr to the model, which can do nothing about a warning.
        if pace != Pace::Watched {
            self.print_diagnostics(&result, capture.is_truncated());
        }
        Ok(result)
    }

    /// Reads the batch, and gives the call the parts that lie in it.
    fn hold<'c, 'r>(&mut self, capture: &'c mut Capture<'r>) -> io::Result<Held<'c, 'r>> {
        let mut bytes = Vec::new();
        capture.take(HELD_BYTES).read_to_end(&mut bytes)?;
        let (start, length) = (self.offset, bytes.len() as u64);
        self.offset += length;
        self.call.parts.clear();
        let mut pipes = 0;
        for mut part in capture.parts() {
            let is_over = part.end <= self.offset && part.status.is_some();
            pipes += usize::from(is_over && part.piped.is_some());
            part.piped = part.piped.filter(|_| is_over && pipes > self.pipes_told);
            self.pipes_told = self.pipes_told.max(pipes);
            let end = part.end.saturating_sub(start).min(length);
            if part.piped.is_some() || end > self.call.parts.last().map_or(0, |last| last.end) {
                self.call.parts.push(Part { end, status: part.status.filter(|_| is_over), ..part });
            }
        }
        Ok(Held { bytes: Cursor::new(bytes), capture })
    }

    fn print_diagnostics(&self, result: &Compaction, is_truncated: bool) {
        let keys = self.options.metadata.then(|| {
            let mut keys = match self.options.raw {
                true => metadata::of_raw(result.input()),
                false => metadata::of(result, self.settings.mode, &self.call, self.delivery),
            };
            keys.insert("capture_truncated".into(), is_truncated.into());
            keys.sort_keys();
            keys
        });
        metadata::print_diagnostics(self.settings.context.brand, &result.warnings, keys.as_ref());
    }
}

struct Held<'c, 'r> {
    bytes: Cursor<Vec<u8>>,
    capture: &'c Capture<'r>,
}

impl Read for Held<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(out)
    }
}

impl BufRead for Held<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.bytes.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.bytes.consume(length);
    }
}

impl Source for Held<'_, '_> {
    fn status(&self) -> Option<Status> {
        self.capture.status()
    }

    fn notes(&self) -> Vec<String> {
        self.capture.notes()
    }
}
