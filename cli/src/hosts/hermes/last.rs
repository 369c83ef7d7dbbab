//! Each profile's last compaction, which `/squelch explain` tells of.

use std::path::PathBuf;
use std::sync::Arc;

use super::recent::Recent;
use crate::call::ToolCall;
use crate::envelope::Subject;
use crate::evidence::Id;

/// Profiles whose last compaction is held in memory.
const MAX_PROFILES: usize = 8;

pub type LastCompactions = Recent<Option<PathBuf>, Arc<Last>, MAX_PROFILES>;

pub struct Last {
    pub call: ToolCall,
    pub input: Input,
}

pub enum Input {
    Text(String),
    /// The text was too long to hold; this is its record, if one was made.
    Stored(Option<Id>),
}

impl Last {
    pub fn of(subject: Subject) -> Self {
        Self { call: subject.call, input: Input::Text(subject.text) }
    }

    pub fn stored(call: ToolCall, id: Option<&str>) -> Self {
        Self { call, input: Input::Stored(id.and_then(|id| id.parse().ok())) }
    }

    /// `wrap` ran in another process, and its hint is all that tells of its record.
    pub fn wrapped(call: ToolCall, result: &str) -> Option<Self> {
        let markers = result.lines().rev().filter(|line| line.starts_with('['));
        let mut words = markers.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Some(Self { call, input: Input::Stored(Some(words.find_map(|word| word.parse().ok())?)) })
    }
}
