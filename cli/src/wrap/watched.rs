//! For a host that shows a model the output so far, while the command runs. Each look gets all that came before it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use squelch_engine::Status;

use super::capture::Capture;
use super::outlet::Outlet;
use super::{Child, Options, Program};
use crate::call::settings::Settings;
use crate::call::{Delivery, Part, ToolCall};
use crate::pipeline::{self, Detail, Source};
use crate::recording::{Marks, Recording};
use crate::system::spool::{CHUNK, Spool};

/// The host would itself have stopped reading about this long after the command's exit.
const LATE_PATIENCE: Duration = Duration::from_millis(100);
/// How long output gathers when a look may come at any moment, and how often the watcher is asked while any is held.
const MOMENT: Duration = Duration::from_millis(100);
/// More than this is passed on without waiting for a look, and makes the numbering start anew.
const MAX_HELD_BYTES: u64 = 64 << 20;

pub trait Watcher {
    /// The earliest time of the next look. `None` unless what is written now goes to the model and to nothing else.
    fn next_look(&mut self) -> Option<Instant>;
}

pub struct Watched<'a> {
    pub settings: &'a Settings,
    pub call: &'a ToolCall,
    pub delivery: &'a Delivery,
    pub watcher: &'a mut dyn Watcher,
    /// Called before a result is written in place of the output.
    pub on_change: &'a dyn Fn(),
    /// Set if the program is a shell that runs a marked line.
    pub recording: Option<(&'a Recording, Marks)>,
}

/// What has been passed on so far.
#[derive(Default)]
struct Earlier {
    text: Spool,
    /// The line ends in `text`.
    lines: u64,
    /// Also counts what is no longer in `text`.
    bytes: u64,
    /// The filtered jobs whose hidden lines have been dealt with.
    pipes: usize,
}

impl Watched<'_> {
    /// The command prints into `pipe`. Call it before any thread is started.
    pub fn run(mut self, program: &Program, pipe: (io::PipeReader, io::PipeWriter)) -> ExitCode {
        let child = Child::spawn_into(program, pipe, LATE_PATIENCE);
        super::conclude(self.settings, program, child, &Options::default(), |capture| self.pass_on(capture))
    }

    fn pass_on(&mut self, capture: &mut Capture) -> io::Result<()> {
        let (mut outlet, mut earlier) = (Outlet::new(io::stdout().lock(), None), Earlier::default());
        let (mut held, mut since, mut wake) = (Spool::default(), Instant::now(), None);
        while !capture.has_ended() {
            let read = capture.read_once(wake)?;
            let length = self.recording.as_mut().map_or(read.len(), |(_, marks)| marks.take_from(read));
            since = if held.is_empty() { Instant::now() } else { since };
            let unheld = held.push(&read[..length]).err().map(|_| read[..length].to_vec());
            let look = self.watcher.next_look();
            let due = look.map(|look| capture.last_words().map_or(look, |end| end.min(look)).max(since + MOMENT));
            let is_due = due.is_none_or(|due| due <= Instant::now()) || held.len() > MAX_HELD_BYTES;
            if capture.has_ended() || unheld.is_some() || (is_due && !held.is_empty()) {
                let text = std::mem::take(&mut held);
                match look {
                    Some(_) => self.deliver(&text, &mut earlier, capture, &mut outlet)?,
                    None => text.replay(|chunk| outlet.write_all(chunk))?,
                }
                earlier.add(&text);
                if let Some(unheld) = unheld {
                    outlet.write_all(&unheld)?;
                    earlier = Earlier {
                        bytes: earlier.bytes + unheld.len() as u64,
                        pipes: earlier.pipes,
                        ..Earlier::default()
                    };
                }
                outlet.flush()?;
            }
            wake = due.filter(|_| !held.is_empty()).map(|due| due.min(Instant::now() + MOMENT));
        }
        Ok(())
    }

    fn deliver(
        &self,
        text: &Spool,
        earlier: &mut Earlier,
        capture: &Capture,
        outlet: &mut Outlet<impl Write>,
    ) -> io::Result<()> {
        let is_short = text.len() <= self.settings.limits.max_chars as u64;
        if is_short && !capture.has_ended() {
            return text.replay(|chunk| outlet.write_all(chunk));
        }
        let recorded = self.recording.iter().map(|(recording, marks)| (recording.read(), marks.length()));
        let parts: Vec<Part> = recorded.flat_map(|(it, length)| it.parts(length, capture.status().as_ref())).collect();
        let result = if !is_short && self.continues_exact_text(text, earlier, &parts) {
            text.replay(|chunk| outlet.write_all(chunk)).map(|()| None)?
        } else {
            let call = ToolCall {
                // Only a whole run can be compared with another.
                conversation: self.call.conversation.clone().filter(|_| earlier.bytes == 0 && capture.has_ended()),
                parts: earlier.parts_after(parts, text.len()),
                lines_before: earlier.lines,
                ..self.call.clone()
            };
            let mut held = Held { text: BufReader::with_capacity(CHUNK, text.reader()), earlier, capture };
            pipeline::relay(self.settings, &call, self.delivery, &mut held, Detail::Result, outlet)?.bytes
        };
        let markers = || capture.ending_markers().into();
        Some(result.inspect(|_| (self.on_change)()).unwrap_or_else(markers))
            .filter(|it| !it.is_empty())
            .map_or(Ok(()), |it| outlet.write_result(&it))
    }

    /// The rest of a diff or a document cannot be known for one by itself.
    fn continues_exact_text(&self, text: &Spool, earlier: &Earlier, parts: &[Part]) -> bool {
        let index = parts.partition_point(|part| part.end <= earlier.bytes);
        let start = index.checked_sub(1).map_or(0, |before| parts[before].end);
        let (command, end) = parts.get(index).map_or((&self.call.command, u64::MAX), |part| (&part.command, part.end));
        let mut begun = earlier.text.reader();
        let skipped = earlier.text.len().saturating_sub(earlier.bytes - start);
        start < earlier.bytes
            && io::copy(&mut begun.by_ref().take(skipped), &mut io::sink()).is_ok()
            && pipeline::is_exact(self.settings, command, begun.chain(text.reader().take(end - earlier.bytes)))
    }
}

impl Earlier {
    fn add(&mut self, text: &Spool) {
        self.bytes += text.len();
        let is_kept = self.text.len() + text.len() <= MAX_HELD_BYTES;
        let keep = |chunk: &[u8]| {
            self.lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
            self.text.push(chunk)
        };
        if !is_kept || text.replay(keep).is_err() {
            (self.text, self.lines) = (Spool::default(), 0);
        }
    }

    /// Of all the parts so far, those that lie in the next `length` bytes.
    fn parts_after(&mut self, parts: Vec<Part>, length: u64) -> Vec<Part> {
        let (mut later, mut pipes): (Vec<Part>, _) = (Vec::new(), 0);
        for part in parts {
            let piped = part.piped.filter(|_| part.status.is_some()).inspect(|_| pipes += 1);
            let (piped, end) = (piped.filter(|_| pipes > self.pipes), part.end.saturating_sub(self.bytes).min(length));
            if piped.is_some() || end > later.last().map_or(0, |last| last.end) {
                later.push(Part { end, piped, ..part });
            }
        }
        self.pipes = pipes;
        later
    }
}

struct Held<'a, R> {
    text: R,
    earlier: &'a Earlier,
    capture: &'a Capture,
}

impl<R: BufRead> Read for Held<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.text.read(out)
    }
}

impl<R: BufRead> BufRead for Held<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.text.consume(length);
    }
}

impl<R: BufRead> Source for Held<'_, R> {
    fn status(&self) -> Option<Status> {
        self.capture.status()
    }

    fn notes(&self) -> Vec<squelch_engine::Note> {
        self.capture.notes()
    }

    fn is_urgent(&self) -> bool {
        self.capture.is_urgent()
    }

    fn earlier(&self) -> Option<&Spool> {
        Some(&self.earlier.text).filter(|text| !text.is_empty())
    }
}
