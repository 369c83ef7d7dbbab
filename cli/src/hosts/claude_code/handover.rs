//! What a command's shell and the hooks of its session leave for each other.
//!
//! It lies in Claude Code's temporary folder, the one place outside the project where its sandbox lets a command write.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hosts::event::Event;
use crate::recording::{self, Recording, create_file, digest, open_file};

const ANSWERED: &str = "answered";
const BACKGROUND: &str = "background";
const UNSTORED: &str = "unstored";
const UNSTORED_OUTPUT: &str = "output";

pub struct Handover(PathBuf);

/// A command that has ended.
#[derive(Deserialize, Serialize)]
pub struct Ended {
    pub task: String,
    pub line: String,
    pub exit_code: Option<i32>,
    /// The keys of a hook's event that say where it ran and for whom.
    pub origin: Value,
}

impl Handover {
    pub fn of(event: &Event) -> Option<Self> {
        let session = Some(event.text("session_id")).filter(|session| !session.is_empty())?;
        let temporary = PathBuf::from(event.context().var("CLAUDE_CODE_TMPDIR").unwrap_or("/tmp".into()));
        let user = format!("claude-{}", rustix::process::getuid().as_raw());
        Some(Self(temporary.join(user).join("squelch").join(digest(session))))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn recording_folder(&self, task: &str) -> PathBuf {
        self.0.join(digest(task))
    }

    /// Where the recording is of this line.
    pub fn recording(&self, task: &str, line: &str) -> Option<Recording> {
        Recording::open(&self.recording_folder(task)).filter(|recording| recording.line().trim() == line.trim())
    }

    /// Makes the folder, and removes those of sessions that are long over.
    pub fn open(&self) -> io::Result<()> {
        [self.0.parent().unwrap_or(&self.0), &self.0].into_iter().try_for_each(recording::open_private_folder)
    }

    /// Tells the hook that follows that the result is final.
    pub fn leave_answered(&self, ended: &Ended) -> io::Result<()> {
        self.create(&format!("{}-{}", digest(ended.line.trim()), digest(&ended.task)), ANSWERED).map(drop)
    }

    pub fn take_answered(&self, line: &str) -> bool {
        let line = digest(line.trim());
        let is_of_line =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&line));
        self.files(ANSWERED).filter(is_of_line).any(|path| fs::remove_file(path).is_ok())
    }

    /// Tells a command's shell that no hook will follow it, and that the model may never read its output.
    pub fn leave_background(&self, task: &str) -> io::Result<()> {
        self.create(&digest(task), BACKGROUND).map(drop)
    }

    pub fn take_background(&self, task: &str) -> bool {
        fs::remove_file(self.0.join(digest(task)).with_extension(BACKGROUND)).is_ok()
    }

    /// Leaves an output that the sandbox kept from being stored. Its recording stays with it.
    pub fn leave_unstored(&self, ended: &Ended, mut output: impl Read) -> io::Result<()> {
        let name = digest(&ended.task);
        io::copy(&mut output, &mut self.create(&name, UNSTORED_OUTPUT)?)?;
        self.create(&name, UNSTORED)?.write_all(&serde_json::to_vec(ended)?)
    }

    pub fn take_unstored(&self) -> impl Iterator<Item = (Ended, File)> {
        self.files(UNSTORED).filter_map(|path| {
            let ended = serde_json::from_reader(io::BufReader::new(open_file(&path)?)).ok()?;
            let output = open_file(&path.with_extension(UNSTORED_OUTPUT))?;
            fs::remove_file(&path).and_then(|()| fs::remove_file(path.with_extension(UNSTORED_OUTPUT))).ok()?;
            Some((ended, output))
        })
    }

    fn create(&self, name: &str, extension: &str) -> io::Result<File> {
        self.open()?;
        create_file(&self.0.join(name).with_extension(extension))
    }

    fn files(&self, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
        let is_ours = recording::is_private_folder(&self.0);
        let entries = is_ours.then(|| fs::read_dir(&self.0).ok()).flatten().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(move |path| path.extension().is_some_and(|found| found == extension))
    }
}
