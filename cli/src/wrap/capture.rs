//! A running command's output as a source for the pipeline, whole or in timed batches.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::time::{Duration, Instant};

use squelch_engine::{Brand, Status};

use super::progress::Progress;
use super::{Child, Ending, Event, Options, Pace};
use crate::call::Part;
use crate::pipeline::Source;
use crate::settings::Settings;

/// A batch that is due waits this long for the end of its last line, so that a prompt still gets out.
const LINE_PATIENCE: Duration = Duration::from_millis(200);
/// How long a command has for its last words after a signal, before the output so far is printed. Hosts allow about a
/// second before they stop listening.
const LAST_WORDS: Duration = Duration::from_millis(400);
/// A watcher is shown this much of a batch without waiting for its end: a server's address, or a build's first steps.
const PREVIEW_BYTES: usize = 1500;
/// Output waits this long for a preview, so that a quick command has none.
const PREVIEW_DELAY: Duration = Duration::from_millis(200);
/// More than a pipe can hold. Each read then empties it, and so never splits a recording's mark, which is one write.
const READ_BYTES: usize = 2 << 20;

pub struct Capture<'r> {
    brand: Brand,
    child: Child<'r>,
    buffer: Vec<u8>,
    unread: Range<usize>,
    ending: Option<Ending>,
    progress: Option<Progress>,
    pace: Pace,
    budget: u64,
    limit: Option<u64>,
    /// Set once a batch has said that a signal came.
    is_interruption_told: bool,
    batch: Batch,
}

#[derive(Default)]
struct Batch {
    /// Set by its first byte, so that a quiet server costs no wake-ups.
    due: Option<Instant>,
    /// Bytes that belong to it whatever the time, since they were read for its preview.
    previewed: u64,
    /// Lines in earlier batches.
    lines_before: u64,
    lines: u64,
    bytes: u64,
    is_mid_line: bool,
    is_passing_through: bool,
    is_over: bool,
}

impl<'r> Capture<'r> {
    pub fn new(settings: &Settings, child: Child<'r>, options: &Options) -> Self {
        Self {
            brand: settings.context.brand,
            child,
            buffer: vec![0; PREVIEW_BYTES + READ_BYTES],
            unread: 0..0,
            ending: None,
            progress: Progress::new(&settings.context),
            pace: options.pace,
            budget: settings.limits.max_chars as u64,
            limit: options.capture_limit,
            is_interruption_told: false,
            batch: Batch::default(),
        }
    }

    pub fn next_batch(&mut self) {
        self.is_interruption_told = self.child.interruption().is_some();
        self.batch = Batch { lines_before: self.batch.lines_before + self.batch.lines, ..Batch::default() };
    }

    pub fn is_recorded(&self) -> bool {
        self.child.is_recorded()
    }

    /// Those of all the output so far, which may reach beyond this batch.
    pub fn parts(&self) -> Vec<Part> {
        self.child.parts(self.ending.as_ref().map(|ending| &ending.status))
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some() && self.unread.is_empty()
    }

    /// Shows the start of a batch for as long as it stays short. It remains unread, so the batch is judged whole.
    pub fn preview(&mut self, mut show: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        let (mut shown, mut due) = (0, None);
        while self.unread.end <= PREVIEW_BYTES && self.ending.is_none() {
            if due.is_some_and(|due| Instant::now() >= due) {
                show(&self.buffer[shown..self.unread.end])?;
                (shown, due) = (self.unread.end, None);
            } else if shown < self.unread.end {
                due.get_or_insert_with(|| Instant::now() + PREVIEW_DELAY);
            }
            self.read_more(due)?;
        }
        self.batch.previewed = if self.ending.is_some() { self.unread.end } else { shown } as u64;
        Ok(())
    }

    /// Waits for the command.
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
        by_signal
            .map(|status| status.marker(self.brand))
            .into_iter()
            .chain(self.signal_marker())
            .chain(self.loss_marker())
            .collect()
    }

    /// Names the signal where the marker of the status does not.
    fn signal_marker(&self) -> Option<String> {
        let fatal = if let Some(Status::Signal { name, .. }) = self.status() { Some(name) } else { None };
        let sent = self.child.interruption().map(|(name, _)| name).filter(|_| !self.is_interruption_told);
        match (sent.filter(|sent| Some(sent) != fatal.as_ref()), fatal, self.brand) {
            (Some(sent), _, brand) => Some(format!("[{}: interrupted by {sent}]", brand.name())),
            (None, Some(fatal), Brand::Noisegate) => Some(format!("[noisegate: ended by {fatal}]")),
            _ => None,
        }
    }

    fn loss_marker(&self) -> Option<String> {
        let ending = self.ending.as_ref().filter(|ending| ending.is_output_open);
        ending.map(|_| {
            format!("[{}: the command left a process running; its later output is not shown]", self.brand.name())
        })
    }

    fn erase_progress(&mut self) {
        self.progress.iter_mut().for_each(Progress::erase);
    }

    fn batch_deadline(&self) -> Option<Instant> {
        let batch = &self.batch;
        let timed = batch.due.map(|due| if batch.is_mid_line { due + LINE_PATIENCE } else { due });
        let signal = self.child.interruption().filter(|_| !self.is_interruption_told).map(|(_, at)| at + LAST_WORDS);
        // Exact output that already flows needs no end, and a new batch might not know it for exact.
        let is_free = batch.is_passing_through && !matches!(self.pace, Pace::Every(_));
        timed.into_iter().chain(signal).min().filter(|_| !is_free && batch.bytes >= batch.previewed)
    }

    fn wait_for_output(&mut self) -> io::Result<()> {
        let is_held = !self.batch.is_passing_through;
        let lull = self.pace.lull(self.batch.bytes > self.budget).filter(|_| is_held).map(|lull| Instant::now() + lull);
        let redraw = self.progress.as_mut().filter(|_| is_held).and_then(Progress::refresh);
        self.unread = 0..0;
        self.read_more([redraw, lull, self.batch_deadline()].into_iter().flatten().min())?;
        self.batch.is_over = self.unread.is_empty() && lull.is_some_and(|lull| Instant::now() >= lull);
        Ok(())
    }

    fn read_more(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        let room = &mut self.buffer[self.unread.end..];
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

impl BufRead for Capture<'_> {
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
        let end = memchr::memrchr(b'\n', unread).filter(|_| self.pace != Pace::AtEnd);
        Ok(end.map_or(unread, |end| &unread[..=end]))
    }

    fn consume(&mut self, length: usize) {
        let taken = &self.buffer[self.unread.start..][..length];
        self.unread.start += length;
        self.batch.bytes += length as u64;
        if let Some(&last) = taken.last() {
            let period = self.pace.period(self.batch.lines_before == 0);
            self.batch.due = self.batch.due.or(period.map(|period| Instant::now() + period));
            self.batch.lines += memchr::memchr_iter(b'\n', taken).count() as u64;
            self.batch.is_mid_line = last != b'\n';
        }
    }
}

impl Read for Capture<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl Source for Capture<'_> {
    fn status(&self) -> Option<Status> {
        self.ending.as_ref().filter(|_| self.has_ended()).map(|ending| ending.status.clone())
    }

    fn notes(&self) -> Vec<String> {
        let before = self.batch.lines_before;
        let place = (before > 0)
            .then(|| format!("[{}: line 1 of this batch is line {} of the output]", self.brand.name(), before + 1));
        [place, self.truncation_marker(), self.signal_marker(), self.loss_marker()].into_iter().flatten().collect()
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
