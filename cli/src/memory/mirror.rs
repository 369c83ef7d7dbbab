//! Copies the entries of Hermes' own memory files, and notes which record holds which entry.
//!
//! The ownership file is the one that AgentMemory's provider keeps, so entries that it mirrored can be replaced.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::error::{Code, Result};
use super::identity::{Scope, digest};
use super::profile::read_optional;
use super::record::{Draft, MemoryType};
use super::store::Store;
use crate::system::private_fs;

const OWNERSHIP_FILE: &str = "agentmemory-mirrors.json";
const LOCK_FILE: &str = "agentmemory-mirrors.lock";
/// Another process holds the lock for about one request, and a request may take this long.
const LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Deserialize)]
pub struct NativeWrite {
    action: String,
    target: String,
    content: String,
    previous_content: Option<String>,
}

/// Returns a warning if the entry was saved but the one that it replaces lives on.
pub fn apply(store: &Store, home: &Path, origin: &Path, scope: &Scope, write: &NativeWrite) -> Result<Option<String>> {
    let is_replacement = write.action == "replace";
    if (write.action != "add" && !is_replacement) || write.content.trim().is_empty() {
        return Ok(None);
    }
    let key = |content: &str| {
        digest(&[store.endpoint(), &scope.project, &scope.agent_id, &origin.to_string_lossy(), &write.target, content])
    };
    let path = home.join(OWNERSHIP_FILE);
    let _lock = lock(&home.join(LOCK_FILE))?;
    let mut owned = read_ownership(&path)?;

    let previous = write.previous_content.as_deref().filter(|_| is_replacement);
    let previous_id =
        previous.and_then(|content| owned.remove(&key(content)).or_else(|| owned.remove(&key(content.trim()))));
    let kind = if write.target == "user" { MemoryType::Preference } else { MemoryType::Fact };
    let draft = Draft { content: write.content.clone(), kind, ..Draft::default() };
    let record = match &previous_id {
        Some(_) if previous == Some(write.content.trim()) => return Ok(None),
        Some(id) => store.replace(scope, id, &draft)?,
        None => store.save(scope, &draft)?,
    };

    // Hermes stores an entry trimmed, and later reports it so.
    owned.insert(key(write.content.trim()), record.id);
    private_fs::write(&path, serde_json::json!(owned).to_string().as_bytes())
        .map_err(|error| Code::Storage.because(format!("cannot write {}: {error}", path.display())))?;
    let warning = "the replacement was saved, but the earlier record is not known and could not be superseded";
    Ok((is_replacement && previous_id.is_none()).then(|| warning.into()))
}

fn read_ownership(path: &Path) -> Result<BTreeMap<String, String>> {
    let Some(text) = read_optional(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(BTreeMap::new()) };
    serde_json::from_str(&text)
        .map_err(|error| Code::Storage.because(format!("{} is damaged ({error}); move it away", path.display())))
}

fn lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let locked =
        options.create(true).write(true).open(path).and_then(|file| private_fs::lock(&file, LOCK_WAIT).map(|()| file));
    locked.map_err(|error| Code::Storage.because(format!("cannot lock {}: {error}", path.display())))
}
