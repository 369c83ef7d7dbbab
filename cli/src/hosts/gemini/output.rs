//! A command's output in Gemini CLI's `AfterTool`, and the reply that replaces it.

use serde_json::{Value, json};
use squelch_engine::Status;

use crate::hosts::event::{Decoded, Event, Surround};

const SHOWN: u64 = 40_000;
pub const CLOSING_TAG: &str = "</untrusted_context>";
/// The lines that may follow the output, last first.
const STATUS_LINES: [&str; 4] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];

pub fn decode<'e>(event: &'e Event, command: &str) -> Option<Decoded<'e>> {
    let response = &event.payload["tool_response"];
    let (opening, body, closing) = unwrap(response["llmContent"].as_str()?)?;
    let body = body.strip_prefix("Output: ")?;
    // The user's view has the output alone, which tells a printed "Exit Code: 1" from the host's own.
    let shown = response["returnDisplay"].as_str().map(escape).unwrap_or_default();
    let printed = if body.starts_with(&shown) { shown.len() } else { 0 };
    let (output, status_lines) = body.split_at(printed + without_status_lines(&body[printed..]).len());
    let status = status(status_lines);
    // The model is told that this result is an error, so a success must say that it is one.
    let success = if status.is_success() { "\nExit Code: 0" } else { "" };
    Some(Decoded {
        call: event.call(command, Some(status)),
        output: Box::new(output.as_bytes()),
        host_shows: SHOWN,
        surround: Surround { head: format!("{opening}Output: "), foot: format!("{success}{status_lines}{closing}") },
    })
}

pub fn encode(surround: &Surround, result: &str) -> Option<Value> {
    // Taking out colour codes could join the pieces of a closing tag.
    Some(json!({"decision": "deny", "reason": surround.around(&escape(result))}))
}

/// The wrapper's opening line, what it holds, and its closing line. Older releases have no wrapper.
fn unwrap(content: &str) -> Option<(&str, &str, &str)> {
    if !content.starts_with("<untrusted_context") {
        return Some(("", content, ""));
    }
    let (opening, rest) = content.split_at(content.find('\n')? + 1);
    let (body, closing) = rest.split_at(rest.strip_suffix(CLOSING_TAG)?.strip_suffix('\n')?.len());
    Some((opening, body, closing))
}

fn escape(text: &str) -> String {
    text.replace(CLOSING_TAG, "&lt;/untrusted_context&gt;")
}

fn without_status_lines(text: &str) -> &str {
    STATUS_LINES.iter().fold(text, |text, label| match text.rsplit_once('\n') {
        Some((above, last)) if last.starts_with(label) => above,
        _ => text,
    })
}

fn status(lines: &str) -> Status {
    let value = |label| lines.lines().find_map(|line| line.strip_prefix(label));
    match (value("Exit Code: "), value("Signal: ")) {
        (Some(code), _) => code.parse().map_or(Status::Failed, Status::Exit),
        (None, Some(_)) => Status::Failed,
        (None, None) => Status::Exit(0),
    }
}
