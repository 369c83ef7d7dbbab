//! The failures of one run, in a form that can be stored and compared with the next run's.

use std::collections::BTreeMap;

/// A fingerprint for each failing test or error. It stands for a test's name, or an error's file and message, without
/// line numbers or timings, and holds no text. Each has a second one for how it failed, which is 0 if that is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failures(BTreeMap<u64, u64>);

/// What became of the failures from one run to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub fixed: usize,
    pub new: usize,
    pub unchanged: usize,
    pub different: usize,
    /// They failed in both runs, and it is not known how.
    pub still: usize,
}

impl Failures {
    /// Store it with the fingerprints: those of another version cannot be compared.
    pub const VERSION: u32 = 1;

    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|(&fingerprint, &manner)| (fingerprint, manner))
    }

    pub fn contains(&self, fingerprint: u64) -> bool {
        self.0.contains_key(&fingerprint)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn since(&self, earlier: &Self) -> Changes {
        let mut changes = Changes::default();
        for (fingerprint, manner) in self.iter() {
            *match earlier.0.get(&fingerprint) {
                None => &mut changes.new,
                Some(&before) if before == 0 || manner == 0 => &mut changes.still,
                Some(&before) if before == manner => &mut changes.unchanged,
                Some(_) => &mut changes.different,
            } += 1;
        }
        Changes { fixed: earlier.len() + changes.new - self.len(), ..changes }
    }
}

impl FromIterator<(u64, u64)> for Failures {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(fingerprints: I) -> Self {
        Self(fingerprints.into_iter().collect())
    }
}
