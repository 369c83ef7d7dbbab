//! A command's output in Codex's `PostToolUse`, and the reply that replaces it.

use serde_json::{Value, json};
use squelch_engine::plan::Loss;
use squelch_engine::{Note, Status};

use super::{answered, home, live_record};
use crate::call::host_view::HostView;
use crate::call::{Delivery, ToolCall};
use crate::hosts::event::{Decoded, Event, Surround};
use crate::pipeline;

/// In a response, and in the transcript.
const CUT_NOTICES: [&str; 2] = ["Warning: truncated output (", "... command output truncated for persistence ..."];

/// For an output that the start-up file left whole. Where that file is in use, it has counted the output already.
pub fn replace(event: &Event, command: &str) -> Option<Value> {
    let response = event.payload["tool_response"].as_str()?;
    let fits = event.settings.limits.fits(response.as_bytes());
    let is_counted = home::has_startup_file(event.context());
    if answered::take(event.context(), event.text("tool_use_id")) || (fits && is_counted) {
        return None;
    }
    let execution = (!fits).then(|| live_record::execution(event)).flatten();
    let is_cut = |output: &str| CUT_NOTICES.iter().any(|notice| output.contains(notice));
    // After a poll the transcript also holds what the model has had, so it serves only to fill a cut.
    let recorded = execution.as_ref().map(|execution| execution.aggregated_output.as_str());
    let output = recorded.filter(|recorded| is_cut(response) && recorded.len() > response.len()).unwrap_or(response);
    let head = match &execution {
        Some(execution) => format!("Process exited with code {}\nOutput:\n", execution.exit_code),
        None => event.context().spelling.marker(&Note::Lost(Loss::NoExitCode { host: "Codex" })) + "\n",
    };
    let call = ToolCall {
        // It would otherwise be folded against, or compared with, itself.
        conversation: event.conversation().filter(|_| !is_counted),
        // Codex's own notice may be among the lines that go.
        loss: is_cut(output).then_some(Loss::Middle { host: "Codex" }),
        ..event.call(command, execution.as_ref().map(|execution| Status::Exit(execution.exit_code)))
    };
    if is_counted {
        pipeline::draft(&event.settings, &call, &Delivery::default(), output.as_bytes()).result.bytes?;
    }
    let decoded = Decoded {
        call,
        output: Box::new(output.as_bytes()),
        host_shows: HostView::ends(response.chars().count() as u64, 50),
        surround: Surround { head, foot: String::new() },
    };
    event.compact(decoded, |surround, result| Some(json!({"continue": false, "stopReason": surround.around(result)})))
}
