//! The user's record of which rule files of a project they have accepted.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::folder::digest;
use crate::config::context::Context;

/// The newest `format` of a record that this release reads.
const FORMAT: u64 = 1;

#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct Trust {
    format: u64,
    /// For whoever reads the record; its file's name is what ties it to the folder.
    folder: String,
    /// The SHA-256 of each file's decoded text, by its path below the folder.
    files: BTreeMap<String, String>,
}

impl Trust {
    /// Empty if the folder was never trusted.
    pub fn read(context: &Context, folder: &Path) -> anyhow::Result<Self> {
        let path = record_path(context, folder)?;
        match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => read.map_err(Into::into).and_then(|bytes| Self::parse(&bytes)),
        }
        .with_context(|| format!("cannot read the trust record {}", path.display()))
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        let record: serde_json::Value = serde_json::from_slice(bytes)?;
        let format = record["format"].as_u64().unwrap_or(FORMAT);
        anyhow::ensure!(format <= FORMAT, "format {format} needs a newer Squelch; this one reads {FORMAT}");
        Ok(serde_json::from_value(record)?)
    }

    /// Trusts exactly these names and texts, in place of whatever was trusted in the folder before.
    pub fn grant(context: &Context, folder: &Path, files: &[(&str, &str)]) -> anyhow::Result<()> {
        let files = files.iter().map(|&(name, text)| (name.into(), digest(text))).collect();
        let record = Self { format: FORMAT, folder: folder.display().to_string(), files };
        let path = record_path(context, folder)?;
        crate::system::private_fs::write(&path, (serde_json::to_string_pretty(&record)? + "\n").as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether there was any trust to withdraw.
    pub fn revoke(context: &Context, folder: &Path) -> anyhow::Result<bool> {
        let path = record_path(context, folder)?;
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn covers(&self, name: &str, text: &str) -> bool {
        self.digest_of(name) == Some(&digest(text))
    }

    pub(super) fn digest_of(&self, name: &str) -> Option<&str> {
        self.files.get(name).map(String::as_str)
    }
}

/// Trust is the user's, so no profile or `data_dir` moves it.
fn record_path(context: &Context, folder: &Path) -> anyhow::Result<PathBuf> {
    let data = context.user_data_dir().context("there is no home folder to keep trust in")?;
    let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
    Ok(data.join("trust").join(digest(folder.as_os_str().as_encoded_bytes()) + ".json"))
}
