//! The messages of the hook protocol.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::call::host_view::HostView;
use crate::config::context::Context;
use crate::envelope::Verbosity;

/// The version that this release speaks. New keys and events do not change it.
pub const PROTOCOL: u64 = 1;

/// The variables that the shim reads anew for each event.
const FORWARDED_PREFIXES: [&str; 4] = ["SQUELCH_", "NOISEGATE", "RTK_HERMES_", "DEGENERACY_GUARD_"];

/// What every version of an event has, so that even a refusal reaches the right caller.
#[derive(Deserialize)]
pub struct Header<'a> {
    pub protocol: Option<Value>,
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "event")]
    pub name: String,
    #[serde(default)]
    pub arguments: Value,
    home: Option<PathBuf>,
    cwd: Option<PathBuf>,
    env: Option<BTreeMap<String, String>>,
    #[serde(default)]
    pub host: HostFacts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HostFacts {
    /// Where commands run; `None` if the shim could not find out.
    pub backend: Option<String>,
    pub tools: ToolAccess,
    /// The most characters of a command's output that Hermes shows.
    pub shows: Option<u64>,
    /// Whether a rewrite is made in the arguments that later hooks see.
    pub edits_in_place: bool,
    /// Whether the shim can set `BASH_ENV` for a command, and forwards `transform_terminal_output`.
    pub records: bool,
    /// How much a compacted result says about itself.
    pub metadata: Verbosity,
}

impl HostFacts {
    pub fn view(&self) -> HostView {
        self.shows.map_or_else(HostView::default, |chars| HostView::ends(chars, 40))
    }

    pub fn is_local(&self) -> bool {
        self.backend.as_deref() == Some("local")
    }
}

/// How the model reaches our tools.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolAccess {
    #[default]
    Direct,
    Deferred,
    Absent,
}

impl Event {
    /// Starts afresh, so that edits to the settings apply from the next event on.
    pub fn context(&self, process: &Context) -> Context {
        let mut vars = process.vars.clone();
        if let Some(env) = &self.env {
            let forwarded = |name: &String| FORWARDED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            vars.extend(inherited.filter(forwarded).map(|name| (name, None)));
            vars.extend(
                env.iter().filter(|(name, _)| forwarded(name)).map(|(name, value)| (name.clone(), Some(value.clone()))),
            );
        }
        Context {
            spelling: process.spelling,
            profile: self.home.clone().or_else(|| process.profile.clone()),
            rules_dir: process.rules_dir.clone(),
            cwd: self.cwd.clone(),
            vars,
            ..Context::default()
        }
    }

    /// A string among the arguments; empty if there is none.
    pub fn text(&self, key: &str) -> &str {
        self.arguments[key].as_str().unwrap_or_default()
    }

    /// Whether a script under `execute_code` made the call. It gets the result as data, not to read.
    pub fn is_nested_call(&self) -> bool {
        self.arguments["tool_call_id"] == ""
    }
}

#[derive(Default, Serialize)]
pub struct Answer {
    pub result: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran: Option<Ran>,
    /// What `BASH_ENV` must be until the call has its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
    /// For the person. The shim shows it unless the last reply had it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

impl Answer {
    pub fn of(result: impl Into<Value>) -> Self {
        Self { result: result.into(), ..Self::default() }
    }

    pub fn warning_of(warnings: &[String]) -> Self {
        if warnings.is_empty() {
            return Self::default();
        }
        Self::logging(Level::Warning, format!("Squelch: {}", warnings.join("; ")))
    }

    pub fn logging(level: Level, message: String) -> Self {
        Self { log: Some(Log { level, message }), ..Self::default() }
    }
}

/// A rewrite that awaits Hermes' verdict on both of its forms.
#[derive(Clone, Deserialize, Serialize)]
pub struct Proposal {
    pub original: String,
    pub rewritten: String,
}

/// The command that the model asked for, where Hermes ran its rewritten form.
#[derive(Serialize)]
pub struct Ran {
    pub command: String,
    pub cwd: Option<PathBuf>,
}

/// A line for Hermes' log.
#[derive(Serialize)]
pub struct Log {
    level: Level,
    message: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
}

#[derive(Serialize)]
pub struct Reply<'a> {
    protocol: u64,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body {
    Answer(Box<Answer>),
    Error { error: String },
}

impl<'a> Reply<'a> {
    pub fn new(id: Option<&'a RawValue>, outcome: anyhow::Result<Answer>) -> Self {
        let body = outcome
            .map_or_else(|error| Body::Error { error: format!("{error:#}") }, |answer| Body::Answer(answer.into()));
        Self { protocol: PROTOCOL, id, body }
    }
}
