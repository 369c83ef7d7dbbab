//! Prints a result for each batch of a command's output. Unless `--batch` or a signal splits it, there is one.

use std::io::{self, Write};

use squelch_engine::{Mode, Reason};

use super::Options;
use super::capture::Capture;
use super::outlet::Outlet;
use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::noisegate::metadata;
use crate::pipeline::{self, Detail};

pub struct Batches<'a> {
    settings: Settings,
    call: &'a ToolCall,
    delivery: &'a Delivery,
    options: &'a Options,
}

impl<'a> Batches<'a> {
    pub fn new(settings: &Settings, call: &'a ToolCall, delivery: &'a Delivery, options: &'a Options) -> Self {
        Self { settings: settings.clone(), call, delivery, options }
    }

    pub fn deliver_all(mut self, capture: &mut Capture) -> io::Result<()> {
        loop {
            let result = self.deliver(capture)?;
            if capture.has_ended() {
                return Ok(());
            }
            // The rest of a diff or a document might not be known for one.
            if matches!(result.reason(), Some(Reason::Exact(_))) && self.options.batch.is_none() {
                self.settings.mode = Mode::Off;
            }
            capture.next_batch();
        }
    }

    fn deliver(&self, capture: &mut Capture) -> io::Result<Compaction> {
        let Options { raw, metadata, capture_limit, .. } = *self.options;
        let mut outlet = Outlet::new(io::stdout().lock(), capture_limit);
        let detail = if metadata && !raw { Detail::Reasons } else { Detail::Result };
        let result = pipeline::relay(&self.settings, self.call, self.delivery, capture, detail, &mut outlet)?;
        let markers = capture.ending_markers();
        match &result.bytes {
            Some(text) => outlet.write_result(text)?,
            // Raw output may be bound for a file or a parser.
            None if self.settings.mode == Mode::Off && !capture.is_truncated() => _ = write!(io::stderr(), "{markers}"),
            None if markers.is_empty() => {}
            None => outlet.write_result(markers.as_bytes())?,
        }
        self.print_diagnostics(&result, capture.is_truncated());
        Ok(result)
    }

    fn print_diagnostics(&self, result: &Compaction, is_truncated: bool) {
        let keys = self.options.metadata.then(|| {
            let mut keys = match self.options.raw {
                true => metadata::of_raw(result.input()),
                false => metadata::of(result, self.settings.mode, self.call, self.delivery),
            };
            keys.insert("capture_truncated".into(), is_truncated.into());
            keys.sort_keys();
            keys
        });
        metadata::print_diagnostics(&self.settings.context, &result.warnings, keys.as_ref());
    }
}
