//! Finds the command that runs in a shell. Reading a shell's output names only its id, and the session's log has the rest.

use std::collections::HashMap;

use crate::hosts::event::Event;
use crate::transcript::Live;

pub fn command(event: &Event, shell: &str) -> Option<String> {
    // A subagent's calls are in its parent's log.
    let session = event.payload["parentAgentId"].as_str().unwrap_or(event.text("sessionId"));
    let log = super::folder(event.context())?.join("session-state").join(session).join("events.jsonl");
    let records = Live::from_start(&log).ok()?.records(|line| line.contains("tool.execution_"));
    let endings = [">", " is still running", " completed"].map(|ending| format!("shellId: {shell}{ending}"));
    let (mut started, mut found) = (HashMap::new(), None);
    for mut record in records {
        let (call, data) = (record["data"]["toolCallId"].to_string(), &mut record["data"]);
        let last_line =
            data["result"]["content"].as_str().and_then(|text| text.lines().next_back()).unwrap_or_default();
        if endings.iter().any(|ending| last_line.contains(ending)) {
            found = started.remove(&call).or(found);
        } else if data["toolName"] == super::SHELL {
            started.insert(call, data["arguments"]["command"].take());
        }
    }
    found?.as_str().map(String::from)
}
