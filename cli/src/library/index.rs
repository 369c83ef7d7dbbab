//! Remembers what each file of a folder was found to be, so that a cold start parses only the rules it selects.
//!
//! An index is a header line with a checksum, then a record for each file. One that is missing, damaged or written
//! by another build reads as empty.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::folder;
use crate::config::context::Context;
use crate::system::state::{Age, Series};

const HEADER: &str = "squelch rule index 1";
/// Folders whose index is kept. Scratch folders come and go, so the oldest are dropped.
pub const MAX_INDEXES: usize = 64;
const INDEXES: Series = Series { max_files: MAX_INDEXES, age: Age::ByLastChange, includes: |_| true };

#[derive(Clone)]
pub struct Entry {
    /// Of the text that was judged.
    pub digest: String,
    pub verdict: Verdict,
}

#[derive(Clone)]
pub enum Verdict {
    Valid { summary: String },
    Broken { line: usize, message: String },
}

pub struct Index {
    path: Option<PathBuf>,
    /// Tells this build from others, which may validate or summarise differently.
    build: u64,
    entries: HashMap<u64, Entry>,
    changed: bool,
}

impl Index {
    pub fn open(context: &Context, folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        let name = folder::digest(folder.as_os_str().as_encoded_bytes());
        let path = context.cache_dir().map(|cache| cache.join("rule-index").join(name));
        let program = std::env::current_exe().and_then(fs::metadata);
        let build = checksum((env!("CARGO_PKG_VERSION"), program.ok().map(|file| (file.len(), file.modified().ok()))));
        let entries = path.as_ref().and_then(|path| parse(&fs::read_to_string(path).ok()?, build));
        Self { path, build, entries: entries.unwrap_or_default(), changed: false }
    }

    pub fn get(&self, stamp: u64) -> Option<&Entry> {
        self.entries.get(&stamp)
    }

    pub fn insert(&mut self, stamp: u64, entry: Entry) {
        self.entries.insert(stamp, entry);
        self.changed = true;
    }

    /// Writes the entries of the files that are still there, if any is new. Failing costs only time.
    pub fn save(&self, stamps: impl Iterator<Item = u64>) {
        let Some(path) = self.path.as_ref().filter(|_| self.changed) else { return };
        let body: String = stamps.filter_map(|stamp| Some(record(stamp, self.get(stamp)?))).collect();
        let text = format!("{HEADER} {:x}\n{body}", checksum((self.build, &body)));
        INDEXES.file(path.clone()).replace(text.as_bytes()).ok();
    }
}

/// `STAMP DIGEST LINE LENGTH TEXT`, where a line of 0 marks a valid file.
fn record(stamp: u64, entry: &Entry) -> String {
    let (line, text) = match &entry.verdict {
        Verdict::Valid { summary } => (0, summary),
        Verdict::Broken { line, message } => (*line, message),
    };
    format!("{stamp:x} {} {line} {} {text}\n", entry.digest, text.len())
}

fn parse(text: &str, build: u64) -> Option<HashMap<u64, Entry>> {
    let (header, mut body) = text.split_once('\n')?;
    if header != format!("{HEADER} {:x}", checksum((build, body))) {
        return None;
    }
    let mut entries = HashMap::new();
    while !body.is_empty() {
        let mut fields = body.splitn(5, ' ');
        let (stamp, digest) = (u64::from_str_radix(fields.next()?, 16).ok()?, fields.next()?.into());
        let (line, length) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let (text, rest) = fields.next()?.split_at_checked(length)?;
        let verdict = match line {
            0 => Verdict::Valid { summary: text.into() },
            line => Verdict::Broken { line, message: text.into() },
        };
        entries.insert(stamp, Entry { digest, verdict });
        body = rest.strip_prefix('\n')?;
    }
    Some(entries)
}

fn checksum(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
