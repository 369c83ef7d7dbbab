//! One short row for each result and for each time that an agent read a record, so that a listing opens no record.
//!
//! Rows are appended under the store's lock. Each starts with its line end, so a row that a full disk cut short spoils
//! no other.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{Id, Origin, Store};
use crate::system::private_fs;

const NAME: &str = ".journal";
const VERSION: u64 = 1;
/// The part of the store that the journal may take. An output that comes again and again adds rows and no record.
const PERCENT_OF_STORE: u64 = 10;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Row<'t> {
    version: u64,
    #[serde(borrow)]
    pub id: Cow<'t, str>,
    /// Milliseconds since the epoch.
    pub at: i64,
    /// Set in a row that says only that an agent read the record.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub came_back: bool,
    #[serde(borrow)]
    pub host: Cow<'t, str>,
    /// Empty if it is not known.
    #[serde(borrow)]
    pub project: Cow<'t, str>,
    #[serde(borrow)]
    pub command: Cow<'t, str>,
    pub exit_code: Option<i32>,
    pub before: u64,
    pub after: u64,
}

impl<'t> Row<'t> {
    /// `None` unless the origin tells of a result.
    pub fn of(id: &'t Id, origin: &'t Origin) -> Option<Self> {
        let given = origin.given.as_ref()?;
        Some(Self {
            version: VERSION,
            id: id.as_str().into(),
            at: given.at,
            came_back: false,
            host: given.host.as_str().into(),
            project: given.project.as_deref().unwrap_or_default().into(),
            command: origin.title().into(),
            exit_code: origin.exit_code,
            before: given.before,
            after: given.after,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [&b"\n"[..], &serde_json::to_vec(self).expect("holds only text and numbers")].concat()
    }
}

/// The rows that this release can read, the oldest first.
pub(super) fn rows(journal: &str) -> impl Iterator<Item = Row<'_>> {
    journal.lines().filter_map(|line| serde_json::from_str::<Row>(line).ok()).filter(|row| row.version == VERSION)
}

impl Store {
    /// Notes that an agent has read the record.
    pub fn note_return(&self, id: &Id) -> io::Result<()> {
        let at = jiff::Timestamp::now().as_millisecond();
        let row = Row { version: VERSION, id: id.as_str().into(), at, came_back: true, ..Row::default() };
        self.lock().and_then(|_lock| self.append(&row.to_bytes()))
    }

    /// Needs the lock.
    pub(super) fn append(&self, row: &[u8]) -> io::Result<()> {
        let mut journal = private_fs::open_for_update(&self.journal_path())?;
        io::Seek::seek(&mut journal, io::SeekFrom::End(0))?;
        journal.write_all(row)
    }

    /// Empty if there is none, or it cannot be read. The records then tell most of what it would.
    pub(super) fn journal(&self) -> String {
        let mut bytes = Vec::new();
        private_fs::options().open(self.journal_path()).and_then(|mut file| file.read_to_end(&mut bytes)).ok();
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// Its size once it has been pruned, at most.
    pub(super) fn journal_bytes(&self) -> u64 {
        self.journal_path().symlink_metadata().map_or(0, |found| found.len()).min(self.journal_limit())
    }

    /// Drops the rows of records that are gone, those older than `days`, and the oldest past the limit. Needs the lock.
    pub(super) fn prune_journal(&self, days: Option<u64>) -> io::Result<()> {
        let (journal, ids) = (self.journal(), self.ids()?);
        let ids: HashSet<&str> = ids.iter().map(Id::as_str).collect();
        let is_wanted = |line: &&str| {
            let is_old = |row: &Row, days| {
                super::retention::is_older(UNIX_EPOCH + Duration::from_millis(row.at.unsigned_abs()), days)
            };
            serde_json::from_str::<Row>(line)
                .is_ok_and(|row| ids.contains(&*row.id) && !days.is_some_and(|days| is_old(&row, days)))
        };
        let mut bytes = 0;
        let has_room = |line: &&str| {
            bytes += line.len() as u64 + 1;
            bytes <= self.journal_limit()
        };
        let kept: Vec<&str> = journal.lines().rev().filter(is_wanted).take_while(has_room).collect();
        match kept.into_iter().rev().flat_map(|line| ["\n", line]).collect::<String>() {
            kept if kept.len() == journal.len() => Ok(()),
            kept if kept.is_empty() => std::fs::remove_file(self.journal_path()),
            kept => private_fs::write(&self.journal_path(), kept.as_bytes()),
        }
    }

    fn journal_limit(&self) -> u64 {
        self.max_bytes / 100 * PERCENT_OF_STORE
    }

    fn journal_path(&self) -> PathBuf {
        self.root.join(NAME)
    }
}
