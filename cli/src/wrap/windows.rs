//! A command on Windows, where a pipe cannot be polled and the console itself passes Ctrl-C on.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use squelch_engine::Status;

use super::{Ending, Event, Program};
use crate::system::spool::CHUNK;

/// How long the pipe may be quiet before the command is asked whether it has exited.
const QUIET: Duration = Duration::from_millis(100);
/// How long output may go on after the command has exited, however steadily it flows.
const LATE_TIME: Duration = Duration::from_secs(10);

pub struct Child {
    process: std::process::Child,
    chunks: Receiver<Vec<u8>>,
    exit: Option<(Status, Instant)>,
    /// The silence after the command's exit at which its output counts as ended.
    patience: Duration,
    is_output_open: bool,
}

impl Child {
    pub fn spawn(program: &Program, patience: Duration) -> io::Result<Self> {
        let (mut output, writer) = io::pipe()?;
        // `Command` alone finds only `.exe` files, and `npm` is a `.cmd`.
        let file = which::which(&program.argv[0]).map_or_else(|_| program.argv[0].clone(), Into::into);
        let process = program.command(&[&file]).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, chunks) = mpsc::sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK];
            while output
                .read(&mut buffer)
                .is_ok_and(|length| length > 0 && sender.send(buffer[..length].to_vec()).is_ok())
            {}
        })?;
        Ok(Self { process, chunks, exit: None, patience, is_output_open: true })
    }

    pub fn read(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> io::Result<Event> {
        loop {
            if self.exit.is_none() {
                self.exit = self.process.try_wait()?.map(|exit| (status(exit), Instant::now()));
            }
            if self.exit.as_ref().is_some_and(|(_, at)| at.elapsed() > LATE_TIME) {
                return Ok(Event::End);
            }
            let received = self.chunks.recv_timeout(if self.exit.is_some() { self.patience } else { QUIET });
            self.is_output_open = received != Err(RecvTimeoutError::Disconnected);
            match received {
                Ok(chunk) => {
                    buffer[..chunk.len()].copy_from_slice(&chunk);
                    return Ok(Event::Output(chunk.len()));
                }
                Err(_) if self.exit.is_some() => return Ok(Event::End),
                Err(RecvTimeoutError::Disconnected) => self.exit = Some((status(self.process.wait()?), Instant::now())),
                Err(RecvTimeoutError::Timeout) if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                    return Ok(Event::Pause);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    pub fn interruption(&self) -> Option<(String, Instant)> {
        None
    }

    pub fn ending(&self) -> Ending {
        let status = self.exit.as_ref().map_or(Status::Failed, |(status, _)| status.clone());
        Ending { status, is_output_open: self.is_output_open }
    }

    /// Without an `ending`, the reader has gone: the command gets a closed pipe, as it would unwrapped.
    pub fn finish(mut self, ending: Option<Ending>) -> Status {
        drop(self.chunks);
        ending.map_or_else(|| self.process.wait().map_or(Status::Failed, status), |ending| ending.status)
    }
}

fn status(exit: std::process::ExitStatus) -> Status {
    exit.code().map_or(Status::Failed, Status::Exit)
}

pub fn terminal_width() -> Option<usize> {
    std::env::var("COLUMNS").ok()?.parse().ok()
}
