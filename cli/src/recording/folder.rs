//! A recording that is under way. Its folder holds raw output, so it is private and goes before any result is made.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::{create_file, open_file};
use super::{Finished, Plan};
use crate::system::private_fs;

const PLAN: &str = "plan";
/// One line for each mark that the shell passed.
pub(super) const NOTES: &str = "notes";
/// Exists if a note or a copy may be missing.
pub(super) const VOID: &str = "void";
pub(super) const OUTPUT: &str = "output";

pub struct Recording {
    folder: PathBuf,
    pub(super) plan: Plan,
    /// The folder, locked, in the process that is to finish it. If that dies, others know the folder for abandoned.
    owned: Option<File>,
}

impl Recording {
    /// Fails if the folder exists. It is removed when the value is dropped.
    pub fn create(folder: &Path, plan: Plan) -> io::Result<Self> {
        fs::create_dir(folder).and_then(|()| private_fs::set_mode(folder, 0o700))?;
        let owned = File::open(folder).inspect(|file| _ = file.try_lock())?;
        let recording = Self { folder: folder.into(), plan, owned: Some(owned) };
        create_file(&folder.join(PLAN))?.write_all(&serde_json::to_vec(&recording.plan)?)?;
        create_file(&folder.join(NOTES)).map(|_| recording)
    }

    /// Leaves the folder for another process to finish.
    pub fn leave(mut self) {
        self.owned = None;
    }

    pub fn open(folder: &Path) -> Option<Self> {
        let plan = serde_json::from_str(&io::read_to_string(open_file(&folder.join(PLAN))?).ok()?).ok()?;
        Some(Self { folder: folder.into(), plan, owned: None })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn line(&self) -> &str {
        &self.plan.line
    }

    /// What has been recorded so far.
    pub fn read(&self) -> Finished {
        Finished::read(&self.folder, self.plan.clone())
    }

    /// The files lose their names here, so that nothing stays behind whatever happens next.
    pub fn finish(self) -> Finished {
        let finished = self.read();
        if self.owned.is_none() {
            fs::remove_dir_all(&self.folder).ok();
        }
        finished
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.owned.iter().for_each(|owned| remove(&self.folder, owned));
    }
}

/// The same line may have a new folder of that name by now.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn remove(folder: &Path, opened: &File) {
    #[cfg(unix)]
    {
        let number = |about: fs::Metadata| std::os::unix::fs::MetadataExt::ino(&about);
        if opened.metadata().map(number).ok() != folder.metadata().map(number).ok() {
            return;
        }
    }
    fs::remove_dir_all(folder).ok();
}

/// Adds a mark's text to the notes, with the place in the output at which it came.
pub(super) fn note(folder: &Path, offset: u64, mark: &[u8]) -> io::Result<()> {
    private_fs::survive_size_limit();
    let mut notes = private_fs::options().append(true).open(folder.join(NOTES))?;
    notes.write_all(&[format!("{offset} ").as_bytes(), mark, b"\n"].concat())
}

pub(super) fn pipe_copy(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("pipe-{step}"))
}

/// Exists if the filter stopped reading before the job had ended.
pub(super) fn cut_short_flag(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("pipe-{step}-cut-short"))
}
