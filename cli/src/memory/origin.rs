//! The path that a profile's identities are hashes of.
//!
//! An embedded database travels with its home, so the path at which it began is noted beside it. A server is shared, so
//! there the present path counts, which keeps a cloned profile apart from its source.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::embedded::Embedded;
use super::error::{Code, Result};
use super::profile::Profile;
use super::setup::{self, BackendKind};
use crate::system::state::{StateFile, Unreadable, Versioned};

#[derive(Serialize, Deserialize)]
struct Origin {
    schema: u64,
    #[serde(default)]
    home: String,
}

impl Versioned for Origin {
    const VERSION_KEY: &str = "schema";
    const VERSION: u64 = 1;
}

pub fn of(profile: &Profile) -> Result<PathBuf> {
    if setup::in_force(profile)?.backend == BackendKind::Server {
        return Ok(profile.home.clone());
    }
    let file = file(profile);
    let invalid = |why: String| Code::InvalidConfiguration.because(format!("{}: {why}", file.path().display()));
    match file.load() {
        Ok(Some(Origin { home, .. })) if !home.is_empty() => Ok(home.into()),
        Ok(None) => {
            // An earlier release made this database. Reading must work on a read-only disk, so failing to write is no error.
            if Embedded::new(&profile.data_dir()).path().exists() {
                note(profile).ok();
            }
            Ok(profile.home.clone())
        }
        Ok(Some(_)) | Err(Unreadable::Damaged(_)) => {
            Err(invalid("it names no home; move it away, and `squelch memory recall` will say what to do".into()))
        }
        Err(error) => Err(invalid(error.to_string())),
    }
}

/// Notes the present path, unless an earlier one is known.
pub(super) fn note(profile: &Profile) -> Result<()> {
    let file = file(profile);
    if file.path().exists() {
        return Ok(());
    }
    file.save(&Origin { schema: Origin::VERSION, home: profile.home.to_string_lossy().into() })
        .map_err(|error| Code::Storage.because(format!("cannot write {}: {error}", file.path().display())))
}

fn file(profile: &Profile) -> StateFile {
    StateFile::at(profile.data_dir().join("memory-origin.json"))
}
