//! One call with its settings and its delivery, and what the engine is asked about it.

use std::io::{self, Read};

use squelch_engine::plan::Exact;
use squelch_engine::{Analysis, Frame, Level, Mode, Reason, Reducer, Request, Size, Status};

use super::last_run;
use crate::call::settings::Settings;
use crate::call::{Delivery, Format, Storage, ToolCall};
use crate::config::keys;
use crate::evidence::{IdKind, Store};
use crate::render::report::Report;
use crate::system::text;

/// Bytes after which a second thread is started. It is less than the engine reads at once, so that the thread which
/// compiles a pattern is the one that runs it, which is faster.
pub const PARALLEL_FROM: usize = 192 << 10;

#[derive(Clone)]
pub struct Job<'a> {
    pub settings: &'a Settings,
    pub call: &'a ToolCall,
    /// The call that the host made. It differs from `call` for a command in front of a filter.
    pub line: &'a ToolCall,
    pub delivery: &'a Delivery,
    /// The call's, or the source's once that has ended.
    pub status: Option<Status>,
    pub request: Request,
    pub report: Option<Report>,
}

impl<'a> Job<'a> {
    pub fn new(settings: &'a Settings, call: &'a ToolCall, delivery: &'a Delivery) -> Self {
        let mut request = Request {
            command: call.command.clone(),
            tool: call.tool.clone(),
            mode: settings.mode,
            limits: settings.limits,
            status: call.status.clone(),
            level: settings.level,
            may_stretch: settings.may_stretch,
            lines_before: call.lines_before,
            ..Request::default()
        };
        match delivery.storage {
            Storage::Nothing | Storage::OutOfReach => request.level = Level::Careful,
            Storage::Evidence { .. } if request.level == Level::Lean => {
                let store = Store::of(&settings.context, IdKind::Evidence);
                request.storable_bytes = Some(store.map_or(0, |store| store.record_limit()));
            }
            _ => {}
        }
        let report =
            (delivery.format == Format::Report).then(|| Report::new(settings, delivery.tool_name(call), &mut request));
        Self { settings, call, line: call, delivery, status: call.status.clone(), request, report }
    }

    /// It reserves the room for the host's own lines.
    pub fn frame(&self) -> Frame<'static> {
        Frame { spelling: self.settings.context.spelling, reserved: self.delivery.surround, ..Frame::default() }
    }

    /// Whether an output of this size stands, whatever it holds.
    pub fn fits(&self, size: Size) -> bool {
        self.request.admits(size)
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

    /// Failures that the command's last run did not have get the first claim on the budget.
    pub fn reducer_for(&self, request: Request) -> Reducer<'a> {
        let earlier_failures = last_run::last_failures(self.settings, self.line, &request.command);
        Reducer::new(self.settings.catalog(), &Request { earlier_failures, ..request })
    }

    pub fn reducer(&self) -> Reducer<'a> {
        self.reducer_for(Request { status: self.status.clone(), ..self.request.clone() })
    }

    /// Reads an output as one segment.
    pub fn analyse(&self, output: impl Read) -> io::Result<Analysis<'a>> {
        let (mut reducer, mut output) = (self.reducer(), output.take(PARALLEL_FROM as u64));
        let feed = |output: &mut dyn Read, push: &mut dyn FnMut(&[u8])| {
            text::each_chunk(output, |chunk| {
                push(chunk);
                Ok(())
            })
        };
        feed(&mut output, &mut |chunk| reducer.push(chunk))?;
        if output.limit() == 0 {
            let parallel = reducer.push_in_parallel(|push| feed(output.get_mut(), push));
            parallel.unwrap_or_else(|| feed(output.get_mut(), &mut |chunk| reducer.push(chunk)))?;
        }
        Ok(reducer.finish(self.status.clone()))
    }
}
