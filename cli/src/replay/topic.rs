//! What a call was for, judged by its tool or its command.

use rustc_hash::FxHashMap;
use squelch_engine::command::{Job, classify};
use squelch_engine::protect::Protection;
use squelch_engine::{Catalog, Request};

use super::names::key;
use crate::transcript::{Shown, ToolKind};

/// Lines whose meaning is remembered. Agents repeat themselves, and parsing a line costs more than most outputs do.
const MAX_REMEMBERED: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Reads,
    Searches,
    Diffs,
    Logs,
    OtherCommands,
    OtherTools,
}

impl Topic {
    pub const ALL: [Self; 6] =
        [Self::Reads, Self::Searches, Self::Diffs, Self::Logs, Self::OtherCommands, Self::OtherTools];

    pub fn title(self) -> &'static str {
        match self {
            Self::Reads => "File reads",
            Self::Searches => "Searches",
            Self::Diffs => "Diffs",
            Self::Logs => "Test and build logs",
            Self::OtherCommands => "Other commands",
            Self::OtherTools => "Other tools",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Purpose {
    pub topic: Topic,
    /// For a test, build or install: stands for what the line runs, whatever filter follows.
    pub work: Option<u64>,
    /// Whether such a line sends the output through a filter of the agent's own, such as `tail`.
    pub is_filtered: bool,
}

impl From<Topic> for Purpose {
    fn from(topic: Topic) -> Self {
        Self { topic, work: None, is_filtered: false }
    }
}

#[derive(Default)]
pub struct Purposes(FxHashMap<u64, Purpose>);

impl Purposes {
    pub fn of(&mut self, catalog: &Catalog, shown: &Shown) -> Purpose {
        let line = match (shown.kind, shown.command) {
            (ToolKind::Shell, Some(line)) => line,
            (ToolKind::Shell, None) => return Topic::OtherCommands.into(),
            (ToolKind::Read, _) => return Topic::Reads.into(),
            (ToolKind::Search, _) => return Topic::Searches.into(),
            (ToolKind::Edit | ToolKind::Other, _) => return Topic::OtherTools.into(),
        };
        if self.0.len() == MAX_REMEMBERED {
            self.0.clear();
        }
        *self.0.entry(key(line)).or_insert_with(|| of_line(catalog, line))
    }
}

fn of_line(catalog: &Catalog, line: &str) -> Purpose {
    let request = Request { command: line.into(), ..Request::default() };
    let command = classify(catalog, &request.command);
    let protection = Protection::new(catalog, &request, &command);
    let otherwise = match protection.decided().map(|exact| exact.class.as_str()) {
        Some("file_read") => return Topic::Reads.into(),
        Some("git_diff" | "patch") => return Topic::Diffs.into(),
        // A search that reads a pipe may be a test's filter.
        Some("source_search") => Topic::Searches,
        _ => Topic::OtherCommands,
    };
    let Some(job) = command.job(catalog) else { return otherwise.into() };
    Purpose {
        topic: Topic::Logs,
        work: request.command.producers().map(|argvs| key(&argvs)),
        is_filtered: job == Job::Piped,
    }
}
