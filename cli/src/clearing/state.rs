//! The markers of each conversation. They are kept word for word, since any later request must have the same bytes.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::context::Context;
use crate::conversation::{ConversationId, fingerprint};
use crate::evidence::Id;
use crate::system::private_fs;
use crate::system::state::{Age, Series, StateFile, Unreadable, Versioned};

/// The cache of a conversation that so many others have followed is long gone.
const FILES: Series = Series { max_files: 500, age: Age::ByLastChange, includes: |name| name.ends_with(".json") };
/// Past this many, those go that the host no longer sends.
pub const MAX_MARKERS: usize = 1_000;

#[derive(Default, Deserialize, Serialize)]
pub struct State {
    version: u64,
    /// The time of the last request, in seconds since the epoch.
    pub asked: Option<f64>,
    /// Stands for the owner of the records, if they have one.
    pub owner: Option<u64>,
    pub cleared: Vec<Cleared>,
}

#[derive(Deserialize, Serialize)]
pub struct Cleared {
    pub key: u64,
    pub record: String,
    /// Redacted.
    pub subject: String,
    pub marker: String,
}

impl Versioned for State {
    const VERSION_KEY: &str = "version";
    const VERSION: u64 = 1;
}

impl State {
    /// A damaged file counts as empty.
    fn parse(bytes: &[u8]) -> io::Result<Self> {
        match Self::from_json(bytes) {
            Err(Unreadable::Damaged(_)) => Ok(Self::default()),
            state => state.map_err(io::Error::other),
        }
    }

    pub fn read(context: &Context, id: &ConversationId) -> io::Result<Self> {
        Self::parse(&FILES.file(folder(context)?.join(id.file_name("json"))).read()?)
    }

    /// Gives the state as it is afterwards.
    pub fn update(context: &Context, id: &ConversationId, change: impl FnOnce(&mut Self)) -> io::Result<Self> {
        let (folder, mut state) = (folder(context)?, Self::default());
        private_fs::create_dir(&folder)?;
        FILES.file(folder.join(id.file_name("json"))).update(|old| {
            state = Self { version: Self::VERSION, ..Self::parse(old)? };
            change(&mut state);
            Ok(serde_json::to_vec(&state)?)
        })?;
        Ok(state)
    }
}

/// Adds to the error about a record that is gone which call gives the text again. Only a cleared result's is known.
pub fn with_remedy(context: &Context, id: &Id, owner: Option<&str>, error: anyhow::Error) -> anyhow::Error {
    let paths = folder(context).and_then(|folder| FILES.list(&folder)).unwrap_or_default();
    let states = paths.into_iter().rev().filter_map(|path| State::parse(&StateFile::at(path).read().ok()?).ok());
    let own = states.filter(|state| owner.is_none_or(|owner| state.owner == Some(fingerprint(&[owner]))));
    match own.flat_map(|state| state.cleared).find(|cleared| cleared.record == id.as_str()) {
        Some(cleared) => anyhow::anyhow!("{error:#}. It was the result of `{}`", cleared.subject),
        None => error,
    }
}

fn folder(context: &Context) -> io::Result<PathBuf> {
    Ok(context.data_dir().ok_or_else(|| io::Error::other("there is no home folder"))?.join("cleared"))
}
