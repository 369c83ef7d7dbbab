//! What a command's shell and the hooks of its session leave for each other.
//!
//! It lies in Claude Code's temporary folder, the one place outside the project where its sandbox lets a command write.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::context::Context;
use crate::hosts::event::Event;
use crate::recording::{self, Finished, Recording, create_file, digest, open_file};
use crate::system::private_fs;

/// Claude Code moves a command to the background long before this, and nothing is kept for such a one.
pub const LIFETIME: Duration = Duration::from_secs(60 * 60);

const ANSWERED: &str = "answered";
const BACKGROUND: &str = "background";
const UNSTORED: &str = "unstored";
const UNSTORED_OUTPUT: &str = "unstored-output";

pub struct SessionFolder(PathBuf);

/// A command that has ended.
#[derive(Deserialize, Serialize)]
pub struct Ended {
    pub task: String,
    pub line: String,
    pub exit_code: Option<i32>,
    /// The keys of a hook's event that say where it ran and for whom.
    pub origin: Value,
}

/// Holds the folder of each session.
pub fn root(context: &Context) -> PathBuf {
    // Elsewhere Claude Code asks Node, which reads these in this order.
    let usual: &[&str] = if cfg!(target_vendor = "apple") { &[] } else { &["TMPDIR", "TMP", "TEMP"] };
    let temporary = ["CLAUDE_CODE_TMPDIR"].iter().chain(usual).find_map(|name| context.var(name));
    let user = format!("claude-{}", rustix::process::getuid().as_raw());
    PathBuf::from(temporary.unwrap_or("/tmp".into())).join(user).join("squelch")
}

impl SessionFolder {
    pub fn of(event: &Event) -> Option<Self> {
        let session = Some(event.text("session_id")).filter(|session| !session.is_empty())?;
        Some(Self(root(event.context()).join(digest(session))))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// It lies beside the folder, since a shell can create a file again and a folder may go in a pause.
    pub fn traps_file(&self) -> PathBuf {
        self.0.with_extension("traps")
    }

    /// Makes the folder, and removes what commands and sessions that are long over have left.
    pub fn open(&self) -> io::Result<()> {
        let open = |folder| recording::open_private_folder(folder, LIFETIME);
        [self.0.parent().unwrap_or(&self.0), &self.0].into_iter().try_for_each(open)
    }

    /// For one run of a command.
    pub fn task_folder(&self, task: &str) -> PathBuf {
        self.0.join(digest(task))
    }

    /// Where the recording is of this line.
    pub fn recording(&self, task: &str, line: &str) -> Option<Recording> {
        Recording::open(&self.task_folder(task)).filter(|recording| recording.line().trim() == line.trim())
    }

    /// For a shell that never got to finish its recording, as when a sourced file has set an exit trap of its own.
    pub fn remove_recordings_of(&self, line: &str) {
        let is_over = |folder: &PathBuf| {
            Recording::open(folder).is_some_and(|recording| recording.line().trim() == line.trim())
                && !folder.join(UNSTORED_OUTPUT).exists()
        };
        recording::folders_in(&self.0).filter(is_over).for_each(|folder| _ = fs::remove_dir_all(folder));
    }

    /// Tells the hook that follows that the result is final.
    pub fn leave_answered(&self, ended: &Ended) -> io::Result<()> {
        self.create(&format!("{}-{}", digest(ended.line.trim()), digest(&ended.task)), ANSWERED)
    }

    pub fn take_answered(&self, line: &str) -> bool {
        let start = digest(line.trim());
        let is_answer = |name: &str| name.starts_with(&start) && name.ends_with(ANSWERED);
        let entries = recording::is_private_folder(&self.0).then(|| fs::read_dir(&self.0).ok()).flatten();
        let mut answers = entries.into_iter().flatten().flatten();
        answers.any(|entry| is_answer(&entry.file_name().to_string_lossy()) && fs::remove_file(entry.path()).is_ok())
    }

    /// Tells a command's shell that its output file is for the model to read and search, and so stays whole.
    pub fn leave_background(&self, task: &str) -> io::Result<()> {
        self.create(&digest(task), BACKGROUND)
    }

    pub fn is_background(&self, task: &str) -> bool {
        self.0.join(digest(task)).with_extension(BACKGROUND).exists()
    }

    /// Leaves an output that the sandbox kept from being stored. Its recording stays with it.
    pub fn leave_unstored(&self, ended: &Ended, mut output: impl Read) -> io::Result<()> {
        let folder = self.task_folder(&ended.task);
        self.open().and_then(|()| private_fs::create_dir(&folder))?;
        io::copy(&mut output, &mut create_file(&folder.join(UNSTORED_OUTPUT))?)?;
        create_file(&folder.join(UNSTORED))?.write_all(&serde_json::to_vec(ended)?)
    }

    pub fn take_unstored(&self) -> Vec<(Ended, File, Option<Finished>)> {
        let take = |folder: PathBuf| {
            let ended: Ended = serde_json::from_reader(io::BufReader::new(open_file(&folder.join(UNSTORED))?)).ok()?;
            let output = open_file(&folder.join(UNSTORED_OUTPUT))?;
            fs::remove_file(folder.join(UNSTORED)).ok()?;
            let recording = self.recording(&ended.task, &ended.line).map(Recording::finish);
            fs::remove_dir_all(folder).ok();
            Some((ended, output, recording))
        };
        recording::folders_in(&self.0).filter_map(take).collect()
    }

    fn create(&self, name: &str, extension: &str) -> io::Result<()> {
        self.open()?;
        create_file(&self.0.join(name).with_extension(extension)).map(drop)
    }
}
