//! Where a report's numbered results are. A long replay leaves this in the cache, so that `--show` reads only one file.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use crate::config::context::Context;
use crate::conversation::fingerprint;
use crate::display::wording::counted;
use crate::system::state::{Age, Series, StateFile, Versioned};

const FILES: Series = Series { max_files: 8, age: Age::ByLastChange, includes: |name| name.ends_with(".json") };
/// Nobody has an older report on the screen.
const MAX_AGE: Duration = Duration::from_hours(24);

/// It holds paths and hashes, and no text of any transcript.
#[derive(Deserialize, Serialize)]
pub struct Numbers {
    version: u64,
    /// Result N is at index N - 1.
    results: Vec<Numbered>,
}

#[derive(Deserialize, Serialize)]
pub struct Numbered {
    pub path: PathBuf,
    pub conversation: u64,
    pub fingerprint: u64,
    /// The keys of the names that it lost. One file cannot tell which of them a model guessed elsewhere.
    pub lost: Vec<u64>,
}

impl Versioned for Numbers {
    const VERSION_KEY: &str = "version";
    const VERSION: u64 = 1;
}

impl Numbers {
    pub(super) fn new(results: Vec<Numbered>) -> Self {
        Self { version: Self::VERSION, results }
    }

    /// Those of the last report that `invocation` gave in this folder.
    pub fn load(context: &Context, invocation: &str) -> Option<Self> {
        let file = file(context, invocation)?;
        file.path().metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < MAX_AGE)?;
        file.load().ok()?
    }

    /// A failure only makes `--show` slower.
    pub fn save(&self, context: &Context, invocation: &str) -> Option<()> {
        file(context, invocation)?.replace(&serde_json::to_vec(self).ok()?).ok()
    }

    pub(super) fn get(&self, number: usize) -> anyhow::Result<&Numbered> {
        let known = counted(self.results.len() as u64, "result");
        let found = number.checked_sub(1).and_then(|index| self.results.get(index));
        found.with_context(|| format!("there is no result {number}: this replay has {known} to show, from 1"))
    }
}

fn file(context: &Context, invocation: &str) -> Option<StateFile> {
    let name = fingerprint(&[env!("CARGO_PKG_VERSION"), &context.current_dir()?.to_string_lossy(), invocation]);
    Some(FILES.file(context.cache_dir()?.join("replay").join(format!("{name:016x}.json"))))
}
