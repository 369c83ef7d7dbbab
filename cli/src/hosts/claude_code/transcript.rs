//! Reads Claude Code's transcripts: one record on each line, whose `message` has the blocks of Anthropic's API.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::hosts::host_files::host_folder;
use crate::transcript::{
    Body, Count, JsonFormat, Reader, Reading, Request, Shown, Skip, Speaker, Text, Tokens, ToolKind, parse,
};

pub const READER: Reader = Reader {
    host: "claude-code",
    places: |context| {
        host_folder(context, "CLAUDE_CONFIG_DIR", ".claude").map(|folder| folder.join("projects")).into_iter().collect()
    },
    json: Some(JsonFormat {
        marks: &[r#""parentUuid":"#, r#""leafUuid":"#, r#""isSnapshotUpdate":"#, r#""type":"tool_use""#],
        read: |reading| {
            let mut background = Background::new();
            reading.lines(|reading, line| read_record(reading, line, None, &mut background))
        },
    }),
    database: None,
    tools: &[
        (ToolKind::Shell, &["Bash", "PowerShell"]),
        (ToolKind::Read, &["Read", "NotebookRead"]),
        (ToolKind::Search, &["Grep", "Glob", "LS", "LSP"]),
        (ToolKind::Edit, &["Edit", "MultiEdit", "Write", "NotebookEdit"]),
    ],
};

/// Records that say nothing of what the model was sent, or only repeat it.
const BOOKKEEPING: &str = "agent-name ai-title api-request api-request-blob api-request-route api-request-shape \
    atis-latch attachment bridge-session call-started cost-state custom-title file-history-snapshot last-prompt mode \
    permission-mode pr-link queue-operation summary system tools-used";

/// The command of each background task, by the task's id.
type Background = HashMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    agent_id: Option<&'a str>,
    timestamp: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Body<Block<'a>>>,
    id: Option<String>,
    model: Option<String>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
    output_tokens: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    r#type: &'a str,
    #[serde(alias = "thinking")]
    text: Text,
    #[serde(alias = "tool_use_id")]
    id: String,
    name: String,
    input: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

fn read_record(
    reading: &mut Reading,
    json: &str,
    agent: Option<&str>,
    background: &mut Background,
) -> Result<(), Skip> {
    let record: Record = parse(json)?;
    let agent = agent.or(record.agent_id);
    reading.enter(agent.unwrap_or_default());
    reading.at(record.timestamp);
    let speaker = match (record.r#type, record.subtype) {
        ("assistant", _) => Speaker::Model,
        ("user", _) => Speaker::User,
        ("system", Some("compact_boundary" | "microcompact_boundary")) => {
            reading.compaction();
            return Ok(());
        }
        // Older releases copy each record of a subagent into its parent's transcript.
        ("progress", _) if agent.is_none() => {
            let progress = record.data.and_then(|data| parse::<Record>(data.get()).ok());
            return match progress.filter(|progress| progress.r#type == "agent_progress") {
                Some(Record { message: Some(inner), agent_id, .. }) => {
                    read_record(reading, inner.get(), agent_id.or(Some("subagent")), background)
                }
                _ => Ok(()),
            };
        }
        (kind, _) if kind == "progress" || BOOKKEEPING.split(' ').any(|known| known == kind) => return Ok(()),
        (kind, _) => return Err(Skip::Unknown(kind.into())),
    };
    let message: Message = parse(record.message.ok_or(Skip::Damaged)?.get())?;
    // The host writes its own notices as messages of this model.
    if speaker == Speaker::Model && message.model.as_deref() != Some("<synthetic>") {
        let usage = message.usage.unwrap_or_default();
        let uncached = usage.input_tokens.0 + usage.cache_creation_input_tokens.0;
        reading.reply(&message.id.unwrap_or_default());
        reading.counted(Tokens { uncached, cached: usage.cache_read_input_tokens.0, output: usage.output_tokens.0 });
    }
    match message.content {
        Some(Body::Text(text)) => reading.wrote(speaker, &Text(vec![text])),
        Some(Body::Blocks(blocks)) => {
            blocks.iter().try_for_each(|block| read_block(reading, speaker, block, background))?
        }
        None => {}
    }
    Ok(())
}

fn read_block(reading: &mut Reading, speaker: Speaker, block: &Block, background: &mut Background) -> Result<(), Skip> {
    match block.r#type {
        "tool_use" => reading.called(&block.id, &block.name, block.input.map_or("", RawValue::get)),
        "tool_result" => {
            let content: Text = parse(block.content.map_or("null", RawValue::get))?;
            if let Some(request) = reading.answered(&block.id) {
                let text = content.joined();
                let shown = shown(&request, without_reminders(&text), block.is_error == Some(true), background);
                reading.shown(&request, shown);
            }
        }
        _ => reading.wrote(speaker, &block.text),
    }
    Ok(())
}

fn shown<'a>(request: &'a Request, text: &'a str, is_error: bool, background: &'a mut Background) -> Shown<'a> {
    if request.kind == ToolKind::Shell {
        let command = request.argument("command");
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        if let Some(code) = first.strip_prefix("Exit code ").filter(|_| is_error).and_then(|code| code.parse().ok()) {
            return Shown::of_shell(command, rest, Some(code));
        }
        let task = first.split_once("with ID: ").filter(|(start, _)| start.contains("background"));
        if let (Some((_, task)), Some(command)) = (task, command) {
            background.insert(task.chars().take_while(|letter| letter.is_alphanumeric()).collect(), command.into());
        }
        return Shown::of_shell(command, text, (!is_error && task.is_none()).then_some(0));
    }
    let task = request.argument("task_id").or(request.argument("bash_id"));
    match (task.and_then(|task| background.get(task)), element(text, "output").or_else(|| element(text, "stdout"))) {
        (Some(command), Some(output)) => {
            let code = element(text, "exit_code").and_then(|code| code.parse().ok());
            Shown::of_shell(Some(command), output, code).polled()
        }
        _ => Shown::of_tool(request, text),
    }
}

fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.strip_prefix('<')?.split_once(&format!("<{name}>"))?;
    Some(rest.rsplit_once(&format!("</{name}>"))?.0.trim_matches('\n'))
}

/// The host appends these after any hook has run.
fn without_reminders(mut text: &str) -> &str {
    while let Some((output, _)) =
        text.trim_end().strip_suffix("</system-reminder>").and_then(|rest| rest.rsplit_once("<system-reminder>"))
    {
        text = output.trim_end_matches('\n');
    }
    text
}
