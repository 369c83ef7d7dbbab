//! The failures of one run, in a form that can be stored and compared with the next run's.

use std::collections::BTreeSet;

/// A fingerprint for each failing test or error. It stands for a test's name, or an error's file and message, without
/// line numbers or timings, and holds no text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failures(BTreeSet<u64>);

impl Failures {
    /// Store it with the fingerprints: those of another version cannot be compared.
    pub const VERSION: u32 = 1;

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }

    pub fn contains(&self, fingerprint: u64) -> bool {
        self.0.contains(&fingerprint)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<u64> for Failures {
    fn from_iter<I: IntoIterator<Item = u64>>(fingerprints: I) -> Self {
        Self(fingerprints.into_iter().collect())
    }
}
