//! A result in Gemini CLI's `AfterTool`: inside its untrusted-content wrapper and above its status lines.

use serde_json::Value;
use squelch_engine::Status;

use super::untrusted::{escape, unwrap};
use super::{SHELL, background};
use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};

const SHOWN: HostView = HostView::ends(40_000, 20).with_notice(185);
/// The lines that may follow the output, last first.
const STATUS_LINES: [&str; 4] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];
const TIMEOUT_NOTICE: &str = "Command was automatically cancelled";
/// Ends an output whose start Gemini CLI has dropped.
const BUFFER_NOTICE: &str = "[GEMINI_CLI_WARNING: Output truncated.";
/// In a terminal it keeps this many rows, and drops older ones without a notice.
const SCROLLBACK_ROWS: usize = 50_000;
/// The terminal's width is unknown, so rows are counted for a narrow one.
const NARROW_COLUMNS: usize = 60;

pub fn decode(event: &Event) -> Option<Decoded<'_>> {
    let response = &event.payload["tool_response"];
    // An error may be a request for a wider sandbox, and another tool's result is no longer the one that was asked for.
    if !response["error"].is_null() || !event.text("original_request_name").is_empty() {
        return None;
    }
    let content = match &response["llmContent"] {
        Value::Array(parts) if parts.len() == 1 => parts[0]["text"].as_str(),
        content => content.as_str(),
    }?;
    let (opening, body, closing) = unwrap(content)?;
    let surround = Surround { head: opening.into(), foot: closing.into() };
    match event.text("tool_name") {
        SHELL => of_command(event, body, surround),
        background::TOOL => background::decode(event, content),
        tool => event.of_tool(tool, body, surround),
    }
}

fn of_command<'e>(event: &'e Event, body: &'e str, mut surround: Surround) -> Option<Decoded<'e>> {
    let display = &event.payload["tool_response"]["returnDisplay"];
    let (label, output, status_lines, status) = if body.starts_with(TIMEOUT_NOTICE) {
        let (notice, output) = body.split_at(body.find('\n')? + 1);
        (notice, output, "", Status::Failed)
    } else {
        let body = body.strip_prefix("Output: ")?;
        // The user's view has the output alone, which tells a printed "Exit Code: 1" from the host's own.
        let shown = display.as_str().map(escape).unwrap_or_default();
        let printed = if body.starts_with(&shown) { shown.len() } else { 0 };
        let (output, status_lines) = body.split_at(printed + without_status_lines(&body[printed..]).len());
        ("Output: ", output, status_lines, status(status_lines))
    };
    surround.head += label;
    surround.foot.insert_str(0, status_lines);
    let mut call = event.call(event.command_of(SHELL)?, Some(status));
    let rows = || output.lines().map(|line| line.len().div_ceil(NARROW_COLUMNS).max(1)).sum::<usize>();
    let may_have_scrolled = display.is_array() && rows() >= SCROLLBACK_ROWS;
    if may_have_scrolled || output.lines().next_back().is_some_and(|last| last.starts_with(BUFFER_NOTICE)) {
        call.loss = Some(squelch_engine::plan::Loss::MaybeStart { host: "Gemini CLI" });
    }
    Some(Decoded { call, output: Box::new(output.as_bytes()), host_shows: SHOWN, surround })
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
