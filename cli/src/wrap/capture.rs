//! A running command's output as a source for the pipeline, whole or in timed batches.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::time::{Duration, Instant};

use squelch_engine::{Brand, Status};

use super::progress::Progress;
use super::{Child, Ending, Event, Options};
use crate::context::Context;
use crate::pipeline::Source;
use crate::spool::CHUNK;

/// A batch that is due waits this long for the end of its last line, so that a prompt still gets out.
const LINE_PATIENCE: Duration = Duration::from_millis(200);

pub struct Capture {
    brand: Brand,
    child: Child,
    buffer: Vec<u8>,
    unread: Range<usize>,
    ending: Option<Ending>,
    progress: Option<Progress>,
    interval: Option<Duration>,
    limit: Option<u64>,
    batch: Batch,
}

#[derive(Default)]
struct Batch {
    /// Set by its first byte, so that a quiet server costs no wake-ups.
    due: Option<Instant>,
    /// Lines in earlier batches. Counted only if batches were asked for.
    lines_before: u64,
    lines: u64,
    bytes: u64,
    is_mid_line: bool,
    is_passing_through: bool,
    is_over: bool,
}

impl Capture {
    pub fn new(context: &Context, child: Child, options: &Options) -> Self {
        Self {
            brand: context.brand,
            child,
            buffer: vec![0; CHUNK],
            unread: 0..0,
            ending: None,
            progress: Progress::new(context),
            interval: options.batch,
            limit: options.capture_limit,
            batch: Batch::default(),
        }
    }

    pub fn start_batch(&mut self) {
        self.batch = Batch { lines_before: self.batch.lines_before + self.batch.lines, ..Batch::default() };
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Waits for the command, and after an interruption for everything that it started.
    pub fn finish(mut self) -> Status {
        self.erase_progress();
        self.child.finish(self.ending)
    }

    pub fn is_truncated(&self) -> bool {
        self.limit.is_some_and(|limit| self.batch.bytes > limit)
    }

    pub fn truncation_marker(&self) -> Option<String> {
        self.is_truncated().then(|| format!("[{}: capture truncated]", self.brand.name()))
    }

    /// What a signal adds to output that is otherwise unchanged.
    pub fn ending_markers(&self) -> Vec<String> {
        let by_signal = self.status().filter(|status| matches!(status, Status::Signal { .. }));
        by_signal.map(|status| status.marker(self.brand)).into_iter().chain(self.signal_marker()).collect()
    }

    /// Names the signal where the marker of the status does not.
    fn signal_marker(&self) -> Option<String> {
        match (self.ending.as_ref()?, self.brand) {
            (Ending { interrupted_by: Some(name), .. }, brand) => {
                Some(format!("[{}: interrupted by {name}]", brand.name()))
            }
            (Ending { status: Status::Signal { name, .. }, .. }, Brand::Noisegate) => {
                Some(format!("[noisegate: ended by {name}]"))
            }
            _ => None,
        }
    }

    fn erase_progress(&mut self) {
        self.progress.iter_mut().for_each(Progress::erase);
    }

    fn batch_deadline(&self) -> Option<Instant> {
        self.batch.due.map(|due| if self.batch.is_mid_line { due + LINE_PATIENCE } else { due })
    }

    fn wait_for_output(&mut self) -> io::Result<()> {
        let progress = self.progress.as_mut().filter(|_| !self.batch.is_passing_through);
        let deadline = progress.and_then(Progress::refresh).into_iter().chain(self.batch_deadline()).min();
        match self.child.read(&mut self.buffer, deadline)? {
            Event::Output(length) => {
                self.unread = 0..length;
                self.progress.iter_mut().for_each(|progress| progress.see(&self.buffer[..length]));
            }
            Event::Timeout => {}
            Event::End => self.ending = Some(self.child.ending()),
        }
        Ok(())
    }
}

impl BufRead for Capture {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        loop {
            self.batch.is_over |=
                self.has_ended() || self.batch_deadline().is_some_and(|deadline| Instant::now() >= deadline);
            if self.batch.is_over {
                self.erase_progress();
                return Ok(&[]);
            }
            if !self.unread.is_empty() {
                break;
            }
            self.wait_for_output()?;
        }
        let unread = &self.buffer[self.unread.clone()];
        // In batches, whole lines go first, so that a batch can end between them and the rest.
        let end = self.interval.and_then(|_| memchr::memrchr(b'\n', unread));
        Ok(end.map_or(unread, |end| &unread[..=end]))
    }

    fn consume(&mut self, length: usize) {
        let taken = &self.buffer[self.unread.start..][..length];
        self.unread.start += length;
        self.batch.bytes += length as u64;
        if let (Some(interval), Some(&last)) = (self.interval, taken.last()) {
            self.batch.due.get_or_insert_with(|| Instant::now() + interval);
            self.batch.lines += memchr::memchr_iter(b'\n', taken).count() as u64;
            self.batch.is_mid_line = last != b'\n';
        }
    }
}

impl Read for Capture {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl Source for Capture {
    fn status(&self) -> Option<Status> {
        self.ending.as_ref().map(|ending| ending.status.clone())
    }

    fn notes(&self) -> Vec<String> {
        let before = self.batch.lines_before;
        let place = (before > 0)
            .then(|| format!("[{}: line 1 of this batch is line {} of the output]", self.brand.name(), before + 1));
        [place, self.truncation_marker(), self.signal_marker()].into_iter().flatten().collect()
    }

    fn capture_limit(&self) -> Option<u64> {
        self.limit
    }

    fn is_urgent(&self) -> bool {
        self.child.is_interrupted()
    }

    fn before_passing_through(&mut self) {
        self.batch.is_passing_through = true;
        self.erase_progress();
    }
}
