//! A command on Unix, as the process that reads its output sees it.
//!
//! The process that the caller started only supervises: the command is its child and shares its process group, so the
//! terminal, job control and `killpg` reach the command as they would unwrapped. The output is read by a copy in a
//! session of its own, which can still print what it has read after the whole group has been killed.

mod launch;
mod news;
mod signals;
mod supervisor;

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal};
use squelch_engine::Status;

use super::{Ending, Event, Program};
use crate::system::fork;
use news::News;

/// How long output may go on after the command has exited, however steadily it flows.
const LATE_TIME: Duration = Duration::from_secs(10);
/// What prints more than this after the command has exited is a flood, not a logger or a server.
const LATE_BYTES: usize = 8 << 20;
/// Takes the place of both waits once a signal has asked for an end, since whoever sent it will not wait long.
const HURRY: Duration = Duration::from_millis(100);

pub struct Child {
    /// `None` once every writer has closed it.
    output: Option<PipeReader>,
    /// `None` once the supervisor is gone.
    news: Option<PipeReader>,
    pid: Option<Pid>,
    /// Whether a signal to the caller's group is also meant for a group that the command has made.
    leads_group: bool,
    /// The first signal that asked for an end, and when it came.
    interruption: Option<(i32, Instant)>,
    exit: Option<(ExitStatus, Instant)>,
    /// The silence after the command's exit at which its output counts as ended.
    patience: Duration,
    last_read_at: Instant,
    late_bytes: usize,
    /// Once time is up, the bytes that were in the pipe by then and are still to be read.
    last_bytes: Option<usize>,
}

impl Child {
    /// Returns only in the reading process, or with an error. The supervisor exits with the command's status.
    pub fn spawn(program: &Program, patience: Duration) -> io::Result<Self> {
        Self::spawn_into(program, io::pipe()?, patience)
    }

    pub fn spawn_into(program: &Program, pipe: (PipeReader, PipeWriter), patience: Duration) -> io::Result<Self> {
        let leads_group = signals::leads_group();
        let (output, news) = supervisor::start(program, pipe)?;
        Ok(Self {
            output: Some(output),
            news: Some(news),
            pid: None,
            leads_group,
            interruption: None,
            exit: None,
            patience,
            last_read_at: Instant::now(),
            late_bytes: 0,
            last_bytes: None,
        })
    }

    pub fn read(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> io::Result<Event> {
        loop {
            let (now, time_up) = (Instant::now(), self.time_up());
            if self.last_bytes.is_some() || time_up.is_some_and(|time_up| now >= time_up) {
                return self.read_last_bytes(buffer);
            }
            let (is_due, was_interrupted) = (deadline.is_some_and(|due| now >= due), self.interruption.is_some());
            let has_output = self.wait(time_up.or(deadline))?;
            if let Some(output) = self.output.as_mut().filter(|_| has_output) {
                let length = output.read(buffer)?;
                if length > 0 {
                    self.last_read_at = Instant::now();
                    self.late_bytes += if self.exit.is_some() { length } else { 0 };
                    return Ok(Event::Output(length));
                }
                self.output = None;
            } else if self.exit.is_none() && (is_due || was_interrupted != self.interruption.is_some()) {
                return Ok(Event::Pause);
            }
        }
    }

    /// When to stop reading, once the command has exited.
    fn time_up(&self) -> Option<Instant> {
        let (exit, exited_at) = self.exit?;
        Some(if self.output.is_none() || self.late_bytes > LATE_BYTES {
            exited_at
        } else if self.interruption.is_some() || exit.signal().is_some() {
            exited_at + HURRY
        } else {
            (exited_at.max(self.last_read_at) + self.patience).min(exited_at + LATE_TIME)
        })
    }

    /// However slowly this process ran, everything that the command wrote is read; a flood behind it is not.
    fn read_last_bytes(&mut self, buffer: &mut [u8]) -> io::Result<Event> {
        let Some(output) = &mut self.output else { return Ok(Event::End) };
        let waiting = || rustix::io::ioctl_fionread(&*output).map_or(0, |bytes| bytes as usize);
        let left = self.last_bytes.get_or_insert_with(waiting);
        let wanted = buffer.len().min(*left);
        if wanted > 0 {
            let length = output.read(&mut buffer[..wanted])?;
            *left -= length;
            return Ok(Event::Output(length));
        }
        let [is_readable] = readable([Some(output.as_fd())], Some(Instant::now()))?;
        if is_readable && rustix::io::ioctl_fionread(&*output)? == 0 {
            self.output = None;
        }
        Ok(Event::End)
    }

    /// Waits for news or output, and says whether there is output.
    fn wait(&mut self, until: Option<Instant>) -> io::Result<bool> {
        let pipes = [&self.output, &self.news].map(|pipe| pipe.as_ref().map(AsFd::as_fd));
        let [has_output, has_news] = readable(pipes, until)?;
        if let Some(news) = self.news.as_mut().filter(|_| has_news) {
            let now = Instant::now();
            match News::receive(news) {
                Some(News::Started(pid)) => self.pid = Some(pid),
                Some(News::NotStarted) => fork::leave(),
                Some(News::Interrupted(signal)) => _ = self.interruption.get_or_insert((signal, now)),
                Some(News::Exited(exit)) => self.exit = Some((exit, now)),
                None => self.lose_supervisor(now),
            }
        }
        Ok(has_output)
    }

    /// Only `SIGKILL` ends the supervisor early, and it was meant for the command.
    fn lose_supervisor(&mut self, now: Instant) {
        self.news = None;
        if let (None, Some(pid)) = (self.exit, self.pid) {
            rustix::process::kill_process(pid, Signal::KILL).ok();
            if self.leads_group {
                rustix::process::kill_process_group(pid, Signal::KILL).ok();
            }
        }
        self.exit.get_or_insert((ExitStatus::from_raw(Signal::KILL.as_raw()), now));
    }

    /// The name of the first signal that asked the command to end, and when it came.
    pub fn interruption(&self) -> Option<(String, Instant)> {
        self.interruption.map(|(signal, at)| (signal_name(signal), at))
    }

    pub fn ending(&self) -> Ending {
        let status = match self.exit.map(|(exit, _)| (exit.signal(), exit.code())) {
            Some((Some(number), _)) => Status::Signal { number, name: signal_name(number) },
            Some((None, Some(code))) => Status::Exit(code),
            _ => Status::Failed,
        };
        Ending { status, is_output_open: self.output.is_some() }
    }

    /// Without an `ending`, the reader has gone: the command gets a closed pipe, as it would unwrapped.
    pub fn finish(mut self, ending: Option<Ending>) -> Status {
        if ending.is_none() {
            self.output = None;
            while self.exit.is_none() && self.wait(None).is_ok() {}
        }
        if let Some(output) = self.output.take().filter(|_| self.late_bytes <= LATE_BYTES) {
            // A server that the command left running would die of SIGPIPE at its next line. `cat` ends when it does.
            Command::new("cat").stdin(output).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").spawn().ok();
        }
        ending.unwrap_or_else(|| self.ending()).status
    }
}

/// Waits until a pipe can be read or has ended, a signal comes or the time is up, and says which can be read.
fn readable<const N: usize>(pipes: [Option<BorrowedFd>; N], until: Option<Instant>) -> io::Result<[bool; N]> {
    let mut watched: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let timeout = until.and_then(|until| until.saturating_duration_since(Instant::now()).try_into().ok());
    match poll(&mut watched, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut answers = watched.iter().map(|pipe| !pipe.revents().is_empty());
    Ok(pipes.map(|pipe| pipe.is_some() && answers.next() == Some(true)))
}

fn signal_name(number: i32) -> String {
    signal_hook::low_level::signal_name(number).map_or_else(|| format!("signal {number}"), String::from)
}

pub fn terminal_width() -> Option<usize> {
    Some(rustix::termios::tcgetwinsize(io::stderr()).ok()?.ws_col.into()).filter(|&columns| columns > 0)
}
