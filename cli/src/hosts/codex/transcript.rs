//! Reads Codex's rollouts. Their `response_item` records are what the model wrote and was sent.

mod output;
mod replies;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::script::{EDIT_TOOL, POLL_TOOL, SCRIPT_TOOL, SHELL_TOOLS, Script, WAIT_TOOL};
use crate::transcript::{JsonFormat, Reader, Reading, Request, Shown, Skip, Speaker, Text, ToolKind, parse};
use output::Part;
use replies::Replies;

pub const READER: Reader = Reader {
    host: "codex",
    places: |context| {
        let home = super::home::folder(context);
        home.iter().flat_map(|home| ["sessions", "archived_sessions"].map(|folder| home.join(folder))).collect()
    },
    json: Some(JsonFormat {
        marks: &[r#""type":"session_meta""#, r#""type":"response_item""#],
        read: |reading| {
            let mut rollout = Rollout::default();
            reading.lines(|reading, line| rollout.read_record(reading, line))
        },
    }),
    database: None,
    tools: &[
        (ToolKind::Shell, SHELL_TOOLS),
        (ToolKind::Read, &["read_file", "view_image"]),
        (ToolKind::Search, &["grep_files", "list_dir"]),
        (ToolKind::Edit, &[EDIT_TOOL]),
    ],
};

const BOOKKEEPING: [&str; 3] = ["session_meta", "turn_context", "world_state"];
/// Ended commands that are remembered until their script's result comes. A script seldom runs a tenth as many.
const MAX_EXECUTED: usize = 128;

#[derive(Deserialize)]
struct Record<'a> {
    r#type: &'a str,
    timestamp: Option<&'a RawValue>,
    payload: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    r#type: &'a str,
    role: Option<&'a str>,
    call_id: Option<String>,
    /// Of reasoning.
    encrypted_content: Option<&'a RawValue>,
    name: Option<String>,
    #[serde(alias = "input")]
    arguments: Option<&'a RawValue>,
    content: Text,
    summary: Text,
    output: Text,
}

#[derive(Deserialize)]
struct Completed {
    item: Executed,
}

/// A command that ended. Releases before code mode became the default record none.
#[derive(Deserialize)]
struct Executed {
    command: Vec<String>,
    exit_code: Option<i32>,
    aggregated_output: String,
}

#[derive(Default)]
struct Rollout {
    /// The command of each process that still ran when its call returned.
    processes: HashMap<u64, String>,
    /// Likewise each script, by the id of its cell.
    scripts: HashMap<String, Script>,
    executed: Vec<Executed>,
    replies: Replies,
}

impl Rollout {
    fn read_record(&mut self, reading: &mut Reading, line: &str) -> Result<(), Skip> {
        let record: Record = parse(line)?;
        let payload = record.payload.map_or("{}", RawValue::get);
        reading.at(record.timestamp);
        match record.r#type {
            "response_item" => self.read_item(reading, &parse(payload)?)?,
            "compacted" => reading.compaction(),
            "token_usage_record" => drop(self.replies.count(reading, payload)),
            "event_msg" if payload.contains(r#""token_count""#) => drop(self.replies.count(reading, payload)),
            "event_msg" if self.executed.len() < MAX_EXECUTED && payload.contains(r#""CommandExecution""#) => {
                self.executed.extend(parse::<Completed>(payload).ok().map(|completed| completed.item));
            }
            kind if kind == "event_msg" || BOOKKEEPING.contains(&kind) => {}
            kind => return Err(Skip::Unknown(kind.into())),
        }
        Ok(())
    }

    fn read_item(&mut self, reading: &mut Reading, item: &Item) -> Result<(), Skip> {
        let id = item.call_id.as_deref().unwrap_or_default();
        if item.r#type == "reasoning" || item.r#type.ends_with("_call") || item.role == Some("assistant") {
            self.replies.model_wrote(reading, item.encrypted_content.map_or(id, RawValue::get));
        } else if item.r#type == "message" || item.r#type.ends_with("_output") {
            self.replies.model_was_sent();
        }
        match item.r#type {
            "message" if item.role == Some("assistant") => reading.wrote(Speaker::Model, &item.content),
            "message" => reading.wrote(Speaker::User, &item.content),
            "reasoning" => reading.wrote(Speaker::Model, &item.summary),
            "function_call" | "custom_tool_call" => {
                let arguments: Text = parse(item.arguments.map_or("null", RawValue::get))?;
                reading.called(id, item.name.as_deref().unwrap_or_default(), &arguments.joined());
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(request) = reading.answered(id) {
                    self.read_result(reading, request, &item.output);
                }
                self.executed.clear();
            }
            "additional_tools" | "web_search_call" | "tool_search_call" | "tool_search_output" | "ghost_snapshot" => {}
            kind => return Err(Skip::Unknown(kind.into())),
        }
        Ok(())
    }

    fn read_result(&mut self, reading: &mut Reading, mut request: Request, output: &Text) {
        let script = match request.tool.as_str() {
            SCRIPT_TOOL => Script::read(request.arguments.as_str().unwrap_or_default()),
            WAIT_TOOL => request.argument("cell_id").and_then(|cell| self.scripts.remove(cell)).unwrap_or_default(),
            POLL_TOOL => Script::polling(request.arguments["session_id"].as_u64()),
            _ if request.kind == ToolKind::Shell => Script::running(command_in(&request.arguments)),
            _ => Script::default(),
        };
        if !script.uses_shell() {
            let kind = if script.edits { ToolKind::Edit } else { request.kind };
            return reading.shown(&request, Shown { kind, ..Shown::of_tool(&request, &output.joined()) });
        }
        let mut parts: Vec<Part> = output.0.iter().map(|block| Part::of(block)).collect();
        if let Some(cell) = parts.first().and_then(|header| header.cell) {
            self.scripts.insert(cell.into(), script.clone());
        }
        // A script's header is a block of its own.
        if parts.len() > 1 && parts[0].output.is_empty() {
            parts.remove(0);
        }
        let is_poll = script.polled.iter().any(Option::is_some) || request.tool == WAIT_TOOL;
        let commands = self.commands(&script, &parts);
        if commands.len() != parts.len() {
            parts = vec![Part::joined(parts)];
        }
        for (command, part) in commands.iter().zip(&parts) {
            if let (Some(process), Some(command)) = (part.process, command) {
                self.processes.insert(process, command.clone());
            }
            let ended = self.executed.iter().find(|run| run.command.last() == command.as_ref());
            let code = part.exit_code.or(ended.and_then(|run| run.exit_code));
            let shown = Shown::of_shell(command.as_deref(), &part.output, code);
            reading.shown(&request, Shown { is_poll, is_for_script: !script.only_prints, ..shown });
            // Two commands of one script may print the same.
            request.id.push('+');
        }
    }

    /// One command for each part, or else one line for all of them.
    fn commands(&self, script: &Script, parts: &[Part]) -> Vec<Option<String>> {
        let printer = |part: &Part| {
            let run = self.executed.iter().find(|run| run.aggregated_output.trim() == part.output.trim())?;
            run.command.last().cloned()
        };
        let ran: Option<Vec<String>> = self.executed.iter().map(|run| run.command.last().cloned()).collect();
        let written: Option<Vec<String>> = script.commands.iter().cloned().collect();
        match (written.filter(|commands| !commands.is_empty()), script.polled.last().copied().flatten()) {
            (Some(commands), _) if commands.len() == parts.len() => commands.into_iter().map(Some).collect(),
            (Some(commands), _) => vec![Some(commands.join("\n"))],
            (_, Some(process)) => vec![self.processes.get(&process).cloned()],
            _ if !parts.is_empty() && parts.iter().all(|part| printer(part).is_some()) => {
                parts.iter().map(printer).collect()
            }
            _ => vec![ran.filter(|ran| !ran.is_empty()).map(|ran| ran.join("\n"))],
        }
    }
}

/// The oldest shell tool takes a list of words, which nearly always is a shell, a flag and a line.
fn command_in(arguments: &Value) -> Option<String> {
    let command = arguments.get("cmd").or(arguments.get("command"))?;
    let Ok(words) = Vec::<String>::deserialize(command) else { return command.as_str().map(String::from) };
    Some(match words.as_slice() {
        [_, flag, line] if flag == "-lc" || flag == "-c" => line.clone(),
        words => squelch_engine::command::join(words),
    })
}
