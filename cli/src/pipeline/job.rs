//! One call with its settings and its delivery, and what the engine is asked about it.

use std::io::{self, Read};

use squelch_engine::protect::Exact;
use squelch_engine::{Analysis, Level, Limits, Mode, Options, Reason, Reducer, Request, Size, Status};

use super::last_run;
use crate::call::settings::Settings;
use crate::call::{Delivery, Format, Storage, ToolCall};
use crate::config::keys;
use crate::evidence::{IdKind, Store};
use crate::render::report::Report;
use crate::system::text;

#[derive(Clone)]
pub struct Job<'a> {
    pub settings: &'a Settings,
    pub call: &'a ToolCall,
    /// The call that the host made. It differs from `call` for a command in front of a filter.
    pub line: &'a ToolCall,
    pub delivery: &'a Delivery,
    /// The call's, or the source's once that has ended.
    pub status: Option<Status>,
    /// Those of the settings, less what the format and the host add.
    pub limits: Limits,
    pub options: Options,
    pub report: Option<Report>,
}

impl<'a> Job<'a> {
    pub fn new(settings: &'a Settings, call: &'a ToolCall, delivery: &'a Delivery) -> Self {
        let (mut limits, mut options) = (settings.limits, settings.options.clone());
        limits.max_chars = limits.max_chars.saturating_sub(delivery.surround.chars as usize);
        limits.max_lines = limits.max_lines.saturating_sub(delivery.surround.lines as usize);
        options.lines_before = call.lines_before;
        match delivery.storage {
            Storage::Nothing | Storage::OutOfReach => options.level = Level::Careful,
            Storage::Evidence { .. } if options.level == Level::Lean => {
                let store = Store::of(&settings.context, IdKind::Evidence);
                options.storable_bytes = Some(store.map_or(0, |store| store.record_limit()));
            }
            _ => {}
        }
        let report = (delivery.format == Format::Report).then(|| {
            options.reading_chars = None;
            Report::new(&settings.report, delivery.tool_name(call), &mut limits)
        });
        Self { settings, call, line: call, delivery, status: call.status.clone(), limits, options, report }
    }

    /// Whether an output of this size stands, whatever it holds.
    pub fn fits(&self, size: Size) -> bool {
        self.settings.limits.admits(size) || (self.report.is_some() && size.chars <= self.settings.report.min_size)
    }

    /// Why the user's settings leave this call alone, if they do.
    pub fn refusal(&self) -> Option<Reason> {
        if self.settings.mode == Mode::Off {
            return Some(Reason::Disabled);
        }
        let tool = self.call.tool.as_ref().filter(|tool| self.settings.excludes(tool))?;
        let detail = format!("the setting {} names {tool}", keys::EXCLUDED_TOOLS.key);
        Some(Reason::Exact(Exact::protected_tool(detail)))
    }

    pub fn request(&self) -> Request {
        Request {
            command: self.call.command.clone(),
            tool: self.call.tool.clone(),
            mode: self.settings.mode,
            limits: self.limits,
            status: self.status.clone(),
        }
    }

    pub fn reducer(&self) -> Reducer<'a> {
        Reducer::with_options(self.settings.catalog(), &self.request(), &self.options_for(&self.call.command))
    }

    /// Failures that the command's last run did not have get the first claim on the budget.
    pub fn options_for(&self, command: &str) -> Options {
        let mut options = self.options.clone();
        options.earlier_failures = last_run::failures(self.settings, self.line, command);
        options
    }

    /// Reads an output as one segment.
    pub fn analyse(&self, output: impl Read) -> io::Result<Analysis<'a>> {
        let mut reducer = self.reducer();
        text::each_chunk(output, |chunk| {
            reducer.push(chunk);
            Ok(())
        })?;
        Ok(reducer.finish(self.status.clone()))
    }
}
