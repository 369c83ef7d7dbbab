//! What a host's saved conversations say, as events that are the same for every host.
//!
//! No host promises its format, so nothing in a transcript is fatal: what cannot be read is reported as a [`Skip`].

mod database;
mod find;
mod json;
mod live;
mod reading;

use std::path::PathBuf;

use serde_json::Value;
use squelch_engine::Status;

pub use database::{Database, text_of};
pub use find::{Found, Transcript, find};
pub use json::{Body, Count, Text, parse};
pub use live::Live;
pub use reading::Reading;

use crate::config::context::Context;

/// How one host's transcripts are found, told from others and read.
pub struct Reader {
    pub host: &'static str,
    /// The files and folders in which the host keeps them. They need not exist.
    pub places: fn(&Context) -> Vec<PathBuf>,
    pub json: Option<JsonFormat>,
    pub database: Option<DatabaseFormat>,
    /// The names of the host's own tools, for each kind but [`ToolKind::Other`].
    pub tools: &'static [(ToolKind, &'static [&'static str])],
}

pub struct JsonFormat {
    /// Pieces of JSON, without white space. A file belongs to the host whose mark comes first in it.
    pub marks: &'static [&'static str],
    pub read: fn(&mut Reading) -> Result<(), Skip>,
}

pub struct DatabaseFormat {
    /// The tables that tell this host's database from others.
    pub tables: &'static [&'static str],
    pub read: fn(&Database, &mut Reading) -> rusqlite::Result<()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Shell,
    Read,
    Search,
    Edit,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Model,
    User,
}

/// A tool call that awaits its result.
pub struct Request {
    pub id: String,
    pub tool: String,
    pub kind: ToolKind,
    pub arguments: Value,
}

impl Request {
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str()
    }
}

/// A tool's result as the model got it, without the lines that the host puts around a command's output.
#[derive(Clone, Debug)]
pub struct Shown<'a> {
    pub kind: ToolKind,
    pub output: &'a str,
    /// `None` for other tools than the shell, and where the transcript does not say.
    pub command: Option<&'a str>,
    pub status: Option<Status>,
    /// Whether this is further output of a command that an earlier call started.
    pub is_poll: bool,
    /// Whether a script may have worked with the output, which is then left whole.
    pub is_for_script: bool,
}

impl<'a> Shown<'a> {
    pub fn of_tool(request: &Request, output: &'a str) -> Self {
        Self { kind: request.kind, output, command: None, status: None, is_poll: false, is_for_script: false }
    }

    pub fn of_shell(command: Option<&'a str>, output: &'a str, exit_code: Option<i32>) -> Self {
        let status = exit_code.map(Status::Exit);
        Self { kind: ToolKind::Shell, output, command, status, is_poll: false, is_for_script: false }
    }

    pub fn polled(self) -> Self {
        Self { is_poll: true, ..self }
    }
}

/// What one request to the model took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tokens {
    /// Of the input, whether or not it was then written to the cache.
    pub uncached: u64,
    pub cached: u64,
    pub output: u64,
}

impl Tokens {
    /// For a host whose count of the input includes what the cache held.
    pub fn of_all_input(input: u64, cached: u64, output: u64) -> Self {
        Self { uncached: input.saturating_sub(cached), cached, output }
    }
}

pub enum Event<'a> {
    /// The model starts to answer a request, or goes on if `id` is that of the last.
    Reply {
        id: &'a str,
        /// Equal for the copies of one reply.
        fingerprint: u64,
        /// In seconds since the epoch.
        time: Option<f64>,
    },
    /// The count for the latest reply, in place of any earlier one.
    Counted(Tokens),
    /// Prose, reasoning or a call's arguments.
    Wrote(Speaker, &'a str),
    Result {
        /// Equal for the copies of one call, which a resumed or forked conversation saves again.
        fingerprint: u64,
        request: &'a Request,
        shown: Shown<'a>,
    },
    /// The host replaced the conversation so far with a summary.
    Compaction,
}

/// Something that was left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    /// A record of this type, which the reader does not know.
    Unknown(String),
    Damaged,
    /// The file ends within a record, as one that is being written may.
    Cut,
    TooLarge,
    Locked,
    /// A file in no host's format.
    Foreign,
    Unreadable(String),
}

impl From<std::io::Error> for Skip {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

pub trait Listener {
    /// One file may hold several conversations, and a subagent's events may come between its parent's.
    fn hear(&mut self, conversation: &str, event: Event);

    /// Whether the events of this conversation are wanted.
    fn follows(&self, conversation: &str) -> bool;

    /// The time of the events that follow, as JSON in the host's own form.
    fn at(&mut self, _time: &str) {}

    fn skipped(&mut self, skip: Skip);

    /// So many more bytes of the file are behind the reader.
    fn advanced(&mut self, bytes: u64);
}
