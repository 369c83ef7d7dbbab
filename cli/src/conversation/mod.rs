//! What each conversation has seen, as fingerprints. Losing any of it costs a marker or a fold, never a line.

pub mod names;
pub mod runs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};

use crate::config::context::Context;
use crate::system::private_fs;
use crate::system::state::{Age, Series, StateFile};

/// Past this many files, those that were changed longest ago go.
pub const MAX_FILES: usize = 256;
const FILES: Series = Series { max_files: MAX_FILES, age: Age::ByLastChange, includes: |_| true };

/// One context window: a session's main agent, or one of its subagents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConversationId(u64);

impl ConversationId {
    /// `agent` is empty for the main agent. `None` if the host named no session.
    pub fn new(host: &str, session: &str, agent: &str) -> Option<Self> {
        (!session.is_empty()).then(|| Self(fingerprint(&[host, session, agent])))
    }

    pub fn file_name(&self, extension: &str) -> String {
        format!("{:016x}.{extension}", self.0)
    }
}

/// Stands for some texts in stored state, and is the same in every release.
pub fn fingerprint(texts: &[&str]) -> u64 {
    let hasher = texts.iter().fold(Sha256::new(), |hasher, text| hasher.chain_update(text).chain_update([0]));
    u64::from_be_bytes(*hasher.finalize().first_chunk().expect("a digest has 32 bytes"))
}

/// A kind of state. Each has a versioned and bounded format of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The failures of each command's last run.
    Runs,
    /// The lines that the model was shown.
    Seen,
    /// Not empty once the person has been told something. It is no part of what the model saw.
    Told,
}

impl Topic {
    const OF_THE_MODEL: [Self; 2] = [Self::Runs, Self::Seen];
}

type Key = (ConversationId, Topic);

/// Where the state is kept.
#[derive(Clone)]
pub enum Conversations {
    Folder(PathBuf),
    /// For replay, which changes nothing on disk, and where there is no data folder.
    Memory(Arc<Mutex<HashMap<Key, Vec<u8>>>>),
}

impl Conversations {
    pub fn of(context: &Context) -> Self {
        context.data_dir().map_or_else(Self::in_memory, |data| Self::Folder(data.join("conversations")))
    }

    pub fn in_memory() -> Self {
        Self::Memory(Arc::default())
    }

    /// Empty if there is no state, or it cannot be read.
    pub fn read(&self, id: &ConversationId, topic: Topic) -> Vec<u8> {
        match self {
            Self::Folder(root) => file(root, id, topic).read().unwrap_or_default(),
            Self::Memory(map) => {
                let map = map.lock().unwrap_or_else(PoisonError::into_inner);
                map.get(&(id.clone(), topic)).cloned().unwrap_or_default()
            }
        }
    }

    /// Replaces the state by what `change` makes of it, while other hooks wait.
    pub fn update(&self, id: &ConversationId, topic: Topic, change: impl FnOnce(&[u8]) -> Vec<u8>) {
        match self {
            Self::Folder(root) => {
                let file = file(root, id, topic);
                // State that missed an update would mislead, which no state does not.
                if private_fs::create_dir(root).and_then(|()| file.update(|old| Ok(change(old)))).is_err() {
                    file.remove().ok();
                }
            }
            Self::Memory(map) => {
                let mut map = map.lock().unwrap_or_else(PoisonError::into_inner);
                let state = map.entry((id.clone(), topic)).or_default();
                *state = change(state);
            }
        }
    }

    /// True the first time that it is asked about these words in a session.
    pub fn is_news(&self, host: &str, session: &str, words: &str) -> bool {
        let id = ConversationId(fingerprint(&[host, session, words]));
        let mut is_news = self.read(&id, Topic::Told).is_empty();
        if is_news {
            self.update(&id, Topic::Told, |told| {
                is_news = told.is_empty();
                b"1".into()
            });
        }
        is_news
    }

    /// For a compaction, clear or resume, after which the model no longer has what it saw.
    pub fn forget(&self, id: &ConversationId) {
        for topic in Topic::OF_THE_MODEL {
            match self {
                Self::Folder(root) => drop(file(root, id, topic).remove()),
                Self::Memory(map) => {
                    drop(map.lock().unwrap_or_else(PoisonError::into_inner).remove(&(id.clone(), topic)))
                }
            }
        }
    }
}

fn file(root: &Path, id: &ConversationId, topic: Topic) -> StateFile {
    let extension = match topic {
        Topic::Runs => "runs",
        Topic::Seen => "seen",
        Topic::Told => "told",
    };
    FILES.file(root.join(id.file_name(extension)))
}
