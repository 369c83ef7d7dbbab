//! The name of a record. Only a valid id ever becomes part of a path.

use std::fmt;
use std::str::FromStr;

/// Hex digits in a new evidence id. With 64 bits, a collision needs billions of records.
const EVIDENCE_DIGITS: usize = 16;
/// Hex digits in a new artifact id, as in Noisegate.
const ARTIFACT_DIGITS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    /// `ev_`: redacted text under a header.
    Evidence,
    /// `ng_`: raw bytes, in Noisegate's format.
    Artifact,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Id(String);

impl Id {
    pub fn evidence(sha256: &str) -> Self {
        Self(format!("ev_{}", &sha256[..EVIDENCE_DIGITS]))
    }

    pub fn artifact(sha256: &str) -> Self {
        Self(format!("ng_{}", &sha256[..ARTIFACT_DIGITS]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn kind(&self) -> IdKind {
        if self.0.starts_with("ev_") { IdKind::Evidence } else { IdKind::Artifact }
    }

    pub(super) fn names(&self, sha256: &str) -> bool {
        sha256.starts_with(&self.0[3..])
    }

    pub(super) fn file_name(&self) -> String {
        format!("{self}.txt")
    }

    pub(super) fn of_file(name: &str) -> Option<Self> {
        name.strip_suffix(".txt")?.parse().ok()
    }
}

impl FromStr for Id {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let has_digits = |prefix: &str, least: usize| {
            text.strip_prefix(prefix).is_some_and(|digits| {
                (least..=64).contains(&digits.len())
                    && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
            })
        };
        anyhow::ensure!(
            has_digits("ev_", 12) || has_digits("ng_", ARTIFACT_DIGITS),
            "invalid id {:?}: an id is ev_ or ng_ followed by hex digits, as a result's last marker gives it",
            text.chars().take(80).collect::<String>(),
        );
        Ok(Self(text.into()))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
