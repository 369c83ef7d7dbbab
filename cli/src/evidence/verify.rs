//! Checks every record against its id, and clears away interrupted writes.

use std::time::Duration;
use std::{fs, io};

use super::{Id, Store};

/// Noisegate's writers take no lock, so one of its temporary files counts as abandoned only after this long.
const STALE_AFTER: Duration = Duration::from_secs(60 * 60);

/// The state of one file. The codes are Noisegate's, and two more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ok,
    StaleTempRemoved,
    InvalidId,
    Symlink,
    NonRegular,
    TooLarge,
    ShaMismatch,
    TempFile,
    TempSymlink,
    TempNonRegular,
    Unreadable,
    NewerVersion,
}

impl Health {
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Ok | Self::StaleTempRemoved)
    }

    pub fn code(self) -> &'static str {
        self.words().0
    }

    pub fn explanation(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Ok => ("ok", "matches its id"),
            Self::StaleTempRemoved => ("stale_temp_removed", "was an interrupted write, and is removed"),
            Self::InvalidId => ("invalid_id", "has no valid id"),
            Self::Symlink => ("symlink", "is a symlink, which is never followed"),
            Self::NonRegular => ("non_regular", "is not a regular file"),
            Self::TooLarge => ("too_large", "is too large to be a record"),
            Self::ShaMismatch => ("sha_mismatch", "was damaged or tampered with: its hash does not match its id"),
            Self::TempFile => ("temp_file", "may still be being written"),
            Self::TempSymlink => ("temp_symlink", "is a symlink in the place of a temporary file"),
            Self::TempNonRegular => ("temp_non_regular", "is not a regular temporary file"),
            Self::Unreadable => ("unreadable", "cannot be read"),
            Self::NewerVersion => ("newer_version", "was written by a newer Squelch; upgrade to read it"),
        }
    }
}

pub struct Finding {
    /// The id, or the file's name where it has none.
    pub name: String,
    pub health: Health,
}

impl Store {
    pub fn verify(&self) -> io::Result<Vec<Finding>> {
        if !self.exists()? {
            return Ok(Vec::new());
        }
        let removed = self.lock().and_then(|_lock| self.remove_leftovers())?;
        let mut findings: Vec<Finding> =
            removed.into_iter().map(|name| Finding { name, health: Health::StaleTempRemoved }).collect();
        let mut files: Vec<_> = self.files()?.collect();
        files.sort_by(|left, right| left.0.cmp(&right.0));
        // Hashing takes a while, and writers need not wait for it.
        for (name, found) in files {
            if let Some(id) = name.strip_prefix('.').filter(|rest| rest.starts_with("ng_") && rest.ends_with(".tmp")) {
                let health = self.settle_temp(&name, &found)?;
                findings.push(Finding { name: id.split('.').next().unwrap_or(id).into(), health });
            } else if let Some(id) =
                name.strip_suffix(".txt").filter(|id| id.starts_with("ev_") || id.starts_with("ng_"))
            {
                let health =
                    id.parse::<Id>().map_or(Health::InvalidId, |id| self.load(&id).err().unwrap_or(Health::Ok));
                let was_evicted = health == Health::Unreadable && !self.root.join(&name).exists();
                findings.extend((!was_evicted).then(|| Finding { name: id.escape_debug().to_string(), health }));
            }
        }
        Ok(findings)
    }

    fn settle_temp(&self, name: &str, found: &fs::Metadata) -> io::Result<Health> {
        Ok(match found.file_type() {
            kind if kind.is_symlink() => Health::TempSymlink,
            kind if !kind.is_file() => Health::TempNonRegular,
            _ if found.modified()?.elapsed().unwrap_or_default() < STALE_AFTER => Health::TempFile,
            _ => fs::remove_file(self.root.join(name)).map(|()| Health::StaleTempRemoved)?,
        })
    }
}
