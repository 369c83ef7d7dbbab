//! A command's output in Claude Code's `PostToolUse`, and the reply that replaces it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use squelch_engine::Status;

use crate::hosts::event::{Decoded, Event, Surround};

const SHOWN_INLINE: u64 = 30_000;
/// A longer output goes to a file, and the model gets a preview.
const SHOWN_AS_PREVIEW: u64 = 2_000;

pub fn decode<'e>(event: &'e Event, command: &str) -> Option<Decoded<'e>> {
    let response = &event.payload["tool_response"];
    let is_set = |key: &str| !matches!(response[key], Value::Null | Value::Bool(false));
    if ["isImage", "interrupted", "backgroundTaskId"].into_iter().any(is_set) {
        return None;
    }
    // Claude Code counts some other codes as success, and then explains them in this field.
    let status = (!is_set("returnCodeInterpretation")).then_some(Status::Exit(0));
    let (output, host_shows): (Box<dyn Read>, _) = match response["persistedOutputPath"].as_str().map(Path::new) {
        Some(path) if path.is_file() => (Box::new(File::open(path).ok()?), SHOWN_AS_PREVIEW),
        // `stdout` is only the start of the output then, and must not pass for all of it.
        Some(_) => return None,
        None => (Box::new(response["stdout"].as_str()?.as_bytes()), SHOWN_INLINE),
    };
    Some(Decoded { call: event.call(command, status), output, host_shows, surround: Surround::default() })
}

pub fn encode(event: &Event, result: &str) -> Option<Value> {
    let mut response = event.payload["tool_response"].as_object()?.clone();
    // With either field left in, the replacement would be shown as a preview of the file.
    response.shift_remove("persistedOutputSize");
    response.shift_remove("persistedOutputPath");
    response.insert("stdout".into(), result.into());
    Some(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}}))
}
