//! Codex cuts an output before a hook sees it, and a replacement erases the exit code.
//! Its transcript has more of the one and all of the other.

use std::path::PathBuf;

use serde_json::{Value, json};
use squelch_engine::Status;

use super::event::{Event, Outcome, host_folder};
use super::{Adapter, Hook, Host, codex_permissions, codex_transcript};
use crate::context::Context;

/// For a model that Codex does not know; others may get more.
const SHOWN: u64 = 10_000;
/// In a response, and in the transcript.
const CUT_NOTICES: [&str; 2] = ["Warning: truncated output (", "... command output truncated for persistence ..."];

pub const ADAPTER: Adapter = Adapter {
    host: Host::Codex,
    name: "codex",
    title: "Codex",
    tool: "Bash",
    after: Hook {
        event: "PostToolUse",
        answer: replace_output,
        note: "Codex keeps only the two ends of a very long output; only --wrap sees its middle.\n\
               Codex runs no hook until you trust it: restart Codex and review the hook with /hooks.",
    },
    before: Some(Hook {
        event: "PreToolUse",
        answer: wrap_command,
        note: "--wrap changes what Codex's rules see: it checks the wrapped command, not the original.\n\
               Squelch grants nothing, and leaves a command unwrapped if one of your prefix rules matches it.",
    }),
    settings_file: |context| Some(home(context)?.join("hooks.json")),
    settings_allow_comments: false,
    hook_timeout: 30,
    hooks_switch: None,
    sample_response: |output| output.into(),
};

pub(super) fn home(context: &Context) -> Option<PathBuf> {
    host_folder(context, "CODEX_HOME", ".codex")
}

fn replace_output(event: &Event) -> Option<Value> {
    let response = event.payload["tool_response"].as_str().filter(|response| !event.fits(response))?;
    let execution = codex_transcript::execution(event);
    let recorded = execution.as_ref().map(|execution| execution.aggregated_output.as_str());
    let output = recorded.filter(|recorded| recorded.len() > response.len()).unwrap_or(response);
    let marker = |text| format!("[{}: {text}]\n", event.context.brand.name());
    let mut head = match &execution {
        Some(execution) => format!("Process exited with code {}\nOutput:\n", execution.exit_code),
        None => marker("Codex did not say what the exit code was"),
    };
    // Codex's own notice may be among the lines that go.
    if CUT_NOTICES.iter().any(|notice| output.contains(notice)) {
        head += &marker("Codex had already cut the middle of this output");
    }
    let status = execution.as_ref().map(|execution| Status::Exit(execution.exit_code));
    let outcome = Outcome { status, head, foot: String::new(), host_shows: response.chars().count() as u64 };
    let result = event.compact(output.as_bytes(), &outcome)?;
    Some(json!({"continue": false, "stopReason": outcome.around(&result)}))
}

/// Codex ignores `updatedInput` without "allow". That grants nothing there: its sandbox and rules still apply.
fn wrap_command(event: &Event) -> Option<Value> {
    let mut input = event.payload["tool_input"].clone();
    input["command"] = event.wrapped(SHOWN)?.into();
    if codex_permissions::may_match(event)? || codex_transcript::asks_for_terminal(event) {
        return None;
    }
    let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input});
    Some(json!({"hookSpecificOutput": output}))
}
