//! The path that a profile's identities are hashes of.
//!
//! An embedded database travels with its home, so the path at which it began is noted beside it. A server is shared, so
//! there the present path counts, which keeps a cloned profile apart from its source.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::embedded::Embedded;
use super::error::{Code, Result};
use super::profile::{self, Profile};
use super::setup::{self, BackendKind};
use crate::system::private_fs;

const SCHEMA: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Origin {
    schema: u64,
    #[serde(default)]
    home: String,
}

pub fn of(profile: &Profile) -> Result<PathBuf> {
    if setup::in_force(profile)?.backend == BackendKind::Server {
        return Ok(profile.home.clone());
    }
    let path = file(profile);
    let Some(text) = profile::read_optional(&path)? else {
        // An earlier release made this database. Reading must work on a read-only disk, so failing to write is no error.
        if Embedded::new(&profile.data_dir()).path().exists() {
            note(profile).ok();
        }
        return Ok(profile.home.clone());
    };
    let invalid = |why: String| Code::InvalidConfiguration.because(format!("{}: {why}", path.display()));
    match serde_json::from_str(&text) {
        Ok(Origin { schema, .. }) if schema > SCHEMA => {
            Err(invalid(format!("schema {schema} needs a newer Squelch; this one reads {SCHEMA}")))
        }
        Ok(Origin { home, .. }) if !home.is_empty() => Ok(home.into()),
        _ => Err(invalid("it names no home; move it away, and `squelch memory recall` will say what to do".into())),
    }
}

/// Notes the present path, unless an earlier one is known.
pub(super) fn note(profile: &Profile) -> Result<()> {
    let path = file(profile);
    if path.exists() {
        return Ok(());
    }
    let origin = serde_json::json!(Origin { schema: SCHEMA, home: profile.home.to_string_lossy().into() });
    private_fs::write(&path, format!("{origin:#}\n").as_bytes())
        .map_err(|error| Code::Storage.because(format!("cannot write {}: {error}", path.display())))
}

fn file(profile: &Profile) -> PathBuf {
    profile.data_dir().join("memory-origin.json")
}
