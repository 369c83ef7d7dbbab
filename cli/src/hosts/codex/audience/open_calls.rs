//! Follows a live transcript, to know which of the model's calls Codex is still running.

use std::collections::BTreeMap;
use std::io;

use jiff::Timestamp;
use memchr::memmem::Finder;
use once_cell::unsync::OnceCell;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::hosts::codex::script::{
    MAX_TOKENS_KEY, POLL_TOOL, SCRIPT_TOOL, SHELL_TOOLS, Script, WAIT_KEYS, WAIT_TOOL, poll_wait, start_wait,
};
use crate::transcript::Live;

/// The type of the records that hold what the model wrote and was sent.
const ITEM: &str = "response_item";
/// How a result starts once its script is over. Any other, such as one from `notify`, leaves the script open.
const ENDINGS: [&str; 3] = ["Script completed\\n", "Script failed\\n", "Script terminated\\n"];
const YIELDED: &str = "Script running with cell ID ";
/// Starts the message in which Codex lists the processes that still run.
const PROCESS_LIST: &str = "<command_sessions>";

#[derive(Deserialize)]
struct Record<'a> {
    #[serde(default)]
    timestamp: &'a str,
    r#type: &'a str,
    #[serde(borrow)]
    payload: Item<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    r#type: &'a str,
    call_id: Option<String>,
    name: Option<String>,
    #[serde(alias = "input")]
    arguments: Option<&'a RawValue>,
    #[serde(alias = "content")]
    output: Option<&'a RawValue>,
}

pub struct Call {
    tool: String,
    /// As JSON. Most calls end before anyone asks what they do.
    arguments: String,
    script: OnceCell<Script>,
    /// When the model made it.
    pub made: Option<Timestamp>,
    /// Set once a script has yielded.
    cell: Option<String>,
    /// Whether it may have started the command that is asking.
    pub is_origin: bool,
}

impl Call {
    pub fn is_script(&self) -> bool {
        self.tool == SCRIPT_TOOL
    }

    pub fn script(&self) -> &Script {
        let asked = || WAIT_KEYS.iter().find_map(|key| argument(&self.arguments, key).as_u64());
        let writes = || argument(&self.arguments, "chars").as_str().is_some_and(|chars| !chars.is_empty());
        self.script.get_or_init(|| match self.tool.as_str() {
            SCRIPT_TOOL => serde_json::from_str::<String>(&self.arguments)
                .map_or_else(|_| Script::default(), |text| Script::read(&text)),
            POLL_TOOL => Script {
                poll_wait: Some(poll_wait(asked(), writes())),
                ..Script::polling(argument(&self.arguments, "session_id").as_u64())
            },
            _ => {
                let command =
                    ["cmd", "command"].iter().find_map(|key| argument(&self.arguments, key).as_str().map(String::from));
                let max_tokens = argument(&self.arguments, MAX_TOKENS_KEY).as_u64();
                Script { start_wait: Some(start_wait(asked())), max_tokens, ..Script::running(command) }
            }
        })
    }
}

#[derive(Default)]
pub struct OpenCalls {
    /// The scripts and the direct calls of the shell, by id.
    pub calls: BTreeMap<String, Call>,
    /// The cell of each `wait` that has yet to return, by the call's id.
    waits: BTreeMap<String, String>,
    /// Cells that run a script from before the part that was read.
    unread_cells: Vec<String>,
    /// All that the origins have returned, and then Codex's next list of processes. A poller gets its id from these.
    pub told: String,
}

impl OpenCalls {
    /// Reads what is new. False if the last record is still being written.
    pub fn catch_up(&mut self, transcript: &mut Live) -> io::Result<bool> {
        let marks = ["\"call_id\"", PROCESS_LIST].map(Finder::new);
        let quoted = format!("\"{ITEM}\"");
        let is_item = Finder::new(&quoted);
        transcript.catch_up(|line| {
            if is_item.find(line).is_some() && marks.iter().any(|mark| mark.find(line).is_some()) {
                let record: Record = serde_json::from_slice(line)?;
                if record.r#type == ITEM {
                    self.note(record.payload, record.timestamp);
                }
            }
            Ok(())
        })
    }

    pub fn has_unread_script(&self) -> bool {
        !self.unread_cells.is_empty() || self.waits.values().any(|cell| !self.knows(cell))
    }

    fn knows(&self, cell: &str) -> bool {
        self.calls.values().any(|call| call.cell.as_deref() == Some(cell))
    }

    fn note(&mut self, item: Item, timestamp: &str) {
        let (id, tool) = (item.call_id.unwrap_or_default(), item.name.unwrap_or_default());
        let [arguments, output] = [item.arguments, item.output].map(|json| json.map_or("", RawValue::get));
        match item.r#type {
            "function_call_output" | "custom_tool_call_output" => self.note_result(&id, output),
            "function_call" if tool == WAIT_TOOL => {
                self.waits.extend(argument(arguments, "cell_id").as_str().map(|cell| (id, cell.into())));
            }
            "function_call" | "custom_tool_call"
                if [SCRIPT_TOOL, POLL_TOOL].iter().chain(SHELL_TOOLS).any(|known| *known == tool) =>
            {
                let (arguments, made) = (arguments.into(), timestamp.parse().ok());
                let call = Call { tool, arguments, script: OnceCell::new(), made, cell: None, is_origin: false };
                self.calls.insert(id, call);
            }
            "message" if !self.told.is_empty() && !self.told.contains(PROCESS_LIST) => self.told.push_str(output),
            _ => {}
        }
    }

    fn note_result(&mut self, id: &str, output: &str) {
        let waited = self.waits.remove(id);
        let is_its = |(own, call): &(&String, &mut Call)| *own == id || (waited.is_some() && call.cell == waited);
        let call = self.calls.iter_mut().find(is_its);
        if call.as_ref().is_some_and(|(_, call)| call.is_origin) {
            self.told.push_str(output);
        }
        // The text itself, or that of its first block.
        let start =
            output.strip_prefix('"').or(output.split_once("\"text\":\"").map(|(_, text)| text)).unwrap_or_default();
        let cell = start.strip_prefix(YIELDED).and_then(|rest| rest.split('\\').next());
        let has_ended = ENDINGS.iter().any(|ending| start.starts_with(ending));
        match (call, cell) {
            (Some((own, call)), _) if has_ended || !call.is_script() => {
                let own = own.clone();
                self.calls.remove(&own);
            }
            (Some((own, call)), Some(cell)) => {
                let own = own.clone();
                call.cell = Some(cell.into());
                // A resumed session counts its cells anew, and its old scripts are gone.
                self.calls.retain(|id, call| *id == own || call.cell.as_deref() != Some(cell));
            }
            (None, Some(cell)) => self.unread_cells.push(cell.into()),
            (None, None) if has_ended => self.unread_cells.retain(|cell| Some(cell) != waited.as_ref()),
            _ => {}
        }
    }
}

/// Codex records a direct call's arguments as a string of JSON.
fn argument(arguments: &str, name: &str) -> Value {
    let arguments =
        serde_json::from_str::<String>(arguments).ok().and_then(|text| serde_json::from_str::<Value>(&text).ok());
    arguments.map_or(Value::Null, |arguments| arguments[name].clone())
}
