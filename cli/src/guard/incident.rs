//! One private file for each time that the guard saw a loop.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use squelch_engine::degeneracy::{DETECTOR_VERSION, Finding, Pattern, Verdict};

use crate::config::context::Context;
use crate::system::state::{Age, Series, Versioned};

const RECORDS: Series =
    Series { max_files: 200, age: Age::ByName, includes: |name| name.starts_with(PREFIX) && name.ends_with(".json") };
const TAIL_CHARS: usize = 800;
/// A tail is redacted before it is cut, with enough text before it to hold a whole private key.
pub(super) const REDACTED_BYTES: usize = 16 * 1024;
/// Sets our records apart from whatever else is in a folder that the user chose.
const PREFIX: &str = "squelch-";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    PreToolCall,
    OnStreamDelta,
    TransformLlmOutput,
    PostLlmCall,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The call went to the approval gate. Hermes does not tell us the answer.
    Asked,
    Replaced,
    Observed,
    /// A flagged stream ended, and no final answer was changed for it.
    Unconsumed,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::Replaced => "replaced",
            Self::Observed => "observed",
            Self::Unconsumed => "unconsumed",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Incident {
    pub schema: u64,
    pub id: String,
    pub time: String,
    pub detector_version: u32,
    pub hook: Hook,
    pub action: Action,
    pub verdict: Verdict,
    pub pattern: Pattern,
    pub reason: String,
    pub repeats: usize,
    /// The length of the argument or the output.
    pub characters: usize,
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tail: Option<String>,
}

impl Versioned for Incident {
    const VERSION_KEY: &str = "schema";
    const VERSION: u64 = 1;
}

impl Incident {
    pub(super) fn new(hook: Hook, action: Action, session: &str, finding: &Finding, characters: usize) -> Self {
        let now = Timestamp::now();
        let suffix = RandomState::new().hash_one(std::process::id()) as u32;
        Self {
            schema: Self::VERSION,
            id: format!("{PREFIX}{}-{suffix:08x}", now.strftime("%Y%m%dT%H%M%S%.6fZ")),
            time: format!("{now:.0}"),
            detector_version: DETECTOR_VERSION,
            hook,
            action,
            verdict: finding.verdict,
            pattern: finding.pattern,
            reason: finding.to_string(),
            repeats: finding.repeats,
            characters,
            session_id: session.into(),
            tool: None,
            tail: None,
        }
    }

    pub(super) fn with_tool(self, tool: &str) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }

    pub(super) fn with_tail(self, context: &Context, output: &str) -> Self {
        let recent = &output[output.floor_char_boundary(output.len().saturating_sub(REDACTED_BYTES))..];
        let redacted = super::redact(context, recent);
        let start = redacted.char_indices().nth_back(TAIL_CHARS - 1).map_or(0, |(at, _)| at);
        Self { tail: Some(redacted[start..].into()), ..self }
    }

    /// A record that cannot be written must not change what the guard does.
    pub(super) fn record(&self, context: &Context) {
        self.write(context).ok();
    }

    fn write(&self, context: &Context) -> anyhow::Result<()> {
        let file = RECORDS.file(folder(context)?.join(format!("{}.json", self.id)));
        Ok(file.replace(&serde_json::to_vec_pretty(self)?)?)
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self::from_json(&std::fs::read(path)?)?)
    }
}

pub fn folder(context: &Context) -> anyhow::Result<PathBuf> {
    Ok(super::home(context).context("there is no home folder; set SQUELCH_GUARD_HOME")?.join("incidents"))
}

/// The records in `folder`, newest first.
pub fn files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    Ok(RECORDS.list(folder)?.into_iter().rev().collect())
}
