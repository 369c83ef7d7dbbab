//! Hands a line from a host's before-hook to the shell that will run it, by way of a start-up file.
//!
//! The host never sees another command than the model's, so its verdict and its display are its own.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use squelch_engine::command::{self, ShellLine};

use super::files::{create_file, digest, open_private_folder};
use super::{Finished, Plan, Recording};
use crate::system::private_fs;

/// Below a data folder.
pub const FOLDER: &str = "recordings";
/// Zsh reads no other name.
const STARTUP_FILE: &str = ".zshenv";
/// Exists until a shell takes the line.
const WAITING: &str = "waiting";
/// While any line waits, every shell starts a little later. One that the host has blocked would wait for ever.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// The lines that a lasting process has announced, and whose recordings go when it does.
#[derive(Default)]
pub struct Announcements(Mutex<Vec<(Recording, Instant)>>);

impl Announcements {
    /// Has the next shell that runs this line record it, if it reads the start-up file that is returned.
    /// If the same line is under way already, neither is recorded, since their shells cannot be told apart.
    pub fn announce(&self, folder: &Path, plan: Plan, binary: &Path) -> io::Result<PathBuf> {
        self.recordings().retain(|(recording, since)| {
            let has_waited_in_vain = since.elapsed() > PATIENCE && recording.folder().join(WAITING).exists();
            recording.folder().exists() && !has_waited_in_vain
        });
        open_private_folder(folder, Duration::ZERO)?;
        let own = folder.join(digest(&plan.line));
        let recording = Recording::create(&own, plan).inspect_err(|_| _ = fs::remove_dir_all(&own))?;
        let (startup, text) = (folder.join(STARTUP_FILE), startup_text(folder, binary)?);
        if fs::read_to_string(&startup).ok().as_ref() != Some(&text) {
            private_fs::write(&startup, text.as_bytes())?;
        }
        create_file(&own.join(WAITING))?;
        self.recordings().push((recording, Instant::now()));
        Ok(startup)
    }

    /// Removes all that there is of a line, whether or not it ran.
    pub fn finish(&self, folder: &Path, line: &str) -> Option<Finished> {
        let own = folder.join(digest(line));
        let found = self.recordings().extract_if(.., |(recording, _)| recording.folder() == own).last();
        found.map(|(recording, _)| recording.finish())
    }

    fn recordings(&self) -> MutexGuard<'_, Vec<(Recording, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(unix)]
fn startup_text(folder: &Path, binary: &Path) -> io::Result<String> {
    let word = |path: &Path| path.to_str().map(|it| command::join(&[it.into()])).ok_or(io::ErrorKind::InvalidFilename);
    let values = [("FOLDER", word(folder)?), ("BINARY", word(binary)?), ("WAITING", WAITING.into())];
    Ok(super::fill(include_str!("startup.sh"), &values))
}

#[cfg(not(unix))]
fn startup_text(_: &Path, _: &Path) -> io::Result<String> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The script to run in place of a host's, if its line was announced. `shell` then prints into a relay.
#[cfg(unix)]
pub fn start_announced(folder: &Path, script: &str, shell: &mut Command) -> Option<String> {
    if io::stdout().is_terminal() {
        return None;
    }
    let claim = |line: &str| {
        let recording = Recording::open(&folder.join(digest(line))).filter(|recording| recording.line() == line)?;
        fs::remove_file(recording.folder().join(WAITING)).ok().map(|()| recording)
    };
    let recording = claim(script).or_else(|| claim(&ShellLine::from(script).evaluated_line()?.0))?;
    let (output, shell_end) = io::pipe().ok()?;
    let (script, variable) = recording.marked(script, &std::env::current_exe().ok()?, &shell_end)?.for_new_shell()?;
    let shell_end = super::relay::start(&recording, output, shell_end).ok()?;
    shell.stderr(shell_end.try_clone().ok()?).stdout(shell_end).envs(variable);
    Some(script)
}
