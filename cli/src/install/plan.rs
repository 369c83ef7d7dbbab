//! Everything that an install or uninstall will do, worked out before any of it is done.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::Serialize;

use super::disk;

/// The most files or folders that a summary names in one sentence.
const NAMED_FILES: usize = 3;

#[derive(Default, Serialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What the user should know, a line or two each.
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
            step.apply().with_context(|| format!("cannot {} {}", step.verb(), step.path.display()))?;
        }
        for folder in &self.tidy {
            // This fails for a folder that holds anything else, which then stays.
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }

    /// Every step, with the lines that an edit would change.
    pub fn print_proposal(&self, out: &mut impl Write) -> io::Result<()> {
        for step in &self.steps {
            writeln!(out, "Would {} {}", step.verb(), step.path.display())?;
            if let Action::Edit { diff, .. } = &step.action {
                diff.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
            }
        }
        self.print_notes(out)?;
        writeln!(out, "This was a dry run: nothing was changed.")
    }

    /// What was done, in at most three lines before the notes.
    pub fn print_summary(&self, out: &mut impl Write, home: Option<&Path>) -> io::Result<()> {
        let paths = |is_kind: fn(&Action) -> bool| -> Vec<&Path> {
            self.steps.iter().filter(|step| is_kind(&step.action)).map(|step| step.path.as_path()).collect()
        };
        let edited = paths(|action| matches!(action, Action::Edit { .. }));
        let backups = paths(|action| matches!(action, Action::Backup { .. }));
        let edits = [sentence("Edited", &edited, home), sentence("Backed up to", &backups, home)];
        let edits = edits.into_iter().flatten().reduce(|edited, backed_up| format!("{edited} {backed_up}"));
        let written = paths(|action| matches!(action, Action::Write { .. } | Action::CopyBinary { .. }));
        let removed = paths(|action| matches!(action, Action::Remove));
        let lines = [edits, sentence("Wrote", &written, home), sentence("Removed", &removed, home)];
        lines.into_iter().flatten().try_for_each(|line| writeln!(out, "{line}"))?;
        self.print_notes(out)
    }

    fn print_notes(&self, out: &mut impl Write) -> io::Result<()> {
        if self.steps.is_empty() {
            writeln!(out, "Nothing to change.")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}

/// Names a few files, and of more their number and their folders.
fn sentence(verb: &str, paths: &[&Path], home: Option<&Path>) -> Option<String> {
    let shown = |paths: &[&Path]| paths.iter().map(|path| disk::shown(path, home)).collect::<Vec<_>>().join(", ");
    if paths.len() <= NAMED_FILES {
        return (!paths.is_empty()).then(|| format!("{verb} {}.", shown(paths)));
    }
    let mut folders: Vec<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    if folders.len() > NAMED_FILES {
        folders =
            folders[0].ancestors().filter(|outer| folders.iter().all(|it| it.starts_with(outer))).take(1).collect();
    }
    Some(format!("{verb} {} files in {}.", paths.len(), shown(&folders)))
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

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Write { .. } => "write",
            Action::Backup { .. } => "back up to",
            Action::CopyBinary { .. } => "copy this binary to",
            Action::Edit { .. } => "edit",
            Action::Remove => "remove",
        }
    }
}
