//! The private files that hold conversations' state.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use crate::system::private_fs;

/// Past this many files, those that were changed longest ago go.
pub const MAX_FILES: usize = 256;
/// No topic's state comes near this, so a larger file is not ours.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// Another hook holds a file for well under a millisecond.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_locked(&private_fs::options().open(path)?)
}

pub fn update(root: &Path, path: &Path, change: impl FnOnce(&[u8]) -> Vec<u8>) -> io::Result<()> {
    private_fs::create_dir(root)?;
    let mut file = private_fs::open_for_update(path)?;
    let old = read_locked(&file)?;
    let new = change(&old);
    file.rewind()?;
    file.write_all(&new)?;
    file.set_len(new.len() as u64)?;
    if old.is_empty() { drop_oldest(root) } else { Ok(()) }
}

fn read_locked(file: &File) -> io::Result<Vec<u8>> {
    private_fs::lock(file, PATIENCE)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_BYTES) as usize);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn drop_oldest(root: &Path) -> io::Result<()> {
    let mut files: Vec<_> = fs::read_dir(root)?.flatten().collect();
    if let Some(excess) = files.len().checked_sub(MAX_FILES).filter(|&excess| excess > 0) {
        files.sort_by_cached_key(|file| file.metadata().and_then(|about| about.modified()).ok());
        files[..excess].iter().for_each(|file| drop(fs::remove_file(file.path())));
    }
    Ok(())
}
