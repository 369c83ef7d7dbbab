//! Claude Code lets a hook replace the output of a command that succeeded, but not of one that failed.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use squelch_engine::Status;

use super::claude_code_permissions::Permissions;
use super::event::{Event, Outcome, host_folder};
use super::{Adapter, Hook, Host};
use crate::context::Context;

const SHOWN_INLINE: u64 = 30_000;
/// A longer output goes to a file, and the model gets a preview.
const SHOWN_AS_PREVIEW: u64 = 2_000;
const SHOWN_OF_FAILURE: u64 = 10_000;

pub const ADAPTER: Adapter = Adapter {
    host: Host::ClaudeCode,
    name: "claude-code",
    title: "Claude Code",
    tool: "Bash",
    after: Hook {
        event: "PostToolUse",
        answer: replace_output,
        note: "Claude Code lets no hook replace the output of a command that failed; only --wrap compacts that.\n\
               Restart Claude Code to load the hook.",
    },
    before: Some(Hook {
        event: "PreToolUse",
        answer: wrap_command,
        note: "--wrap changes what permission rules see: Claude Code checks the wrapped command, not the original.\n\
               It asks before each wrapped command, unless all of Bash is allowed. Squelch grants nothing, and\n\
               leaves a command unwrapped if one of your deny, ask or allow rules matches it.",
    }),
    settings_file: |context| Some(config_dir(context)?.join("settings.json")),
    settings_allow_comments: false,
    hook_timeout: 30,
    hooks_switch: Some((&["disableAllHooks"], true)),
    sample_response: |output| json!({"stdout": output, "stderr": ""}),
};

pub(super) fn config_dir(context: &Context) -> Option<PathBuf> {
    host_folder(context, "CLAUDE_CONFIG_DIR", ".claude")
}

fn replace_output(event: &Event) -> Option<Value> {
    let mut response = event.payload["tool_response"].as_object()?.clone();
    let is_set = |key| response.get(key).is_some_and(|value| !matches!(value, Value::Null | Value::Bool(false)));
    if ["isImage", "interrupted", "backgroundTaskId"].into_iter().any(is_set) {
        return None;
    }
    // Claude Code counts some other codes as success, and then explains them in this field.
    let status = (!is_set("returnCodeInterpretation")).then_some(Status::Exit(0));
    let outcome = |host_shows| Outcome { status, host_shows, ..Outcome::default() };
    // With either field left in, the replacement would be shown as a preview of the file.
    response.shift_remove("persistedOutputSize");
    let result = match response.shift_remove("persistedOutputPath").as_ref().and_then(Value::as_str).map(Path::new) {
        Some(path) if path.is_file() => event.compact(File::open(path).ok()?, &outcome(SHOWN_AS_PREVIEW))?,
        // `stdout` is only the start of the output then, and must not pass for all of it.
        Some(_) => return None,
        None => {
            let output = response.get("stdout")?.as_str().filter(|output| !event.fits(output))?;
            event.compact(output.as_bytes(), &outcome(SHOWN_INLINE))?
        }
    };
    response.insert("stdout".into(), result.into());
    Some(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}}))
}

/// The reply has no `permissionDecision`: an "allow" there would skip the user's approval.
fn wrap_command(event: &Event) -> Option<Value> {
    let mut input = event.payload["tool_input"].clone();
    if input["run_in_background"] == true {
        return None;
    }
    input["command"] = event.wrapped(SHOWN_OF_FAILURE)?.into();
    let reply = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}});
    Permissions::read(event)?.survive_wrapping(event).then_some(reply)
}
