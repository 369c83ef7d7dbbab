//! Reads an output through the engine, and hands it back whole if it stands.

use std::io::{self, ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use squelch_engine::protect::Exact;
use squelch_engine::{Frame, Mode, Plan, Reason, Reducer, Request, Size};

use super::keeping::Keeping;
use super::layout::Layout;
use super::settings::{EXCLUDED_TOOLS, REPORT_MIN_SIZE, file_warning, is_excluded};
use super::text::{Meter, Transcoder};
use super::{Detail, Draft, Format, Job, Source, Spool};
use crate::context::Context;

/// Bytes after which a second thread is started. It is less than the engine reads at once, so that the thread which
/// compiles a pattern is the one that runs it, which is faster.
const PARALLEL_FROM: u64 = 192 << 10;

/// A fault that makes the original stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Panic,
    Read,
    /// There is no room for the copy that failing open would need later.
    Spill,
}

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Read => "read_error",
            Self::Spill => "spill_failed",
        }
    }
}

/// Why an output stands before the engine has planned it.
enum Early {
    Decided(Reason),
    Fault(Fault),
}

/// The draft, and whether the original, if it stands, was read and written whole.
pub fn read(
    context: &Context,
    job: &Job,
    source: &mut dyn Source,
    detail: Detail,
    out: &mut dyn Write,
) -> (Draft, io::Result<()>) {
    let mut intake = Intake { source, original: Spool::default(), ended: false, warnings: Vec::new(), class: None };
    // Nothing is written inside, so after a panic the original is still whole.
    let planned = catch_unwind(AssertUnwindSafe(|| intake.plan(context, job, detail)));
    let (mut draft, copied) = match planned.unwrap_or(Err(Early::Fault(Fault::Panic))) {
        Ok(draft) if draft.text.is_some() => (draft, Ok(())),
        Ok(draft) => (draft, intake.pass_through(out, &mut |_| {})),
        Err(early) => {
            let mut meter = Meter::default();
            let copied = intake.pass_through(out, &mut |chunk| meter.push(chunk));
            let (reason, fault) = match early {
                Early::Decided(reason) => (reason, None),
                Early::Fault(fault) => (Reason::Limit(fault.name()), Some(fault)),
            };
            (Draft::unchanged(context, job, Plan::unchanged(meter.size(), reason), fault), copied)
        }
    };
    if let Some(class) = intake.class {
        draft.plan.class = class;
    }
    draft.warnings.splice(..0, file_warning(context).into_iter().chain(intake.warnings));
    (draft, copied)
}

struct Intake<'s> {
    source: &'s mut dyn Source,
    original: Spool,
    /// A terminal or a batch would give more after its end, so the end is remembered.
    ended: bool,
    warnings: Vec<String>,
    /// The class of the command, if the output stands unread.
    class: Option<String>,
}

impl Intake<'_> {
    fn plan(&mut self, context: &Context, job: &Job, detail: Detail) -> Result<Draft, Early> {
        if job.request.mode == Mode::Off {
            self.class = (detail == Detail::Reasons).then(|| {
                let catalog = crate::library::load(context).catalog;
                Reducer::new(&catalog, &job.request).finish(None).plan(&Frame::default()).class
            });
            return Err(Early::Decided(Reason::Disabled));
        }
        if let Some(exact) = excluded(context, &job.request) {
            return Err(Early::Decided(Reason::Exact(exact)));
        }
        let mut meter = Meter::default();
        while !self.ended && fits(context, job, meter.size()) {
            self.take(&mut |chunk| meter.push(chunk))?;
        }
        if self.ended && detail == Detail::Result {
            return Err(Early::Decided(Reason::BelowThreshold));
        }

        let library = crate::library::load(context);
        self.warnings.clone_from(&library.warnings);
        let mut layout = Layout::new(context, job);
        let mut reducer = Reducer::new(&library.catalog, &layout.request);
        let mut transcoder = Transcoder::default();
        let replayed = self.original.replay(|chunk| {
            transcoder.push(chunk, &mut |text| reducer.push(text));
            Ok(())
        });
        replayed.map_err(|_| Early::Fault(Fault::Spill))?;
        while !self.ended {
            if let Some(exact) = reducer.exact() {
                return Err(Early::Decided(Reason::Exact(exact.clone())));
            }
            if self.original.len() >= PARALLEL_FROM
                && let Some(taken) = reducer.push_in_parallel(|push| self.take_rest(&mut transcoder, push))
            {
                taken?;
            } else {
                self.take(&mut |chunk| transcoder.push(chunk, &mut |text| reducer.push(text)))?;
            }
        }
        transcoder.finish(&mut |text| reducer.push(text));

        layout.request.status = self.source.status().or(layout.request.status);
        layout.notes = self.source.notes().into_iter().chain(job.loss.clone()).collect();
        let analysis = reducer.finish(layout.request.status.clone());
        let keeping = Keeping {
            context,
            job,
            catalog: &library.catalog,
            layout: &layout,
            original: &self.original,
            capture_limit: self.source.capture_limit(),
            is_urgent: self.source.is_urgent(),
        };
        Ok(keeping.draft(analysis))
    }

    /// Moves one chunk from the source to the spool. On a fault the chunk stays in the source.
    fn take(&mut self, see: &mut dyn FnMut(&[u8])) -> Result<(), Early> {
        let chunk = match self.source.fill_buf() {
            Ok(chunk) => chunk,
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            Err(_) => return Err(Early::Fault(Fault::Read)),
        };
        self.ended = chunk.is_empty();
        // Before the chunk moves, so that after a panic it is in the source and not also in the spool.
        see(chunk);
        self.original.push(chunk).map_err(|_| Early::Fault(Fault::Spill))?;
        let length = chunk.len();
        self.source.consume(length);
        Ok(())
    }

    fn take_rest(&mut self, transcoder: &mut Transcoder, mut push: &mut dyn FnMut(&[u8])) -> Result<(), Early> {
        while !self.ended {
            self.take(&mut |chunk| transcoder.push(chunk, &mut push))?;
        }
        Ok(())
    }

    fn pass_through(&mut self, out: &mut dyn Write, see: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.source.before_passing_through();
        let mut write = |chunk: &[u8]| {
            see(chunk);
            out.write_all(chunk).and_then(|()| out.flush())
        };
        std::mem::take(&mut self.original).replay(&mut write)?;
        while !self.ended {
            let chunk = match self.source.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                chunk => chunk?,
            };
            self.ended = chunk.is_empty();
            write(chunk)?;
            let length = chunk.len();
            self.source.consume(length);
        }
        Ok(())
    }
}

/// Whether an output of this size stands, whatever it holds.
pub fn fits(context: &Context, job: &Job, size: Size) -> bool {
    job.request.limits.admits(size)
        || (job.format == Format::Report && Some(size.chars) <= context.number(&REPORT_MIN_SIZE))
}

/// The protection that the user's settings give the request's tool.
pub fn excluded(context: &Context, request: &Request) -> Option<Exact> {
    let tool = request.tool.as_ref()?;
    is_excluded(context, tool).then(|| Exact {
        class: "generic".into(),
        reason: "protected_tool".into(),
        rule: None,
        detail: format!("the setting {} names {tool}", EXCLUDED_TOOLS.key),
    })
}
