//! Reads and replaces other programs' files without losing what is around their content.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use sha2::{Digest, Sha256};

use crate::system::private_fs;

/// Linux gives up on a chain of links at the same length.
const MAX_LINKS: usize = 40;

/// `None` if there is no such file.
pub fn read(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn last_change(paths: &[PathBuf]) -> Option<std::time::SystemTime> {
    paths.iter().filter_map(|path| path.metadata().ok()?.modified().ok()).max()
}

/// A path for a person to read.
pub fn shown(path: &Path, home: Option<&Path>) -> String {
    let below_home = home.and_then(|home| path.strip_prefix(home).ok());
    below_home.map_or(path.into(), |rest| Path::new("~").join(rest)).display().to_string()
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Replaces the file behind any links atomically. It keeps its mode and owner; a new one gets `new_mode`.
pub fn replace(path: &Path, bytes: &[u8], new_mode: u32) -> io::Result<()> {
    let target = behind_links(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    if !folder.is_dir() {
        private_fs::create_dir(folder)?;
    }
    let mut file = tempfile::Builder::new().prefix(".").suffix(".tmp").tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    match fs::metadata(&target) {
        Ok(old) => {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // A rename would part a file from its hard links, or from an owner that we cannot give it.
                if old.nlink() > 1 || fchown(file.as_file(), Some(old.uid()), Some(old.gid())).is_err() {
                    return fs::write(&target, bytes);
                }
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        Err(_) => private_fs::set_mode(file.path(), new_mode)?,
    }
    match file.persist(&target) {
        // A file that is mounted into a container can be written but not replaced.
        Err(failure) if failure.error.kind() == ErrorKind::ResourceBusy => fs::write(&target, bytes),
        result => Ok(result.map(drop)?),
    }
}

/// Puts a program in place while its earlier copy may be running.
pub fn replace_program(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    private_fs::create_dir(folder)?;
    let mut file = tempfile::Builder::new().prefix(".").suffix(".tmp").tempfile_in(folder)?;
    file.write_all(bytes)?;
    private_fs::set_mode(file.path(), 0o700)?;
    // Windows lets a running program be renamed, but not replaced.
    #[cfg(windows)]
    fs::rename(path, path.with_extension("old")).ok();
    // Closing first matters: a file that is open for writing cannot be run.
    Ok(file.into_temp_path().persist(path)?)
}

/// A name beside `path` that is free or holds `bytes` already, so that no earlier backup is lost.
pub fn backup_path(path: &Path, bytes: &[u8]) -> PathBuf {
    let mut backup = path.with_added_extension("squelch.bak");
    let mut number = 1;
    while backup.symlink_metadata().is_ok() && !fs::read(&backup).is_ok_and(|held| held == bytes) {
        number += 1;
        backup = path.with_added_extension(format!("squelch.{number}.bak"));
    }
    backup
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
