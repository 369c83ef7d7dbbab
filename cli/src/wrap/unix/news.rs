//! What the supervisor tells the process that reads the output.

use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Pid;

#[derive(Clone, Copy)]
pub enum News {
    Started(Pid),
    NotStarted,
    Interrupted(i32),
    Exited(ExitStatus),
}

impl News {
    /// A reader that has gone needs no news.
    pub fn send(self, pipe: &mut PipeWriter) {
        let (kind, value) = match self {
            Self::Started(pid) => (0, pid.as_raw_pid()),
            Self::NotStarted => (1, 0),
            Self::Interrupted(signal) => (2, signal),
            Self::Exited(exit) => (3, exit.into_raw()),
        };
        let [a, b, c, d] = value.to_ne_bytes();
        pipe.write_all(&[kind, a, b, c, d]).ok();
    }

    /// `None` once the supervisor is gone.
    pub fn receive(pipe: &mut PipeReader) -> Option<Self> {
        let mut message = [0; 5];
        pipe.read_exact(&mut message).ok()?;
        let [kind, value @ ..] = message;
        let value = i32::from_ne_bytes(value);
        Some(match kind {
            0 => Self::Started(Pid::from_raw(value)?),
            1 => Self::NotStarted,
            2 => Self::Interrupted(value),
            _ => Self::Exited(ExitStatus::from_raw(value)),
        })
    }
}
