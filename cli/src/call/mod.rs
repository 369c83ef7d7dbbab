//! One call of a tool, as every host, transcript and command describes it, and how its result is to be given.

pub mod compaction;
pub mod host_view;
pub mod settings;

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use squelch_engine::command::ShellLine;
use squelch_engine::plan::Loss;
use squelch_engine::{Size, Status};

use crate::call::host_view::HostView;
use crate::conversation::ConversationId;

/// What is known about an output. The output itself travels beside it as a stream, since it can be of any size.
#[derive(Clone, Debug, Default)]
pub struct ToolCall {
    pub conversation: Option<ConversationId>,
    /// The host's name for the tool, where that has a say in what stays exact.
    pub tool: Option<String>,
    /// The shell line; empty if unknown.
    pub command: ShellLine,
    /// The folder in which the line started.
    pub cwd: Option<PathBuf>,
    pub status: Option<Status>,
    /// The commands of the line in the order of their output, if their boundaries were recorded.
    pub parts: Vec<Part>,
    /// The lines of the same output that an earlier look has had.
    pub lines_before: u64,
    /// Set if the output is not whole: what was lost before it came here.
    pub loss: Option<Loss>,
}

/// One command or pipeline of a line.
#[derive(Clone, Debug)]
pub struct Part {
    pub command: ShellLine,
    /// The offset in bytes at which its output ends. What follows the last part stays exact.
    pub end: u64,
    pub status: Option<Status>,
    pub piped: Option<Piped>,
}

/// A test, build or install whose output the agent sent through a filter.
#[derive(Clone, Debug)]
pub struct Piped {
    pub command: ShellLine,
    /// The filter's name, such as `tail`.
    pub filter: String,
    pub status: Option<Status>,
    /// Whether the line got no further, as after a timeout.
    pub stops_line: bool,
    /// Whether the filter stopped reading before the command had ended.
    pub is_cut_short: bool,
    /// A copy of what the command wrote to the pipe.
    pub output: Arc<File>,
}

/// How a result is to be given.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    pub storage: Storage,
    pub format: Format,
    /// The entry point or host, for metadata and statistics.
    pub source: String,
    /// The tool's name for reports and metadata, where the call names none.
    pub tool_label: Option<String>,
    pub host_shows: HostView,
    /// The host's own lines around the result, which count against the budget.
    pub surround: Size,
    /// Whether the reader's shell has this process's PATH, so that a hint may name the program without its folder.
    pub shares_path: bool,
}

impl Delivery {
    /// For a result that only tests the rules. It leaves room for a hint, and no secret keeps it whole.
    pub fn on_trial() -> Self {
        let storage = Storage::Evidence { owner: None, hint: Hint::DeferredTool };
        Self { storage, host_shows: HostView::start(0), ..Self::default() }
    }

    pub fn tool_name<'a>(&'a self, call: &'a ToolCall) -> Option<&'a str> {
        call.tool.as_deref().or(self.tool_label.as_deref())
    }
}

/// What becomes of the full text.
#[derive(Clone, Debug, Default)]
pub enum Storage {
    /// Nobody asked for it.
    #[default]
    Nothing,
    /// It is wanted, but the reader could not get at it.
    OutOfReach,
    /// Redacted, in the evidence store.
    Evidence { owner: Option<String>, hint: Hint },
    /// Raw, under Noisegate's contract.
    Artifact,
}

/// How the reader of a result can get at the evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Hint {
    /// By running `squelch inspect` in a shell
    #[default]
    Shell,
    /// By calling the `squelch_inspect` tool
    Tool,
    /// By calling that tool through the host's `tool_call`
    DeferredTool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Report,
}
