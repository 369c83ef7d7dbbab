//! The private files in which Squelch remembers things from one run to the next.
//!
//! A file is kept in one of two ways. One that seldom changes is replaced whole, so its readers need no lock. One that
//! changes with each call is updated in place under its lock, since renaming makes some file systems wait for the disk.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{private_fs, text};

/// No state that is updated in place comes near this, so a larger file is not ours.
const MAX_BYTES: u64 = 4 << 20;
/// Another process holds a lock for well under a millisecond.
const PATIENCE: Duration = Duration::from_secs(1);

/// State that is stored as a JSON object with a version.
pub trait Versioned: DeserializeOwned {
    const VERSION_KEY: &str;
    /// The one that is written, and the newest that is read.
    const VERSION: u64;

    fn from_json(bytes: &[u8]) -> Result<Self, Unreadable> {
        // The version is read apart, since newer state may not fit this type.
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(bytes).map_err(Unreadable::Damaged)?;
        match fields.get(Self::VERSION_KEY).and_then(|version| version.get().parse().ok()) {
            Some(found) if found > Self::VERSION => {
                Err(Unreadable::Newer { key: Self::VERSION_KEY, found, known: Self::VERSION })
            }
            _ => serde_json::from_slice(bytes).map_err(Unreadable::Damaged),
        }
    }
}

#[derive(Debug)]
pub enum Unreadable {
    Io(io::Error),
    Damaged(serde_json::Error),
    Newer { key: &'static str, found: u64, known: u64 },
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(out),
            Self::Damaged(error) => error.fmt(out),
            Self::Newer { key, found, known } => {
                write!(out, "{key} {found} needs a newer Squelch; this one reads {known}")
            }
        }
    }
}

impl std::error::Error for Unreadable {}

pub struct StateFile {
    path: PathBuf,
    series: Option<&'static Series>,
}

impl StateFile {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), series: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads a file that is replaced whole. `None` if there is none.
    pub fn load<T: Versioned>(&self) -> Result<Option<T>, Unreadable> {
        match text::read(&self.path) {
            Ok(text) => T::from_json(text.as_bytes()).map(Some),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Unreadable::Io(error)),
        }
    }

    /// Replaces the file by JSON that a person can read.
    pub fn save(&self, state: &impl Serialize) -> io::Result<()> {
        self.replace((serde_json::to_string_pretty(state)? + "\n").as_bytes())
    }

    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        private_fs::write(&self.path, bytes).map(|()| self.drop_oldest())
    }

    /// Reads a file that is updated in place.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        read_locked(&private_fs::options().open(&self.path)?)
    }

    /// Writes what `change` makes of the file's bytes, while other processes wait. The folder must exist.
    pub fn update(&self, change: impl FnOnce(&[u8]) -> io::Result<Vec<u8>>) -> io::Result<()> {
        let mut file = private_fs::open_for_update(&self.path)?;
        let old = read_locked(&file)?;
        let new = change(&old)?;
        file.rewind()?;
        file.write_all(&new)?;
        if new.len() < old.len() {
            file.set_len(new.len() as u64)?;
        }
        if old.is_empty() {
            self.drop_oldest();
        }
        Ok(())
    }

    /// Whether there was a file.
    pub fn remove(&self) -> io::Result<bool> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }

    /// This file stays, whatever the clock says. A failure is no error, since another process may have been quicker.
    fn drop_oldest(&self) {
        let Some((series, folder)) = self.series.zip(self.path.parent()) else { return };
        let mut others = series.unsorted(folder).unwrap_or_default();
        others.retain(|other| *other != self.path);
        if others.len() >= series.max_files {
            series.sort(&mut others);
            others[..=others.len() - series.max_files].iter().for_each(|old| drop(fs::remove_file(old)));
        }
    }
}

fn read_locked(file: &File) -> io::Result<Vec<u8>> {
    private_fs::lock(file, PATIENCE)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_BYTES) as usize);
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The files of one kind in a folder, of which the oldest go when a new one is written.
pub struct Series {
    pub max_files: usize,
    pub age: Age,
    /// Tells them, by name, from whatever else is in the folder.
    pub includes: fn(&str) -> bool,
}

pub enum Age {
    /// The names hold a time, and sort by it.
    ByName,
    ByLastChange,
}

impl Series {
    pub fn file(&'static self, path: PathBuf) -> StateFile {
        StateFile { path, series: Some(self) }
    }

    /// The oldest first.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut paths = self.unsorted(folder)?;
        self.sort(&mut paths);
        Ok(paths)
    }

    fn unsorted(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(io::Error::other(format!("cannot read {}: {error}", folder.display()))),
        };
        Ok(entries.filter(|file| file.file_name().to_str().is_some_and(self.includes)).map(|it| it.path()).collect())
    }

    fn sort(&self, paths: &mut [PathBuf]) {
        match self.age {
            Age::ByName => paths.sort(),
            Age::ByLastChange => {
                paths.sort_by_cached_key(|path| path.symlink_metadata().and_then(|about| about.modified()).ok());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_series_loses_its_oldest_but_never_the_new_file_or_a_stranger() {
        const PAIR: Series = Series { max_files: 2, age: Age::ByName, includes: |name| name.ends_with(".json") };
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        for name in ["0.txt", "2.json", "3.json", "1.json"] {
            PAIR.file(path(name)).update(|_| Ok(b"x".into())).unwrap();
        }
        assert_eq!(PAIR.list(folder.path()).unwrap(), ["1.json", "3.json"].map(path));
        assert!(path("0.txt").exists());
    }

    #[test]
    fn an_update_can_shorten_a_file_and_a_refused_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let file = StateFile::at(folder.path().join("state"));
        file.update(|_| Ok(b"longer".into())).unwrap();
        file.update(|old| Ok(old[..4].into())).unwrap();
        file.update(|_| Err(io::Error::other("refused"))).unwrap_err();
        assert_eq!(file.read().unwrap(), b"long");
    }
}
