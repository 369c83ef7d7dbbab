//! A running command's output as a source for the pipeline, whole or in timed batches.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::time::{Duration, Instant};

use squelch_engine::plan::Loss;
use squelch_engine::{Note, Piece, Spelling, Status};

use super::progress::Progress;
use super::{Child, Ending, Event, Options};
use crate::call::settings::Settings;
use crate::pipeline::Source;

/// A batch that is due waits this long for the end of its last line, so that a prompt still gets out.
const LINE_PATIENCE: Duration = Duration::from_millis(200);
/// How long a command has for its last words after a signal, before the output so far is printed. Hosts allow about a
/// second before they stop listening.
const LAST_WORDS: Duration = Duration::from_millis(400);
/// More than a pipe can hold. Each read then empties it, and so never splits a recording's mark, which is one write.
const READ_BYTES: usize = 2 << 20;

pub struct Capture {
    spelling: Spelling,
    child: Child,
    buffer: Vec<u8>,
    unread: Range<usize>,
    ending: Option<Ending>,
    progress: Option<Progress>,
    period: Option<Duration>,
    limit: Option<u64>,
    /// Set once a batch has said that a signal came.
    is_interruption_told: bool,
    batch: Batch,
}

#[derive(Default)]
struct Batch {
    /// Set by its first byte, so that a quiet server costs no wake-ups.
    due: Option<Instant>,
    /// Lines in earlier batches.
    lines_before: u64,
    lines: u64,
    bytes: u64,
    is_mid_line: bool,
    is_passing_through: bool,
    is_over: bool,
}

impl Capture {
    pub fn new(settings: &Settings, child: Child, options: &Options) -> Self {
        Self {
            spelling: settings.context.spelling,
            child,
            buffer: vec![0; READ_BYTES],
            unread: 0..0,
            ending: None,
            progress: Progress::new(&settings.context),
            period: options.batch,
            limit: options.capture_limit,
            is_interruption_told: false,
            batch: Batch::default(),
        }
    }

    pub fn next_batch(&mut self) {
        self.is_interruption_told = self.child.interruption().is_some();
        self.batch = Batch { lines_before: self.batch.lines_before + self.batch.lines, ..Batch::default() };
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some() && self.unread.is_empty()
    }

    /// For a reader that makes its own batches: what one wait brings, which may be nothing.
    #[cfg(unix)]
    pub fn read_once(&mut self, deadline: Option<Instant>) -> io::Result<&mut [u8]> {
        self.read_more(deadline)?;
        Ok(&mut self.buffer[std::mem::take(&mut self.unread)])
    }

    /// When to print the output so far, after a signal.
    pub fn last_words(&self) -> Option<Instant> {
        self.child.interruption().filter(|_| !self.is_interruption_told).map(|(_, at)| at + LAST_WORDS)
    }

    /// Waits for the command.
    pub fn finish(mut self) -> Status {
        self.erase_progress();
        self.child.finish(self.ending)
    }

    pub fn is_truncated(&self) -> bool {
        self.limit.is_some_and(|limit| self.batch.bytes > limit)
    }

    /// The lines that are added to output that is otherwise unchanged.
    pub fn ending_markers(&self) -> String {
        let by_signal = self.status().filter(|status| matches!(status, Status::Signal { .. })).map(Piece::Status);
        let markers =
            self.truncation().map(Piece::Note).into_iter().chain(by_signal).chain(self.ending().map(Piece::Note));
        markers.map(|marker| self.spelling.line(&marker) + "\n").collect()
    }

    fn truncation(&self) -> Option<Note> {
        self.is_truncated().then_some(Note::Lost(Loss::CaptureLimit))
    }

    /// What the marker of the status does not say of how the command ended.
    fn ending(&self) -> impl Iterator<Item = Note> {
        let status = self.status();
        let is_fatal = |sent: &String| matches!(&status, Some(Status::Signal { name, .. }) if name == sent);
        let sent = self
            .child
            .interruption()
            .map(|(name, _)| name)
            .filter(|name| !self.is_interruption_told && !is_fatal(name));
        let signal =
            sent.map(|signal| Note::Interrupted { signal }).or_else(|| self.spelling.signal_note(status.as_ref()?));
        let is_open = self.ending.as_ref().is_some_and(|ending| ending.is_output_open);
        signal.into_iter().chain(is_open.then_some(Note::Lost(Loss::LeftProcess)))
    }

    fn erase_progress(&mut self) {
        self.progress.iter_mut().for_each(Progress::erase);
    }

    fn batch_deadline(&self) -> Option<Instant> {
        let batch = &self.batch;
        let timed = batch.due.map(|due| if batch.is_mid_line { due + LINE_PATIENCE } else { due });
        // Exact output that already flows needs no end, and a new batch might not know it for exact.
        let is_free = batch.is_passing_through && self.period.is_none();
        timed.into_iter().chain(self.last_words()).min().filter(|_| !is_free)
    }

    fn wait_for_output(&mut self) -> io::Result<()> {
        let redraw = self.progress.as_mut().filter(|_| !self.batch.is_passing_through).and_then(Progress::refresh);
        self.read_more(redraw.into_iter().chain(self.batch_deadline()).min())
    }

    fn read_more(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        self.unread = 0..0;
        let room = &mut self.buffer[..];
        match self.child.read(room, deadline)? {
            Event::Output(length) => {
                self.unread.end += length;
                self.progress.iter_mut().for_each(|progress| progress.see(&room[..length]));
            }
            Event::Pause => {}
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
        let end = memchr::memrchr(b'\n', unread).filter(|_| self.period.is_some());
        Ok(end.map_or(unread, |end| &unread[..=end]))
    }

    fn consume(&mut self, length: usize) {
        let taken = &self.buffer[self.unread.start..][..length];
        self.unread.start += length;
        self.batch.bytes += length as u64;
        if let Some(&last) = taken.last() {
            self.batch.due = self.batch.due.or(self.period.map(|period| Instant::now() + period));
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
        self.ending.as_ref().filter(|_| self.has_ended()).map(|ending| ending.status.clone())
    }

    fn notes(&self) -> Vec<Note> {
        let place = (self.batch.lines_before > 0).then(|| Note::BatchStart { line: self.batch.lines_before + 1 });
        place.into_iter().chain(self.truncation()).chain(self.ending()).collect()
    }

    fn capture_limit(&self) -> Option<u64> {
        self.limit
    }

    fn is_urgent(&self) -> bool {
        self.child.interruption().is_some()
    }

    fn is_bounded(&self) -> bool {
        true
    }

    fn before_passing_through(&mut self) {
        self.batch.is_passing_through = true;
        self.erase_progress();
    }
}
