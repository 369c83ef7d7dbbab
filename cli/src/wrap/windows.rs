//! A command on Windows, where a pipe cannot be polled and the console itself passes Ctrl-C on.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use squelch_engine::Status;

use super::{Ending, Event};
use crate::spool::CHUNK;

/// How long the pipe may be quiet before the command is asked whether it has exited.
const QUIET: Duration = Duration::from_millis(100);
/// How long output is read after the command has exited, if what it left running never falls quiet.
const LINGER: Duration = Duration::from_secs(2);

pub struct Child {
    process: std::process::Child,
    chunks: Receiver<Vec<u8>>,
    exit: Option<(Status, Instant)>,
}

impl Child {
    pub fn spawn(argv: &[OsString]) -> io::Result<Self> {
        let (mut output, writer) = io::pipe()?;
        // `Command` alone finds only `.exe` files, and `npm` is a `.cmd`.
        let program = which::which(&argv[0]).map_or_else(|_| argv[0].clone(), Into::into);
        let process = Command::new(program).args(&argv[1..]).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, chunks) = mpsc::sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK];
            while output
                .read(&mut buffer)
                .is_ok_and(|length| length > 0 && sender.send(buffer[..length].to_vec()).is_ok())
            {}
        })?;
        Ok(Self { process, chunks, exit: None })
    }

    pub fn read(&mut self, buffer: &mut [u8], deadline: Option<Instant>) -> io::Result<Event> {
        loop {
            if self.exit.is_none() {
                self.exit = self.process.try_wait()?.map(|exit| (status(exit), Instant::now()));
            }
            if self.exit.as_ref().is_some_and(|(_, at)| at.elapsed() > LINGER) {
                return Ok(Event::End);
            }
            match self.chunks.recv_timeout(QUIET) {
                Ok(chunk) => {
                    buffer[..chunk.len()].copy_from_slice(&chunk);
                    return Ok(Event::Output(chunk.len()));
                }
                Err(_) if self.exit.is_some() => return Ok(Event::End),
                Err(RecvTimeoutError::Disconnected) => self.exit = Some((status(self.process.wait()?), Instant::now())),
                Err(RecvTimeoutError::Timeout) if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                    return Ok(Event::Timeout);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    pub fn is_interrupted(&self) -> bool {
        false
    }

    pub fn ending(&self) -> Ending {
        Ending { status: self.exit.as_ref().map_or(Status::Failed, |(status, _)| status.clone()), interrupted_by: None }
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
