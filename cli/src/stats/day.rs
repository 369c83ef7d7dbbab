//! One small file of sums for each day, updated in place under its lock.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::cuts::RecentCuts;
use crate::config::context::Context;
use crate::system::private_fs;
use crate::system::state::{Age, Series, StateFile, Unreadable, Versioned};

/// A year of them.
const DAYS: Series = Series { max_files: 366, age: Age::ByName, includes: |name| date_of(name).is_some() };
/// Names in one table of one day. Further ones count as `(other)`, so that the file stays small.
const MAX_NAMES: usize = 100;

pub type Counts = BTreeMap<String, u64>;

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Totals {
    pub results: u64,
    pub input_chars: u64,
    /// What the host would have shown without Squelch.
    pub baseline_chars: u64,
    pub result_chars: u64,
    #[serde(default)]
    pub read_back_chars: u64,
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        self.results = self.results.saturating_add(other.results);
        self.input_chars = self.input_chars.saturating_add(other.input_chars);
        self.baseline_chars = self.baseline_chars.saturating_add(other.baseline_chars);
        self.result_chars = self.result_chars.saturating_add(other.result_chars);
        self.read_back_chars = self.read_back_chars.saturating_add(other.read_back_chars);
    }

    /// Negative where a host would have sent less than the result and what was read back.
    pub fn saved(&self) -> i64 {
        self.baseline_chars.wrapping_sub(self.result_chars).wrapping_sub(self.read_back_chars).cast_signed()
    }
}

/// Results, whether they were compacted or not.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Seen {
    pub results: u64,
    pub compacted: u64,
    pub baseline_chars: u64,
    pub result_chars: u64,
    /// By how much the results that grew are longer than their baselines. It is a part of `result_chars`.
    #[serde(default)]
    pub added_chars: u64,
    /// Stored output that the agent asked for. Without Squelch there would be none, so it has no baseline.
    #[serde(default)]
    pub read_back_chars: u64,
}

impl Seen {
    pub fn add(&mut self, other: &Self) {
        self.results = self.results.saturating_add(other.results);
        self.compacted = self.compacted.saturating_add(other.compacted);
        self.baseline_chars = self.baseline_chars.saturating_add(other.baseline_chars);
        self.result_chars = self.result_chars.saturating_add(other.result_chars);
        self.added_chars = self.added_chars.saturating_add(other.added_chars);
        self.read_back_chars = self.read_back_chars.saturating_add(other.read_back_chars);
    }

    pub fn saved(&self) -> i64 {
        self.baseline_chars.wrapping_sub(self.result_chars).wrapping_sub(self.read_back_chars).cast_signed()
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

/// The rows in which a result is counted.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Rows {
    pub rule: String,
    pub source: String,
    pub project: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Day {
    version: u64,
    pub rules: BTreeMap<String, Totals>,
    pub generic_programs: Counts,
    pub stored: u64,
    pub retrievals: Counts,
    /// By host or entry point. Release 0.1 wrote none of the keys from here on, and passes over them.
    pub sources: BTreeMap<String, Seen>,
    pub projects: BTreeMap<String, Seen>,
    /// Results over the budget that were passed whole, by the reason.
    #[serde(rename = "walls")]
    pub whole: BTreeMap<String, Seen>,
    pub followed: BTreeMap<String, Followed>,
    pub cleared_results: u64,
    /// What the requests no longer carry of them.
    pub cleared_chars: u64,
    pub recent_cuts: RecentCuts<Rows>,
}

impl Versioned for Day {
    const VERSION_KEY: &str = "version";
    const VERSION: u64 = 1;
}

impl Day {
    pub fn see(&mut self, rows: &Rows, seen: &Seen) {
        row(&mut self.sources, &rows.source).add(seen);
        row(&mut self.projects, &rows.project).add(seen);
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        Self::parse(&StateFile::at(path).read()?)
    }

    /// A damaged file counts as empty, so that recording goes on.
    fn parse(bytes: &[u8]) -> io::Result<Self> {
        match Self::from_json(bytes) {
            Err(Unreadable::Damaged(_)) => Ok(Self::default()),
            day => day.map_err(io::Error::other),
        }
    }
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
    DAYS.file(folder.join(format!("{}.json", today()))).update(|old| {
        let mut day = Day { version: Day::VERSION, ..Day::parse(old)? };
        change(&mut day);
        // Padded over the old text, since truncating makes some file systems wait for the disk.
        let mut bytes = serde_json::to_vec(&day)?;
        bytes.resize(bytes.len().max(old.len()), b' ');
        Ok(bytes)
    })
}

/// Every day's file, the oldest first.
pub fn files(context: &Context) -> io::Result<Vec<(Date, PathBuf)>> {
    let dated = |path: PathBuf| Some((date_of(path.file_name()?.to_str()?)?, path));
    Ok(DAYS.list(&folder(context)?)?.into_iter().filter_map(dated).collect())
}

fn date_of(file_name: &str) -> Option<Date> {
    file_name.strip_suffix(".json")?.parse().ok()
}

fn folder(context: &Context) -> io::Result<PathBuf> {
    Ok(context.data_dir().ok_or_else(|| io::Error::other("there is no home folder to hold statistics"))?.join("stats"))
}
