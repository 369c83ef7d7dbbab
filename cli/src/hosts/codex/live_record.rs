//! Finds in Codex's transcript what its hook events leave out.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::hosts::event::Event;
use crate::system::deadline;

/// The call is among the last records, and a transcript can grow to gigabytes.
const TAIL_BYTES: u64 = 4 << 20;
/// Codex writes records in the background, so one may land just after the hook starts.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
pub struct Execution {
    pub exit_code: i32,
    pub aggregated_output: String,
}

pub fn execution(event: &Event) -> Option<Execution> {
    find(event, |record, id| Execution::deserialize(record.get("item").filter(|item| item["id"] == id)?).ok())
}

/// The newest record about the event's call that `pick` takes.
fn find<T>(event: &Event, pick: impl Fn(&Value, &str) -> Option<T>) -> Option<T> {
    let path = event.payload["transcript_path"].as_str().map(Path::new).filter(|path| path.is_file())?;
    let id = event.payload["tool_use_id"].as_str()?;
    deadline::poll(PATIENCE, || {
        let tail = tail(path).ok()?;
        let lines = tail.lines().rev().filter(|line| line.contains(id));
        let mut records = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records.find_map(|record| pick(&record["payload"], id))
    })
}

fn tail(path: &Path) -> std::io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
