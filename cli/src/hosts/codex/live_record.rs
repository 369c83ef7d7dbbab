//! Finds in Codex's transcript what its hook events leave out.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::hosts::event::Event;
use crate::system::deadline;
use crate::transcript::Live;

/// The call is among the last records.
const TAIL_BYTES: u64 = 4 << 20;
/// Codex writes records in the background, so one may land just after the hook starts.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
pub struct Execution {
    pub exit_code: i32,
    pub aggregated_output: String,
}

/// The newest record of the event's call.
pub fn execution(event: &Event) -> Option<Execution> {
    let path = event.payload["transcript_path"].as_str().map(Path::new).filter(|path| path.is_file())?;
    let id = event.payload["tool_use_id"].as_str()?;
    deadline::poll(PATIENCE, || {
        let records = Live::tail(path, TAIL_BYTES).ok()?.records(|line| line.contains(id));
        let of_call = records.filter(|record| record["payload"]["item"]["id"] == id);
        of_call.flat_map(|record| Execution::deserialize(&record["payload"]["item"])).last()
    })
}
