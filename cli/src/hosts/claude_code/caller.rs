//! Finds out which agent of a session has asked for a command, and whether it waits. The shell is told neither.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::hosts::host_files::files_in;
use crate::transcript::Live;

/// A call that has no result yet is among the last records.
const TAIL_BYTES: u64 = 256 << 10;
/// A subagent that has written nothing for this long is not waiting for a command.
const IDLE: Duration = Duration::from_secs(60 * 60);

#[derive(PartialEq, Eq)]
pub enum Caller {
    /// The agent's id is empty for the main one, and `None` if several wait for this command.
    Waiting { agent: Option<String> },
    /// The command was started in the background.
    Gone,
}

/// The main agent, while it has started no other.
pub fn only_agent(transcript: &Path) -> Option<Caller> {
    (!subagents_folder(transcript).exists()).then(|| Caller::Waiting { agent: Some(String::new()) })
}

/// `None` if no transcript has a call of this command that lacks its result.
pub fn find(transcript: &Path, line: &str) -> Option<Caller> {
    let subagents = files_in(&subagents_folder(transcript), "jsonl").unwrap_or_default();
    let named =
        subagents.iter().filter_map(|path| Some((path.file_stem()?.to_str()?.strip_prefix("agent-")?, &**path)));
    let calls = |(agent, path)| open_calls(path, line).into_iter().flatten().map(move |call| (agent, call));
    let calls: Vec<(&str, Value)> = named.chain([("", transcript)]).flat_map(calls).collect();
    if calls.iter().any(|(_, call)| !matches!(call["input"]["run_in_background"], Value::Null | Value::Bool(false))) {
        return Some(Caller::Gone);
    }
    let (agent, _) = calls.first()?;
    Some(Caller::Waiting { agent: calls.iter().all(|(other, _)| other == agent).then(|| (*agent).into()) })
}

fn subagents_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

fn open_calls(transcript: &Path, line: &str) -> Option<Vec<Value>> {
    transcript.metadata().ok()?.modified().ok().filter(|&at| at + IDLE > SystemTime::now())?;
    let mut calls: Vec<Value> = Vec::new();
    for record in Live::tail(transcript, TAIL_BYTES).ok()?.records(|_| true) {
        let is_turn = record["type"] == "assistant" || record["type"] == "user";
        for block in record["message"]["content"].as_array().filter(|_| is_turn).into_iter().flatten() {
            if block["input"]["command"].as_str().map(str::trim) == Some(line.trim()) {
                calls.push(block.clone());
            }
            calls.retain(|call| call["id"] != block["tool_use_id"]);
        }
    }
    Some(calls)
}
