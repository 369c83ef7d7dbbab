//! One small file of sums for each day, updated in place under its lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::cuts::RecentCuts;
use crate::config::context::Context;
use crate::system::private_fs;

/// The newest version of a day's file that this release reads.
const VERSION: u32 = 1;
/// Files kept; the oldest go when a new day starts.
const MAX_DAYS: usize = 366;
/// Names in one table of one day. Further ones count as `(other)`, so that the file stays small.
const MAX_NAMES: usize = 100;
/// How long a count waits for the other writers before it is dropped.
const PATIENCE: Duration = Duration::from_secs(1);

pub type Counts = BTreeMap<String, u64>;

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Totals {
    pub results: u64,
    pub input_chars: u64,
    /// What the host would have shown without Squelch.
    pub baseline_chars: u64,
    pub result_chars: u64,
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        self.results = self.results.saturating_add(other.results);
        self.input_chars = self.input_chars.saturating_add(other.input_chars);
        self.baseline_chars = self.baseline_chars.saturating_add(other.baseline_chars);
        self.result_chars = self.result_chars.saturating_add(other.result_chars);
    }

    /// Negative where a host would have shown less than the result.
    pub fn saved(&self) -> i64 {
        self.baseline_chars.wrapping_sub(self.result_chars).cast_signed()
    }
}

/// Results, whether they were compacted or not.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Seen {
    pub results: u64,
    pub compacted: u64,
    pub baseline_chars: u64,
    pub result_chars: u64,
}

impl Seen {
    pub fn add(&mut self, other: &Self) {
        self.results = self.results.saturating_add(other.results);
        self.compacted = self.compacted.saturating_add(other.compacted);
        self.baseline_chars = self.baseline_chars.saturating_add(other.baseline_chars);
        self.result_chars = self.result_chars.saturating_add(other.result_chars);
    }

    pub fn saved(&self) -> i64 {
        self.baseline_chars.wrapping_sub(self.result_chars).cast_signed()
    }
}

/// How many of a rule's cuts the agent came back for.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Followed {
    pub inspected: u64,
    pub rerun: u64,
}

impl Followed {
    pub fn add(&mut self, other: &Self) {
        self.inspected = self.inspected.saturating_add(other.inspected);
        self.rerun = self.rerun.saturating_add(other.rerun);
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Day {
    version: u32,
    pub rules: BTreeMap<String, Totals>,
    pub generic_programs: Counts,
    pub stored: u64,
    pub retrievals: Counts,
    /// By host or entry point. Release 0.1 wrote none of the keys from here on, and passes over them.
    pub sources: BTreeMap<String, Seen>,
    /// Results over the budget that were passed whole, by the reason.
    pub walls: BTreeMap<String, Seen>,
    pub followed: BTreeMap<String, Followed>,
    pub recent_cuts: RecentCuts,
}

impl Day {
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = private_fs::options().open(path)?;
        private_fs::lock(&file, PATIENCE)?;
        Ok(Self::parse(&file)?.0)
    }

    /// The day, and the length of its file. A damaged file counts as empty, so that recording goes on.
    fn parse(mut file: &File) -> io::Result<(Self, usize)> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // The version is read apart, since a newer day may not fit this type.
        let version = serde_json::from_slice(&bytes).map_or(0, |Versioned { version }| version);
        if version > VERSION {
            return Err(io::Error::other(format!("version {version} needs a newer Squelch; this one reads {VERSION}")));
        }
        Ok((serde_json::from_slice(&bytes).unwrap_or_default(), bytes.len()))
    }
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub fn row<'t, Row: Default>(table: &'t mut BTreeMap<String, Row>, name: &str) -> &'t mut Row {
    let name = if table.len() < MAX_NAMES || table.contains_key(name) { name } else { "(other)" };
    table.entry(name.into()).or_default()
}

/// In UTC, since finding the local zone would cost more than the rest of the update.
pub fn today() -> Date {
    TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date()
}

pub fn update(context: &Context, change: impl FnOnce(&mut Day)) -> io::Result<()> {
    let folder = folder(context)?;
    private_fs::create_dir(&folder)?;
    let mut file = private_fs::open_for_update(&folder.join(format!("{}.json", today())))?;
    private_fs::lock(&file, PATIENCE)?;
    let (mut day, length) = Day::parse(&file)?;
    change(&mut day);
    day.version = VERSION;
    // One write, padded over the old text: renaming or truncating makes some file systems wait for the disk.
    let mut bytes = serde_json::to_vec(&day)?;
    bytes.resize(bytes.len().max(length), b' ');
    file.rewind()?;
    file.write_all(&bytes)?;
    if length == 0 {
        files(context)?.iter().rev().skip(MAX_DAYS).try_for_each(|(_, path)| fs::remove_file(path))?;
    }
    Ok(())
}

/// Every day's file, the oldest first.
pub fn files(context: &Context) -> io::Result<Vec<(Date, PathBuf)>> {
    let folder = folder(context)?;
    let files = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(io::Error::other(format!("cannot read {}: {error}", folder.display()))),
        Ok(files) => files.flatten(),
    };
    let dated =
        |file: fs::DirEntry| Some((file.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?, file.path()));
    let mut files: Vec<(Date, PathBuf)> = files.filter_map(dated).collect();
    files.sort();
    Ok(files)
}

fn folder(context: &Context) -> io::Result<PathBuf> {
    Ok(context.data_dir().ok_or_else(|| io::Error::other("there is no home folder to hold statistics"))?.join("stats"))
}
