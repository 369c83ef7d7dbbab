//! Finds out which agent of a session has asked for a command, which its shell is not told.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::hosts::host_files::files_in;

/// A call that has no result yet is among the last records.
const TAIL_BYTES: u64 = 256 << 10;
/// A subagent that has written nothing for this long is not waiting for a command.
const IDLE: Duration = Duration::from_secs(60 * 60);

/// The agent's id, which is empty for the main one. `None` unless exactly one transcript awaits this command's result.
pub fn find(transcript: &Path, line: &str) -> Option<String> {
    let folder = transcript.with_extension("").join("subagents");
    if !folder.exists() {
        return Some(String::new());
    }
    let subagents = files_in(&folder, "jsonl")?;
    let named =
        subagents.iter().filter_map(|path| Some((path.file_stem()?.to_str()?.strip_prefix("agent-")?, &**path)));
    let mut waiting = named.chain([("", transcript)]).filter(|(_, path)| awaits(path, line) == Some(true));
    let (agent, _) = waiting.next()?;
    waiting.next().is_none().then(|| agent.into())
}

fn awaits(transcript: &Path, line: &str) -> Option<bool> {
    let mut file = File::open(transcript).ok()?;
    let about = file
        .metadata()
        .ok()
        .filter(|about| about.modified().is_ok_and(|at| at + IDLE > std::time::SystemTime::now()))?;
    file.seek(SeekFrom::Start(about.len().saturating_sub(TAIL_BYTES))).ok()?;
    let mut open_calls = Vec::new();
    for record in BufReader::new(file).split(b'\n').map_while(Result::ok) {
        let record: Value = serde_json::from_slice(&record).unwrap_or_default();
        let is_turn = record["type"] == "assistant" || record["type"] == "user";
        for block in record["message"]["content"].as_array().filter(|_| is_turn).into_iter().flatten() {
            if block["input"]["command"].as_str().map(str::trim) == Some(line.trim()) {
                open_calls.push(block["id"].clone());
            }
            open_calls.retain(|id| *id != block["tool_use_id"]);
        }
    }
    Some(!open_calls.is_empty())
}
