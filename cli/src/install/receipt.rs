//! What an install did, so that an upgrade knows its own files and an uninstall can undo it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::disk;
use super::plan::{Action, Plan};
use crate::system::state::{StateFile, Unreadable, Versioned};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    schema: u64,
    /// The SHA-256 of each file as it was written, by its path below the host's home.
    pub files: BTreeMap<String, String>,
    /// The backup's name for each custom file that `--force` replaced.
    pub replaced: BTreeMap<String, String>,
    pub settings: SettingsRecord,
    /// For a host with further files to edit, by their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub other_settings: BTreeMap<String, SettingsRecord>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SettingsRecord {
    /// The SHA-256 of the settings file as it was written.
    pub written: Option<String>,
    /// What stood there before, as long as only installs have changed the file since.
    pub original: Option<Original>,
    /// Dotted keys that did not exist.
    pub created: BTreeSet<String>,
    /// The values that were overwritten, by dotted key.
    pub displaced: BTreeMap<String, Value>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Original {
    Absent,
    Backup { name: PathBuf, sha256: String },
}

impl Versioned for Receipt {
    const VERSION_KEY: &str = "schema";
    const VERSION: u64 = 1;
}

impl Receipt {
    /// A missing or damaged receipt is an empty one: files that differ then count as custom, which loses nothing.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let stored = match StateFile::at(path).load() {
            Err(Unreadable::Damaged(_)) => None,
            stored => stored.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Ok(Self { schema: Self::VERSION, ..stored.unwrap_or_default() })
    }

    pub fn save(&self, path: &Path, plan: &mut Plan) -> anyhow::Result<()> {
        let mut bytes = serde_json::to_vec_pretty(self).context("cannot write the install record")?;
        bytes.push(b'\n');
        if disk::read(path)?.as_ref() != Some(&bytes) {
            plan.push(path, Action::Write { bytes, mode: 0o600 });
        }
        Ok(())
    }
}
