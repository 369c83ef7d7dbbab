//! Runs another program on the hook's behalf, under a deadline.

use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::context::Context;

/// More than any command line.
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(1);

pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
}

/// Fails with `TimedOut` past the deadline. The program sees the event's variables and folder.
pub fn run(context: &Context, command: &mut Command, deadline: Duration) -> io::Result<Finished> {
    for (name, value) in &context.vars {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(folder) = context.cwd.as_ref().filter(|folder| folder.is_dir()) {
        command.current_dir(folder);
    }
    // An unlinked file in place of a pipe: nothing can block on it, not even through a grandchild.
    let mut file = tempfile::tempfile()?;
    let started = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(Stdio::null()).spawn()?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() >= deadline {
            child.kill()?;
            child.wait()?;
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(POLL);
    };
    let mut stdout = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut stdout)?;
    Ok(Finished { code: status.code(), stdout })
}
