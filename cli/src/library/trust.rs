//! The user's record of which rule files of a project they have accepted.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::folder::digest;
use crate::config::context::Context;
use crate::system::state::{StateFile, Versioned};

#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct Trust {
    format: u64,
    /// For whoever reads the record; its file's name is what ties it to the folder.
    folder: String,
    /// The SHA-256 of each file's decoded text, by its path below the folder.
    files: BTreeMap<String, String>,
    /// Those texts, to show what an edit changed. An older record has none.
    #[serde(default)]
    texts: BTreeMap<String, String>,
}

impl Versioned for Trust {
    const VERSION_KEY: &str = "format";
    const VERSION: u64 = 1;
}

impl Trust {
    /// Empty if the folder was never trusted.
    pub fn read(context: &Context, folder: &Path) -> anyhow::Result<Self> {
        let file = record_file(context, folder)?;
        let record = file.load().with_context(|| format!("cannot read the trust record {}", file.path().display()))?;
        Ok(record.unwrap_or_default())
    }

    /// Trusts exactly these names and texts, in place of whatever was trusted in the folder before.
    pub fn grant(context: &Context, folder: &Path, files: &[(&str, &str)]) -> anyhow::Result<()> {
        Self::default().save_with(context, folder, files)
    }

    /// Trusts one more text, and leaves every other file as trusted or untrusted as it was.
    pub fn add(context: &Context, folder: &Path, name: &str, text: &str) -> anyhow::Result<()> {
        Self::read(context, folder)?.save_with(context, folder, &[(name, text)])
    }

    fn save_with(mut self, context: &Context, folder: &Path, files: &[(&str, &str)]) -> anyhow::Result<()> {
        self.files.extend(files.iter().map(|&(name, text)| (name.into(), digest(text))));
        self.texts.extend(files.iter().map(|&(name, text)| (name.into(), text.into())));
        let record = Self { format: Self::VERSION, folder: folder.display().to_string(), ..self };
        let file = record_file(context, folder)?;
        file.save(&record).with_context(|| format!("cannot write {}", file.path().display()))
    }

    /// Whether there was any trust to withdraw.
    pub fn revoke(context: &Context, folder: &Path) -> anyhow::Result<bool> {
        let file = record_file(context, folder)?;
        file.remove().with_context(|| format!("cannot remove {}", file.path().display()))
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn covers(&self, name: &str, text: &str) -> bool {
        self.digest_of(name) == Some(&digest(text))
    }

    /// The files that are trusted, in some version.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// A file as it read when it was trusted, if that was kept.
    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.texts.get(name).map(String::as_str).filter(|text| self.covers(name, text))
    }

    pub(super) fn digest_of(&self, name: &str) -> Option<&str> {
        self.files.get(name).map(String::as_str)
    }
}

/// Trust is the user's, so no profile or `data_dir` moves it.
fn record_file(context: &Context, folder: &Path) -> anyhow::Result<StateFile> {
    let data = context.user_data_dir().context("there is no home folder to keep trust in")?;
    let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
    Ok(StateFile::at(data.join("trust").join(digest(folder.as_os_str().as_encoded_bytes()) + ".json")))
}
