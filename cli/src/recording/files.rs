//! The private folders and files that hold raw output while a command runs.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::system::private_fs;

/// A longer copy is given up, since the folder may be in memory. The output itself flows on.
const MAX_COPY_BYTES: u64 = 512 << 20;

/// A copy of a stream that is either whole or gone.
pub(super) struct Copy {
    path: PathBuf,
    /// Locked for as long as more may come.
    file: Option<File>,
    length: u64,
}

impl Copy {
    pub fn create(path: PathBuf) -> Self {
        Self { file: create_file(&path).ok().inspect(|file| _ = file.try_lock()), path, length: 0 }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        // A process that the line left running may print for days after the recording is gone.
        #[cfg(unix)]
        self.file.take_if(|file| file.metadata().is_ok_and(|about| about.nlink() == 0));
        if self.file.take_if(|file| self.length > MAX_COPY_BYTES || file.write_all(bytes).is_err()).is_some() {
            fs::remove_file(&self.path).ok();
        }
    }
}

/// A file name that stands for a text.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn create_file(path: &Path) -> io::Result<File> {
    private_fs::survive_size_limit();
    private_fs::options().write(true).create_new(true).open(path)
}

/// A sandboxed command can write here, so a link must not make a hook read what that command may not.
pub fn open_file(path: &Path) -> Option<File> {
    let file = private_fs::options().open(path).ok()?;
    let about = file.metadata().ok()?;
    #[cfg(unix)]
    if about.nlink() != 1 {
        return None;
    }
    about.is_file().then_some(file)
}

pub(super) fn is_locked(file: &File) -> bool {
    matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// Creates a folder for recordings, or checks that it is the user's alone.
/// It removes the folders in it that no process holds, and that nothing has been added to for `idle`.
pub fn open_private_folder(folder: &Path, idle: Duration) -> io::Result<()> {
    private_fs::create_dir(folder)?;
    if !is_private_folder(folder) {
        return Err(io::Error::other(format!("others can write to {}", folder.display())));
    }
    for inner in folders_in(folder) {
        let is_idle = |file: &File| {
            file.metadata().and_then(|about| about.modified()).is_ok_and(|at| at.elapsed().unwrap_or_default() >= idle)
        };
        if File::open(&inner).is_ok_and(|file| is_idle(&file) && !is_locked(&file)) {
            fs::remove_dir_all(inner).ok();
        }
    }
    Ok(())
}

/// Removes every recording in a folder. A command that still runs goes on unrecorded.
pub fn remove_all(folder: &Path) {
    folders_in(folder).for_each(|inner| _ = fs::remove_dir_all(inner));
}

pub fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = is_private_folder(folder).then(|| fs::read_dir(folder).ok()).flatten().into_iter().flatten();
    entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

pub fn is_private_folder(folder: &Path) -> bool {
    let Ok(about) = fs::symlink_metadata(folder) else { return false };
    #[cfg(unix)]
    if about.uid() != rustix::process::geteuid().as_raw() || about.mode() & 0o022 != 0 {
        return false;
    }
    about.is_dir()
}
