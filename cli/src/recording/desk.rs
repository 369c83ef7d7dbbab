//! Hands a line from a host's before-hook to the bash that will run it, by way of `BASH_ENV`.
//!
//! The host never sees another command than the model's, so its verdict and its display are its own.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sha2::{Digest, Sha256};
use squelch_engine::command;

use super::folder::{create_file, is_older, open_file};
use super::{Marks, Plan, Recording};
use crate::private_fs;

const STARTUP_FILE: &str = "squelch-startup.bash";
/// Holds the marked line until a shell takes it.
const ARMED: &str = "armed";
/// While any line waits, every shell starts a little later. One that the host has blocked would wait for ever.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// A private folder in which lines wait for their shells, and recordings for their hooks.
pub struct Desk(PathBuf);

impl Desk {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Has the next bash that runs this line record it, if `BASH_ENV` names the file that is returned.
    /// If the same line is under way already, neither is recorded, since their shells cannot be told apart.
    pub fn arm(&self, plan: &Plan, binary: &Path) -> io::Result<PathBuf> {
        let recording =
            Recording::create(&self.folder_of(&plan.line), plan).inspect_err(|_| self.disarm(&plan.line))?;
        let texts = recording.marked_line(plan, binary, Marks::InStream).zip(self.startup_script(binary));
        let (marked, script) = texts.ok_or(io::ErrorKind::InvalidFilename)?;
        let startup = self.0.join(STARTUP_FILE);
        if fs::read_to_string(&startup).ok().as_ref() != Some(&script) {
            private_fs::write(&startup, script.as_bytes())?;
        }
        // Half a line must never run.
        let unfinished = recording.folder().join("arming");
        create_file(&unfinished)?.write_all(marked.as_bytes())?;
        fs::rename(unfinished, recording.folder().join(ARMED))?;
        Ok(startup)
    }

    /// The caller reads it, and then calls `disarm`.
    pub fn recording(&self, line: &str) -> Option<Recording> {
        Recording::open(&self.folder_of(line)).filter(|recording| recording.line() == line)
    }

    /// Removes all that there is of a line, whether or not it ran.
    pub fn disarm(&self, line: &str) {
        fs::remove_dir_all(self.folder_of(line)).ok();
    }

    /// The script to run in place of a host's, if its line was armed. `shell` then prints into a relay.
    #[cfg(unix)]
    pub fn start(&self, script: &str, shell: &mut Command) -> Option<String> {
        if io::stdout().is_terminal() {
            return None;
        }
        let evaluated = || {
            let (line, word) = command::evaluated_line(script)?;
            let (recording, marked) = self.claim(&line)?;
            Some((recording, format!("{}{}{}", &script[..word.start], command::join(&[marked]), &script[word.end..])))
        };
        let Some((recording, script)) = self.claim(script).or_else(evaluated) else {
            self.drop_forgotten_lines();
            return None;
        };
        (script.len() < command::MAX_COMMAND_BYTES && recording.relay_from(shell).is_ok()).then_some(script)
    }

    fn claim(&self, line: &str) -> Option<(Recording, String)> {
        let recording = self.recording(line)?;
        let armed = recording.folder().join(ARMED);
        let marked = io::read_to_string(open_file(&armed)?).ok()?;
        fs::remove_file(armed).ok().map(|()| (recording, marked))
    }

    fn drop_forgotten_lines(&self) {
        for folder in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if folder.join(ARMED).metadata().is_ok_and(|armed| is_older(&armed, PATIENCE)) {
                fs::remove_dir_all(folder).ok();
            }
        }
    }

    fn folder_of(&self, line: &str) -> PathBuf {
        self.0.join(digest(line))
    }

    /// Only a plain `bash -c` starts anew, since no other option could be handed on.
    fn startup_script(&self, binary: &Path) -> Option<String> {
        let [desk, binary] = [&self.0, binary].map(|path| Some(command::join(&[path.to_str()?.into()])));
        let (desk, binary) = (desk?, binary?);
        Some(format!(
            r#"# Written by Squelch. It lets a line that a hook has announced be recorded while it runs.
unset BASH_ENV
for __squelch_armed in {desk}/*/{ARMED}; do :; done
if [ -e "$__squelch_armed" ] && [ "$-:$#" = hBc:0 ] && [ -x {binary} ] && ! shopt -q login_shell; then
  shopt -s execfail
  exec {binary} record run {desk} -- "$BASH" "$0" "$BASH_EXECUTION_STRING"
  shopt -u execfail
fi
unset __squelch_armed
"#
        ))
    }
}

/// A file name that stands for a text.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
