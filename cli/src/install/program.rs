//! Runs another program under a deadline.

use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::config::context::Context;
use crate::system::deadline;

/// More than any command line.
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// A host that is written in JavaScript takes seconds to start on a busy machine.
const VERSION_PATIENCE: Duration = Duration::from_secs(30);

pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
}

/// Fails with `TimedOut` past the deadline. The program sees the event's variables and folder.
pub fn run(context: &Context, command: &mut Command, patience: Duration) -> io::Result<Finished> {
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
    let mut child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(Stdio::null()).spawn()?;
    let status = wait(&mut child, patience)?;
    let mut stdout = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut stdout)?;
    Ok(Finished { code: status.code(), stdout })
}

pub fn version(context: &Context, name: &str) -> Option<String> {
    let finished = run(context, Command::new(which::which(name).ok()?).arg("--version"), VERSION_PATIENCE).ok()?;
    version_in(&String::from_utf8_lossy(&finished.stdout)).filter(|_| finished.code == Some(0))
}

pub fn version_in(text: &str) -> Option<String> {
    Some(regex::Regex::new(r"[0-9]+(\.[0-9]+)+").ok()?.find(text)?.as_str().into())
}

/// Ends a child that takes too long, and then fails with `TimedOut`.
pub fn wait(child: &mut Child, patience: Duration) -> io::Result<ExitStatus> {
    deadline::poll(patience, || child.try_wait().transpose()).unwrap_or_else(|| {
        child.kill()?;
        child.wait()?;
        Err(io::ErrorKind::TimedOut.into())
    })
}
