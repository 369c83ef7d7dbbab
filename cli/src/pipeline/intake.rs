//! Reads an output through the engine, and hands it back whole if it stands.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use squelch_engine::plan::Fault;
use squelch_engine::{Analysis, Frame, Note, Plan, Reason, Status};

use super::draft::Draft;
use super::folding::{self, Passed, Repeats};
use super::job::{Job, PARALLEL_FROM};
use super::output::Output;
use super::overflow::Overflow;
use super::parts::Spans;
use crate::call::compaction::Compaction;
use crate::system::spool::{CHUNK, Spool};
use crate::system::text::{self, Meter};

/// An output, and what is known of it only once it has ended.
pub trait Source: BufRead {
    /// How the command ended, if the call could not say.
    fn status(&self) -> Option<Status> {
        None
    }

    /// Markers for the end of a compacted result.
    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// The most bytes of the output that may be stored.
    fn capture_limit(&self) -> Option<u64> {
        None
    }

    /// Whether this process may be killed at any moment.
    fn is_urgent(&self) -> bool {
        false
    }

    /// Whether the copy that is kept for failing open and for storing must stay within a bound.
    fn is_bounded(&self) -> bool {
        false
    }

    /// What the same command printed before this, which a record holds too.
    fn earlier(&self) -> Option<&Spool> {
        None
    }

    /// Called before the original is written out.
    fn before_passing_through(&mut self) {}
}

impl<R: Read> Source for BufReader<R> {}

/// How much a caller needs to know about an output that already fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only that it stands, which takes no rule.
    Result,
    /// Also its class and the first reason that holds, for `--metadata`.
    Reasons,
}

/// The draft, and whether the original, if it stands, was read and written whole. If it does not stand, it comes back.
pub fn read(job: &Job, source: &mut dyn Source, detail: Detail, out: &mut dyn Write) -> (Draft, io::Result<Spool>) {
    let overflow = source.is_bounded().then(|| Overflow::new(job));
    let mut intake =
        Intake { job, source, original: Spool::default(), overflow: overflow.as_ref(), ended: false, stop: None };
    // Nothing is written inside, so after a panic the original is still whole.
    let planned = catch_unwind(AssertUnwindSafe(|| intake.plan(job, detail)));
    let mut passed = Passed::default();
    let (mut draft, copied) = match planned.unwrap_or(Err(Reason::Fault(Fault::Panic))) {
        Ok(draft) if draft.result.bytes.is_some() => {
            // Storing may yet fail, and then the original stands after all.
            passed.skip(intake.original.len());
            (draft, Ok(()))
        }
        Ok(draft) => (draft, intake.pass_through(out, &mut |chunk| passed.push(chunk))),
        Err(reason) => {
            let mut meter = Meter::default();
            let copied = intake.pass_through(out, &mut |chunk| {
                meter.push(chunk);
                passed.push(chunk);
            });
            let mut result = Compaction::of(vec![Plan::whole(meter.size(), reason)]);
            if detail == Detail::Reasons && result.reason() == Some(&Reason::Disabled) {
                result.segments[0].class = job.reducer().finish(None).plan(&Frame::default()).class;
            }
            (Draft::new(job, result), copied)
        }
    };
    draft.passed = passed;
    (draft, copied.map(|()| intake.original))
}

/// Whatever is read from it moves from the source to the spool, so that the original is never lost.
struct Intake<'s> {
    job: &'s Job<'s>,
    source: &'s mut dyn Source,
    original: Spool,
    overflow: Option<&'s Overflow>,
    /// A terminal or a batch would give more after its end, so the end is remembered.
    ended: bool,
    /// Why the last read failed, if not by the source's fault.
    stop: Option<Reason>,
}

impl Read for Intake<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ended || out.is_empty() {
            return Ok(0);
        }
        if let Some(overflow) = self.overflow.filter(|overflow| overflow.is_due()) {
            let standing = overflow.thin(self.job, &mut self.original);
            self.stop = standing.unwrap_or(Some(Reason::Fault(Fault::Spill)));
            if self.stop.is_some() {
                return Err(ErrorKind::StorageFull.into());
            }
        }
        let length = self.source.fill_buf()?.read(out)?;
        self.ended = length == 0;
        self.original.push(&out[..length]).inspect_err(|_| self.stop = Some(Reason::Fault(Fault::Spill)))?;
        self.source.consume(length);
        self.overflow.inspect(|overflow| overflow.measure(&self.original));
        Ok(length)
    }
}

impl Intake<'_> {
    fn plan(&mut self, job: &Job, detail: Detail) -> Result<Draft, Reason> {
        if let Some(reason) = job.refusal() {
            return Err(reason);
        }
        let (mut start, mut meter, mut buffer) = (Vec::new(), Meter::default(), [0; 16 << 10]);
        let may_fold = Repeats::are_sought(job);
        while !self.ended && (job.fits(meter.size()) || may_fold && start.len() <= folding::MAX_BYTES) {
            let length = text::read_chunk(self, &mut buffer).map_err(|_| self.fault())?;
            meter.push(&buffer[..length]);
            start.extend_from_slice(&buffer[..length]);
        }
        let has_pipe = job.call.parts.iter().any(|part| part.piped.is_some());
        let repeats = (self.ended && may_fold).then(|| Repeats::find(job, &start)).flatten();
        if self.ended && job.fits(meter.size()) && detail == Detail::Result && !has_pipe && repeats.is_none() {
            return Err(Reason::Fits);
        }

        let (spans, analyses) = if job.call.parts.is_empty() && repeats.is_some() {
            (None, vec![job.analyse(&start[..]).map_err(|_| self.fault())?])
        } else if job.call.parts.is_empty() {
            (None, vec![self.analyse_as_it_comes(job, &start)?])
        } else {
            io::copy(self, &mut io::sink()).map_err(|_| self.fault())?;
            let spilled = |_| Reason::Fault(Fault::Spill);
            match Spans::find(job, &self.original).map_err(spilled)? {
                Some(spans) => {
                    let analyses = spans.analyse(job, self.original.reader()).map_err(spilled)?;
                    (Some(spans), analyses)
                }
                None => (None, vec![job.analyse(text::decoded(self.original.reader())).map_err(spilled)?]),
            }
        };
        let output = Output {
            job: &Job { status: self.status(job), ..job.clone() },
            original: &self.original,
            earlier: self.source.earlier(),
            spans: spans.as_ref(),
            notes: self.source.notes().into_iter().chain(job.call.loss.clone().map(Note::Lost)).collect(),
            repeats,
            capture_limit: self.source.capture_limit(),
            is_urgent: self.source.is_urgent(),
        };
        output.draft(analyses).map_err(|_| Reason::Fault(Fault::Spill))
    }

    /// Stops as soon as the output is known to stay exact, so that the rest can stream through.
    fn analyse_as_it_comes<'a>(&mut self, job: &Job<'a>, start: &[u8]) -> Result<Analysis<'a>, Reason> {
        let (mut reducer, overflow) = (job.reducer(), self.overflow);
        let mut output = text::decoded(start.chain(&mut *self));
        let (mut buffer, mut taken) = (vec![0; CHUNK], 0);
        let read = loop {
            if let Some(exact) = reducer.exact() {
                return Err(Reason::Exact(exact.clone()));
            }
            // It stops when the copy is to be thinned, and says whether the output has ended.
            let feed = |push: &mut dyn FnMut(&[u8])| loop {
                let length = text::read_chunk(&mut output, &mut buffer)?;
                push(&buffer[..length]);
                if length == 0 || overflow.is_some_and(Overflow::is_due) {
                    return io::Result::Ok(length == 0);
                }
            };
            match (taken >= PARALLEL_FROM).then(|| reducer.push_in_parallel(feed)).flatten() {
                Some(Ok(false)) => overflow.iter().for_each(|overflow| overflow.offer(reducer.held_lines())),
                Some(last) => break last.map(drop),
                None => match text::read_chunk(&mut output, &mut buffer) {
                    Ok(length @ 1..) => {
                        reducer.push(&buffer[..length]);
                        taken += length;
                    }
                    last => break last.map(drop),
                },
            }
        };
        drop(output);
        read.map_err(|_| self.fault())?;
        Ok(reducer.finish(self.status(job)))
    }

    fn status(&self, job: &Job) -> Option<Status> {
        self.source.status().or_else(|| job.status.clone())
    }

    fn fault(&mut self) -> Reason {
        self.stop.take().unwrap_or(Reason::Fault(Fault::Read))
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
