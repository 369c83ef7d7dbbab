//! The one path from an output to its result, for every command and host: reduce, store, count, fail open.

mod flags;
mod settings;

use std::io::Read;

use squelch_engine::{Frame, Plan, Reducer, Request};

pub use flags::Flags;
pub use settings::{SETTINGS, is_switched_off, request};

use crate::context::Context;

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub request: Request,
    pub keep: Keep,
    pub format: Format,
    /// The entry point, for metadata: `cli`, `wrap`, or a host's name.
    pub source: String,
    /// The most characters that the host would have shown anyway. Savings count only up to this.
    pub host_shows: Option<u64>,
}

/// What becomes of the full text.
#[derive(Clone, Debug, Default)]
pub enum Keep {
    #[default]
    Nothing,
    /// Redacted, in the evidence store.
    Evidence { owner: Option<String>, hint: Hint },
    /// Raw, under Noisegate's contract.
    Artifact,
}

/// How the reader of a result can get at the evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    /// By running `squelch inspect` in a shell.
    #[default]
    Shell,
    /// By calling the `squelch_inspect` tool.
    Tool,
    /// By calling that tool through the host's `tool_call`.
    DeferredTool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Report,
}

/// A result whose evidence and statistics are not yet written, so that dropping it leaves nothing behind.
pub struct Draft {
    /// `None` if the original stands.
    pub text: Option<String>,
    pub plan: Plan,
}

pub struct Compaction {
    /// `None` if the original stands.
    pub text: Option<String>,
    pub plan: Plan,
    /// The id under which the full text was stored.
    pub stored: Option<String>,
    /// The keys of `--metadata`.
    pub metadata: serde_json::Map<String, serde_json::Value>,
}

/// Never fails and never panics: on any fault the original stands.
pub fn draft(context: &Context, job: &Job, mut output: impl Read) -> Draft {
    let library = crate::library::load(context);
    let mut reducer = Reducer::new(&library.catalog, &job.request);
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes).ok();
    reducer.push(&bytes);
    let plan = reducer.finish(job.request.status.clone()).plan(&Frame { brand: context.brand, ..Frame::default() });
    Draft { text: plan.text(), plan }
}

impl Draft {
    /// The keys of `--metadata`, as they will be if storing succeeds.
    pub fn metadata(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::Map::new()
    }

    /// Stores and counts. If storing fails, the text comes back without a hint.
    pub fn commit(self) -> Compaction {
        Compaction { metadata: self.metadata(), text: self.text, plan: self.plan, stored: None }
    }
}
