//! Each profile's last compaction, which `/squelch explain` tells of.

use std::path::PathBuf;
use std::sync::Arc;

use super::recent::Recent;
use crate::envelope::Subject;
use crate::evidence::Id;

/// Profiles whose last compaction is held in memory.
const MAX_PROFILES: usize = 8;

pub type LastCompactions = Recent<Option<PathBuf>, Arc<Last>, MAX_PROFILES>;

pub enum Last {
    Held(Box<Subject>),
    /// The text was too long to hold; this is its record, if one was made.
    Stored(Option<Id>),
}
