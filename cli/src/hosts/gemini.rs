//! Gemini CLI shows a hook all of an output, inside its untrusted-content wrapper and above its status lines.

use serde_json::{Value, json};
use squelch_engine::Status;

use super::event::{Event, Outcome, host_folder};
use super::{Adapter, Hook, Host};

const SHOWN: u64 = 40_000;
const CLOSING_TAG: &str = "</untrusted_context>";
/// The lines that may follow the output, last first.
const STATUS_LINES: [&str; 4] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];

pub const ADAPTER: Adapter = Adapter {
    host: Host::Gemini,
    name: "gemini",
    title: "Gemini CLI",
    tool: "run_shell_command",
    after: Hook {
        event: "AfterTool",
        answer: replace_output,
        note: "Gemini CLI labels a replaced result as blocked. The command did run, and the model gets its exit code.\n\
               Restart Gemini CLI to load the hook.",
    },
    before: None,
    settings_file: |context| Some(host_folder(context, "GEMINI_CLI_HOME", "")?.join(".gemini").join("settings.json")),
    settings_allow_comments: true,
    hook_timeout: 30_000,
    hooks_switch: Some((&["hooksConfig", "enabled"], false)),
    sample_response: |output| json!({"llmContent": format!("<untrusted_context>\nOutput: {output}\n{CLOSING_TAG}")}),
};

fn replace_output(event: &Event) -> Option<Value> {
    let response = &event.payload["tool_response"];
    let (opening, body, closing) = unwrap(response["llmContent"].as_str()?)?;
    let body = body.strip_prefix("Output: ")?;
    // The user's view has the output alone, which tells a printed "Exit Code: 1" from the host's own.
    let shown = response["returnDisplay"].as_str().map(escape).unwrap_or_default();
    let printed = if body.starts_with(&shown) { shown.len() } else { 0 };
    let (output, status_lines) = body.split_at(printed + without_status_lines(&body[printed..]).len());
    if event.fits(output) {
        return None;
    }
    let status = status(status_lines);
    // The model is told that this result is an error, so a success must say that it is one.
    let success = if status.is_success() { "\nExit Code: 0" } else { "" };
    let outcome = Outcome {
        status: Some(status),
        head: format!("{opening}Output: "),
        foot: format!("{success}{status_lines}{closing}"),
        host_shows: SHOWN,
    };
    // Taking out colour codes could join the pieces of a closing tag.
    let result = escape(&event.compact(output.as_bytes(), &outcome)?);
    Some(json!({"decision": "deny", "reason": outcome.around(&result)}))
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
