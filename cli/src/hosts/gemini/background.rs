//! The output of a command in the background, of which Gemini CLI shows only the last hundred lines.

use std::fs::File;

use serde_json::Value;

use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};
use crate::install::edit::items;
use crate::transcript::Live;

pub const TOOL: &str = "read_background_output";

/// `None` if the model asked for a number of lines, which it then gets.
pub fn decode<'e>(event: &'e Event, shown: &str) -> Option<Decoded<'e>> {
    let input = &event.payload["tool_input"];
    let pid = input["pid"].as_u64().filter(|_| input["lines"].is_null())?;
    let logs = super::folders::project_temporary_folder(event)?.with_file_name("background-processes");
    let log = logs.join(format!("background-{pid}.log"));
    log.symlink_metadata().ok().filter(|about| about.is_file())?;
    Some(Decoded {
        call: event.call(&command(event, pid)?, None),
        output: Box::new(File::open(log).ok()?),
        host_shows: HostView::end(shown.chars().count() as u64),
        surround: Surround {
            head: "<untrusted_context>\nOutput so far:\n".into(),
            foot: format!("\n{}", super::untrusted::CLOSING_TAG),
        },
    })
}

/// Only the transcript has it, in the call whose result named the process.
fn command(event: &Event, pid: u64) -> Option<String> {
    let notices = [format!("moved to background (PID: {pid})"), format!("running in background. PID: {pid}.")];
    let names_it = |text: &str| notices.iter().any(|notice| text.contains(notice));
    let of_record = |record: Value| {
        let mut calls = items(&record, &["toolCalls"]).iter();
        let call = calls.find(|call| call["name"] == super::SHELL && names_it(&call["result"].to_string()))?;
        call["args"]["command"].as_str().map(String::from)
    };
    Live::from_start(event.text("transcript_path").as_ref()).ok()?.records(names_it).filter_map(of_record).last()
}
