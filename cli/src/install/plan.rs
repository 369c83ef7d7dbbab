//! Everything that an install or uninstall will do, worked out before any of it is done.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::Serialize;

use super::disk;

#[derive(Default, Serialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What the user should know, a paragraph each.
    pub notes: Vec<String>,
    /// Folders that go if the steps leave them empty, innermost first.
    #[serde(skip)]
    pub(crate) tidy: Vec<PathBuf>,
}

#[derive(Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub(crate) action: Action,
    pub(crate) path: PathBuf,
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action {
    Write {
        #[serde(skip)]
        bytes: Vec<u8>,
        #[serde(skip)]
        mode: u32,
    },
    Backup {
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    CopyBinary {
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    Edit {
        #[serde(skip)]
        before: Option<String>,
        #[serde(skip)]
        after: String,
        /// The lines that go and come. Their neighbours are left out, since they may hold keys.
        diff: Vec<String>,
    },
    Remove,
}

impl Plan {
    pub(crate) fn push(&mut self, path: &Path, action: Action) {
        self.steps.push(Step { action, path: path.into() });
    }

    /// Returns where the copy will be.
    pub(crate) fn back_up(&mut self, path: &Path, bytes: &[u8]) -> PathBuf {
        let backup = disk::backup_path(path, bytes);
        self.push(&backup, Action::Backup { bytes: bytes.into() });
        backup
    }

    pub(crate) fn remove(&mut self, path: &Path) {
        if path.symlink_metadata().is_ok() {
            self.push(path, Action::Remove);
        }
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn apply(&self) -> anyhow::Result<()> {
        for step in &self.steps {
            step.apply().with_context(|| format!("cannot {} {}", step.verbs().0, step.path.display()))?;
        }
        for folder in &self.tidy {
            // This fails for a folder that holds anything else, which then stays.
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }

    pub fn print(&self, out: &mut impl Write, dry_run: bool) -> io::Result<()> {
        for step in &self.steps {
            let (present, past) = step.verbs();
            let verb = if dry_run { format!("Would {present}") } else { past.into() };
            writeln!(out, "{verb} {}", step.path.display())?;
            if let Action::Edit { diff, .. } = &step.action {
                diff.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
            }
        }
        if self.steps.is_empty() {
            writeln!(out, "Nothing to change.")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "\n{note}"))?;
        if dry_run { writeln!(out, "\nThis was a dry run: nothing was changed.") } else { Ok(()) }
    }
}

impl Step {
    fn apply(&self) -> anyhow::Result<()> {
        let path = &self.path;
        match &self.action {
            Action::Write { bytes, mode } => disk::replace(path, bytes, *mode)?,
            Action::Backup { bytes } => disk::replace(path, bytes, 0o600)?,
            Action::CopyBinary { bytes } => disk::replace_program(path, bytes)?,
            Action::Edit { before, after, .. } => {
                let now = disk::read(path)?;
                let is_now = |text: Option<&String>| now.as_deref() == text.map(String::as_bytes);
                anyhow::ensure!(is_now(before.as_ref()) || is_now(Some(after)), "it just changed; run this again");
                disk::replace(path, after.as_bytes(), 0o600)?;
            }
            Action::Remove => match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                result => result?,
            },
        }
        Ok(())
    }

    fn verbs(&self) -> (&'static str, &'static str) {
        match self.action {
            Action::Write { .. } => ("write", "Wrote"),
            Action::Backup { .. } => ("back up to", "Backed up to"),
            Action::CopyBinary { .. } => ("copy this binary to", "Copied this binary to"),
            Action::Edit { .. } => ("edit", "Edited"),
            Action::Remove => ("remove", "Removed"),
        }
    }
}
