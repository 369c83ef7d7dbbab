//! The stored form of each command's last failures.

use serde::{Deserialize, Serialize};
use squelch_engine::Failures;

use crate::system::state::Versioned;

/// Past this many commands, the one that ran longest ago is forgotten.
pub const MAX_RUNS: usize = 16;
/// A run with more failures is not compared.
pub const MAX_FAILURES: usize = 2_000;

#[derive(Deserialize, Serialize)]
pub struct Runs {
    version: u64,
    /// The version of the engine's fingerprints.
    fingerprints: u32,
    /// Each command's key and failures, the latest last.
    runs: Vec<(u64, Vec<Failure>)>,
}

/// Version 1 did not store how it failed.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Failure {
    WithManner(u64, u64),
    Alone(u64),
}

impl Versioned for Runs {
    const VERSION_KEY: &str = "version";
    const VERSION: u64 = 2;
}

impl Runs {
    /// State that is damaged, or of a newer version, counts as none.
    pub fn parse(bytes: &[u8]) -> Self {
        let is_current = |state: &Self| state.fingerprints == Failures::VERSION;
        let empty = || Self { version: Self::VERSION, fingerprints: Failures::VERSION, runs: Vec::new() };
        Self::from_json(bytes)
            .ok()
            .filter(is_current)
            .map_or_else(empty, |state| Self { version: Self::VERSION, ..state })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("holds only numbers")
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn failures(&self, key: u64) -> Option<Failures> {
        let pair = |failure: &Failure| match *failure {
            Failure::WithManner(fingerprint, manner) => (fingerprint, manner),
            Failure::Alone(fingerprint) => (fingerprint, 0),
        };
        self.runs.iter().find(|(other, _)| *other == key).map(|(_, failures)| failures.iter().map(pair).collect())
    }

    pub fn forget(&mut self, key: u64) {
        self.runs.retain(|(other, _)| *other != key);
    }

    pub fn insert(&mut self, key: u64, failures: &Failures) {
        self.forget(key);
        if failures.len() <= MAX_FAILURES {
            self.runs.push((key, failures.iter().map(|(it, manner)| Failure::WithManner(it, manner)).collect()));
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS));
        }
    }
}
