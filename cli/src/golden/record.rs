//! Turns a sample of output into a new golden.

use std::fs::{self, File};
use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::Context as _;
use squelch_engine::Catalog;
use squelch_engine::redact::redact;

use super::store::{CASE, OUTPUT, RESULT};
use super::verdict::plain;
use super::{Case, Golden};
use crate::system::private_fs;

/// A sample is held in memory, and a golden lives in version control.
pub const MAX_SAMPLE_BYTES: u64 = 32 << 20;

/// The text of a file, or of stdin for `None` and `-`. Its line ends and colour stay.
pub fn read_sample(path: Option<&Path>) -> anyhow::Result<String> {
    let path = path.filter(|path| *path != Path::new("-"));
    let name = path.map_or("stdin".into(), |path| path.display().to_string());
    let reader: Box<dyn Read> = match path {
        Some(path) => Box::new(File::open(path).with_context(|| format!("cannot read {name}"))?),
        None if std::io::stdin().is_terminal() => anyhow::bail!("name a file that holds the output, or pipe it in"),
        None => Box::new(std::io::stdin()),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_SAMPLE_BYTES + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    anyhow::ensure!(bytes.len() as u64 <= MAX_SAMPLE_BYTES, "{name} is larger than {MAX_SAMPLE_BYTES} bytes");
    let text = std::io::read_to_string(crate::system::text::unicode(&bytes[..]))?;
    anyhow::ensure!(!text.trim().is_empty(), "{name} is empty; if the tool prints to stderr, add `2>&1`");
    Ok(text)
}

/// Writes a case, with its secrets masked, to `parent/name`. It has no approved result yet.
pub fn record(catalog: &Catalog, parent: &Path, name: &str, mut case: Case, output: &str) -> anyhow::Result<Golden> {
    let output = redact(catalog, output);
    for text in case.must_keep.iter_mut().chain([&mut case.command, &mut case.origin]) {
        *text = redact(catalog, text);
    }
    case.validate()?;
    let seen = plain(&output);
    if let Some(absent) = case.must_keep.iter().find(|fact| !seen.contains(&plain(fact))) {
        anyhow::bail!("`{absent}` is not in the output once its secrets are masked, so it cannot survive");
    }

    let folder = parent.join(name);
    let write = || {
        fs::create_dir_all(parent)?;
        private_fs::write(&folder.join(OUTPUT), output.as_bytes())?;
        private_fs::write(&folder.join(CASE), case.to_json().as_bytes())?;
        if folder.join(RESULT).exists() { fs::remove_file(folder.join(RESULT)) } else { Ok(()) }
    };
    write().with_context(|| format!("cannot write {}", folder.display()))?;
    Ok(Golden { name: name.into(), folder, case, skipped_layer: None })
}
