//! Bounds the store by age and size. A small ledger says when a scan of the folder is due.

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use super::{Id, IdKind, Store, counted, grouped};
use crate::system::state::{StateFile, Versioned};

/// Starts the name of a record that is being written. Its writer holds the store's lock.
pub(super) const TEMP_PREFIX: &str = ".squelch.";

const DAY: u64 = 24 * 60 * 60;
const LEDGER: &str = ".usage";
/// A full store is cut to this share of its limit, so that the next writers need not scan again.
const PERCENT_AFTER_EVICTION: u64 = 90;

/// Only a cache: a ledger that cannot be read, or has a newer version, is rebuilt by a scan.
#[derive(Deserialize, Serialize)]
struct Ledger {
    version: u64,
    /// Never less than the true size, since it is written before the record.
    bytes: u64,
    /// Seconds since the epoch.
    scanned_at: u64,
    oldest: String,
}

impl Versioned for Ledger {
    const VERSION_KEY: &str = "version";
    const VERSION: u64 = 1;
}

#[derive(Default, Serialize)]
pub struct Purged {
    pub records: u64,
    pub bytes: u64,
}

impl fmt::Display for Purged {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "purged {}, {} bytes", counted(self.records, "record"), grouped(self.bytes))
    }
}

impl Store {
    pub fn policy(&self) -> String {
        let age = if self.retention_days == 0 {
            "with no expiry".into()
        } else {
            format!("for {}", counted(self.retention_days, "day"))
        };
        format!("kept {age}, up to {} MB", self.max_bytes / 1_000_000)
    }

    /// Removes what has expired. If nothing has, it takes no lock and writes nothing.
    pub fn expire(&self) -> io::Result<()> {
        if self.scan()?.first().is_some_and(|oldest| self.has_expired(&oldest.id, oldest.modified)) {
            self.purge(None)?;
        }
        Ok(())
    }

    /// Removes every record older than `days`, or by default than the retention period.
    pub fn purge(&self, days: Option<u64>) -> io::Result<Purged> {
        let mut purged = Purged::default();
        if !self.exists()? {
            return Ok(purged);
        }
        let _lock = self.lock()?;
        let days = days.or(Some(self.retention_days).filter(|&days| days > 0));
        for entry in self.scan()?.iter().filter(|entry| days.is_some_and(|days| is_older(entry.modified, days))) {
            self.remove(&entry.id)?;
            purged.records += 1;
            purged.bytes += entry.bytes;
        }
        self.remove_leftovers()?;
        self.prune_journal(days)?;
        remove_file(&self.root.join(LEDGER)).map(|()| purged)
    }

    /// Noisegate's artifacts never expire, so those in a folder that it may share are left alone.
    pub(super) fn retains(&self, id: &Id) -> bool {
        id.kind() == IdKind::Evidence || !self.is_chosen
    }

    pub(super) fn has_expired(&self, id: &Id, modified: SystemTime) -> bool {
        self.retains(id) && self.retention_days > 0 && is_older(modified, self.retention_days)
    }

    /// Books a record that is about to be written, over an earlier copy of `replaced` bytes. Needs the lock.
    pub(super) fn make_room(&self, id: &Id, bytes: u64, replaced: u64) -> io::Result<()> {
        if bytes > self.max_bytes {
            return Err(io::Error::other("the record is larger than evidence.max_store_mb"));
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        StateFile::at(self.root.join(LEDGER)).update(|old| {
            let booked = Ledger::from_json(old)
                .ok()
                .map(|ledger| Ledger { bytes: ledger.bytes.saturating_add(bytes.saturating_sub(replaced)), ..ledger })
                .filter(|ledger| ledger.bytes <= self.max_bytes)
                .filter(|ledger| now.abs_diff(ledger.scanned_at) < DAY && self.is_live(&ledger.oldest));
            let ledger = booked.map_or_else(|| self.sweep(id, bytes, now), Ok)?;
            // Padded to one length, so that it is replaced in place by a single write.
            Ok(format!("{:<199}\n", serde_json::to_string(&ledger)?).into())
        })
    }

    fn is_live(&self, id: &str) -> bool {
        id.parse().is_ok_and(|id| self.modified(&id).is_some())
    }

    fn sweep(&self, incoming: &Id, incoming_bytes: u64, now: u64) -> io::Result<Ledger> {
        let mut entries = self.scan()?;
        entries.retain(|entry| self.retains(&entry.id) && entry.id != *incoming);
        let mut bytes = incoming_bytes + self.journal_bytes() + entries.iter().map(|entry| entry.bytes).sum::<u64>();
        let mut goal = self.max_bytes;
        let mut oldest = incoming;
        for entry in &entries {
            if !self.has_expired(&entry.id, entry.modified) {
                if bytes <= goal {
                    oldest = &entry.id;
                    break;
                }
                goal = self.max_bytes / 100 * PERCENT_AFTER_EVICTION;
            }
            self.remove(&entry.id)?;
            bytes -= entry.bytes;
        }
        self.remove_leftovers()?;
        self.prune_journal(Some(self.retention_days).filter(|&days| days > 0)).ok();
        Ok(Ledger { version: Ledger::VERSION, bytes, scanned_at: now, oldest: oldest.to_string() })
    }

    fn remove(&self, id: &Id) -> io::Result<()> {
        remove_file(&self.path(id))?;
        remove_file(&self.owners_path(id))
    }

    /// Removes what a killed writer left, and names the unfinished records. Needs the lock.
    pub(super) fn remove_leftovers(&self) -> io::Result<Vec<String>> {
        let mut unfinished = Vec::new();
        for (name, _) in self.files()?.filter(|(_, found)| !found.is_dir()) {
            let owned = name.strip_suffix(".owners").and_then(|id| id.parse::<Id>().ok());
            if name.starts_with(TEMP_PREFIX) && name.ends_with(".tmp") {
                remove_file(&self.root.join(&name))?;
                unfinished.push(name);
            } else if owned.is_some_and(|id| !self.path(&id).exists()) {
                remove_file(&self.root.join(name))?;
            }
        }
        unfinished.sort();
        Ok(unfinished)
    }
}

/// With 0 days everything is older, even a file from a clock that runs ahead.
pub(super) fn is_older(modified: SystemTime, days: u64) -> bool {
    modified.elapsed().unwrap_or_default() >= Duration::from_secs(days.saturating_mul(DAY))
}

fn remove_file(path: &std::path::Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
