//! The two replies that replace a result: a call of `read_file` on a file that holds it, and an error.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::folders::Folders;
use super::preconditions::{self, READ_FILE};
use super::untrusted::{CLOSING_TAG, OPENING_TAG, escape};
use crate::conversation::fingerprint;
use crate::hosts::ancestors;
use crate::hosts::event::{Decoded, Event, Surround};
use crate::system::private_fs;

/// `read_file` cuts a file after this many lines, and a line after this many UTF-16 units.
const READ_LIMIT: usize = 2_000;
/// Policies that only the command line names.
const POLICY_FLAGS: [&str; 2] = ["--policy", "--admin-policy"];

pub fn replace(event: &Event, mut decoded: Decoded) -> Option<Value> {
    let status = decoded.call.status.clone();
    let Some(folder) = outputs_folder(event) else {
        // The error is then the only route, so a success must say that it is one.
        if status.as_ref()?.is_success() {
            decoded.surround.foot.insert_str(0, "\nExit Code: 0");
        }
        return event.compact(decoded, |surround, result| Some(as_error(&framed(surround, result))));
    };
    let has_failed = status.is_some_and(|status| !status.is_success());
    event.compact(decoded, |surround, result| {
        let text = framed(surround, result);
        as_file(event, &folder, &text).or_else(|| has_failed.then(|| as_error(&text)))
    })
}

/// Taking out colour codes could join the pieces of a closing tag.
fn framed(surround: &Surround, result: &str) -> String {
    surround.around(&escape(result))
}

fn as_error(text: &str) -> Value {
    json!({"decision": "deny", "reason": text})
}

/// `None` unless the model is sure to get `text` unchanged.
fn as_file(event: &Event, folder: &Path, text: &str) -> Option<Value> {
    let path = folder.join(format!("squelch-{:016x}.txt", fingerprint(&[text])));
    let name = path.to_str().filter(|name| !name.contains("...") && !name.contains(['"', '\t', '\r', '\n']))?;
    // A file with NUL in it is taken for binary.
    let is_read_whole = text.split('\n').count() <= READ_LIMIT
        && text.split('\n').all(|line| line.encode_utf16().count() <= READ_LIMIT)
        && !text.contains('\0');
    let is_policy_flag = |argument: &String| POLICY_FLAGS.contains(&argument.split('=').next().unwrap_or_default());
    if !is_read_whole || ancestors::arguments().is_none_or(|arguments| arguments.iter().any(is_policy_flag)) {
        return None;
    }
    preconditions::check(&Folders::find(event.context())?, &path).ok()?;
    private_fs::write(&path, text.as_bytes()).ok()?;
    let call = json!({"name": READ_FILE, "args": {"file_path": name}});
    // The screen shows the read in place of the call, so the person is told what ran and what it gave.
    let ran = event.command_of(super::SHELL).map_or(event.text("tool_name").into(), |command| format!("$ {command}"));
    let inside = text.lines().filter(|line| !line.starts_with(OPENING_TAG) && *line != CLOSING_TAG);
    let message = std::iter::once(ran.as_str()).chain(inside).collect::<Vec<_>>().join("\n");
    Some(
        json!({"systemMessage": message, "hookSpecificOutput": {"hookEventName": "AfterTool", "tailToolCallRequest": call}}),
    )
}

/// Where Gemini CLI saves this session's long outputs. `read_file` may read there, and it goes with the session.
fn outputs_folder(event: &Event) -> Option<PathBuf> {
    let session = event.text("session_id");
    let is_name = !session.is_empty() && session.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let temporary = super::folders::project_temporary_folder(event).filter(|_| is_name)?;
    Some(temporary.join("tool-outputs").join(format!("session-{session}")))
}
