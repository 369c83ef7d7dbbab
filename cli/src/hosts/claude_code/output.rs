//! A command's output in Claude Code's events, and the reply that replaces it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use squelch_engine::Status;

use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};
#[cfg(unix)]
use crate::recording::Finished;

const SHOWN_INLINE: u64 = 30_000;
/// A longer output goes to a file, and the model gets a preview.
const SHOWN_AS_PREVIEW: HostView =
    HostView::start(PREVIEW).with_notice(PREVIEW_NOTICE).then_cuts(SHOWN_INLINE, PREVIEW + PREVIEW_NOTICE);
const PREVIEW: u64 = 2_000;
const PREVIEW_NOTICE: u64 = 235;
pub const SHOWN_OF_FAILURE: HostView = HostView::ends(10_000, 50).within(SHOWN_INLINE).then_cuts(10_000, 10_000);

#[cfg(unix)]
pub fn shown_of_success(length: u64) -> HostView {
    if length > SHOWN_INLINE { SHOWN_AS_PREVIEW } else { HostView::default() }
}

#[cfg(unix)]
pub fn is_shown_inline(result: &str) -> bool {
    result.len() as u64 <= SHOWN_INLINE
}

pub fn decode<'e>(event: &'e Event, command: &str) -> Option<Decoded<'e>> {
    if let Some(error) = event.payload["error"].as_str() {
        // It cannot be replaced any more, but it counts, and the next run may be compared with it.
        let (code, output) = error.strip_prefix("Exit code ")?.split_once('\n')?;
        let is_whole = (output.len() as u64) < SHOWN_OF_FAILURE.chars;
        let call = event.call(command, Some(if is_whole { Status::Exit(code.parse().ok()?) } else { Status::Failed }));
        let output = Box::new(output.as_bytes());
        return Some(Decoded { call, output, host_shows: SHOWN_OF_FAILURE, surround: Surround::default() });
    }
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
        None => (Box::new(response["stdout"].as_str()?.as_bytes()), HostView::default()),
    };
    Some(Decoded { call: event.call(command, status), output, host_shows, surround: Surround::default() })
}

/// What a command had printed when it outran its timeout and was moved to the background. Claude Code shows only the end.
#[cfg(unix)]
pub fn decode_unfinished<'e>(event: &Event, command: &str, recording: Option<Finished>) -> Option<Decoded<'e>> {
    let response = &event.payload["tool_response"];
    let file = crate::recording::open_file(Path::new(response["backgroundOutputPath"].as_str()?))?;
    let (length, shown) = (file.metadata().ok()?.len(), response["stdout"].as_str().filter(|shown| !shown.is_empty())?);
    let mut call = crate::call::ToolCall { conversation: None, ..event.call(command, None) };
    call.parts = recording.map(|recording| recording.parts(length, None)).unwrap_or_default();
    call.loss = Some(squelch_engine::plan::Loss::StillRunning);
    let host_shows = HostView::end(shown.chars().count() as u64);
    Some(Decoded { call, output: Box::new(file.take(length)), host_shows, surround: Surround::default() })
}

/// `None` for a failure.
pub fn encode(event: &Event, result: &str) -> Option<Value> {
    let mut response = event.payload["tool_response"].as_object()?.clone();
    // With either field left in, the replacement would be shown as a preview of the file.
    response.shift_remove("persistedOutputSize");
    response.shift_remove("persistedOutputPath");
    response.insert("stdout".into(), result.into());
    Some(replacing(response.into()))
}

pub fn replacing(response: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}})
}
