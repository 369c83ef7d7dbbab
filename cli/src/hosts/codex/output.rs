//! A command's output in Codex's `PostToolUse`, and the reply that replaces it.

use std::io::Cursor;

use serde_json::{Value, json};
use squelch_engine::Status;

use super::live_record;
use crate::hosts::event::{Decoded, Event, Surround};

/// In a response, and in the transcript.
const CUT_NOTICES: [&str; 2] = ["Warning: truncated output (", "... command output truncated for persistence ..."];

pub fn decode<'e>(event: &'e Event, command: &str) -> Option<Decoded<'e>> {
    let response = event.payload["tool_response"].as_str().filter(|it| !event.settings.limits.fits(it.as_bytes()))?;
    let execution = live_record::execution(event);
    let recorded = execution.as_ref().map(|execution| execution.aggregated_output.as_str());
    let output = recorded.filter(|recorded| recorded.len() > response.len()).unwrap_or(response);
    let marker = |text| format!("[{}: {text}]\n", event.context().brand.name());
    let mut head = match &execution {
        Some(execution) => format!("Process exited with code {}\nOutput:\n", execution.exit_code),
        None => marker("Codex did not say what the exit code was"),
    };
    // Codex's own notice may be among the lines that go.
    if CUT_NOTICES.iter().any(|notice| output.contains(notice)) {
        head += &marker("Codex had already cut the middle of this output");
    }
    Some(Decoded {
        call: event.call(command, execution.as_ref().map(|execution| Status::Exit(execution.exit_code))),
        output: Box::new(Cursor::new(output.to_owned())),
        host_shows: response.chars().count() as u64,
        surround: Surround { head, foot: String::new() },
    })
}

pub fn encode(surround: &Surround, result: &str) -> Option<Value> {
    Some(json!({"continue": false, "stopReason": surround.around(result)}))
}
