//! A result in Copilot CLI's `postToolUse`, and the reply that replaces it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use squelch_engine::Status;

use super::{READ_SHELL, SHELL, shells};
use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};

/// Starts the preview that stands for a long result.
const SAVED_NOTICE: &str = "Output too large to read at once (";
const PREVIEW: HostView = HostView::start(500).with_notice(350);
/// In the name of every file that such a preview names.
const SAVED_NAME: &str = "-copilot-tool-output-";

pub fn decode(event: &Event) -> Option<Decoded<'_>> {
    let (result, arguments) = (&event.payload["toolResult"], &event.payload["toolArgs"]);
    let text = result["textResultForLlm"].as_str().filter(|_| result["resultType"] == "success")?;
    match event.text("toolName") {
        SHELL => of_command(event, arguments["command"].as_str()?, text),
        READ_SHELL => of_command(event, &shells::command(event, arguments["shellId"].as_str()?)?, text),
        _ if text.starts_with(SAVED_NOTICE) => None,
        tool if tool.contains('-') => event.of_tool(&format!("mcp_{tool}"), text, Surround::default()),
        tool => event.of_tool(tool, text, Surround::default()),
    }
}

pub fn encode(surround: &Surround, result: &str) -> Option<Value> {
    Some(json!({"modifiedResult": {"resultType": "success", "textResultForLlm": surround.around(result)}}))
}

/// The last line says that the command ended, with its code, or that it is still running.
fn of_command<'e>(event: &'e Event, command: &str, text: &'e str) -> Option<Decoded<'e>> {
    let state_at = text.rfind("<shellId: ").max(text.rfind("<command with shellId: "))?;
    let (shown, state) = text.split_at(state_at);
    let code =
        state.split_once(" completed with exit code ").and_then(|(_, rest)| rest.split('>').next()?.parse().ok());
    let (output, host_shows): (Box<dyn Read>, _) = match shown.strip_prefix(SAVED_NOTICE) {
        Some(preview) => (Box::new(saved_file(preview)?), PREVIEW),
        None => (Box::new(shown.as_bytes()), HostView::default()),
    };
    Some(Decoded {
        call: event.call(command, code.map(Status::Exit)),
        output,
        host_shows,
        surround: Surround { head: String::new(), foot: format!("\n{state}") },
    })
}

fn saved_file(preview: &str) -> Option<File> {
    let path = Path::new(preview.lines().next()?.split_once("). Saved to: ")?.1);
    let is_copilots = path.file_name()?.to_str()?.contains(SAVED_NAME) && path.symlink_metadata().ok()?.is_file();
    is_copilots.then(|| File::open(path).ok())?
}
