//! Reads Pi's sessions. Their entries form a tree, which is read in the order in which it was written.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::transcript::{
    Body, Count, JsonFormat, Reader, Reading, Shown, Skip, Speaker, Text, Tokens, ToolKind, parse,
};

pub const READER: Reader = Reader {
    host: "pi",
    places: super::folders::with_sessions,
    json: Some(JsonFormat {
        marks: &[r#""type":"session""#, r#""role":"toolResult""#],
        read: |reading| reading.lines(read_entry),
    }),
    database: None,
    tools: &[
        (ToolKind::Shell, &["bash"]),
        (ToolKind::Read, &["read"]),
        (ToolKind::Search, &["grep", "find", "ls"]),
        (ToolKind::Edit, &["edit", "write"]),
    ],
};

const BOOKKEEPING: [&str; 7] =
    ["session", "session_info", "model_change", "thinking_level_change", "label", "custom", "custom_message"];

#[derive(Deserialize)]
struct Entry<'a> {
    r#type: &'a str,
    timestamp: Option<&'a RawValue>,
    message: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    content: Option<&'a RawValue>,
    tool_call_id: String,
    is_error: bool,
    usage: Option<Usage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input: Count,
    cache_write: Count,
    cache_read: Count,
    output: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    r#type: &'a str,
    #[serde(alias = "thinking")]
    text: Text,
    id: String,
    name: String,
    arguments: Option<&'a RawValue>,
}

pub fn read_entry(reading: &mut Reading, line: &str) -> Result<(), Skip> {
    let entry: Entry = parse(line)?;
    reading.at(entry.timestamp);
    match entry.r#type {
        "message" => return read_message(reading, &entry.message.ok_or(Skip::Damaged)?),
        "compaction" | "branch_summary" => reading.compaction(),
        kind if BOOKKEEPING.contains(&kind) => {}
        kind => return Err(Skip::Unknown(kind.into())),
    }
    Ok(())
}

fn read_message(reading: &mut Reading, message: &Message) -> Result<(), Skip> {
    let content = message.content.map_or("[]", RawValue::get);
    if message.role == "assistant" {
        let Usage { input, cache_write, cache_read, output } = message.usage.unwrap_or_default();
        reading.reply("");
        reading.counted(Tokens { uncached: input.0 + cache_write.0, cached: cache_read.0, output: output.0 });
    }
    match message.role {
        "assistant" => match parse::<Body<Block>>(content)? {
            Body::Text(text) => reading.wrote(Speaker::Model, &Text(vec![text])),
            Body::Blocks(blocks) => blocks.iter().for_each(|block| match block.r#type {
                "toolCall" => reading.called(&block.id, &block.name, block.arguments.map_or("", RawValue::get)),
                _ => reading.wrote(Speaker::Model, &block.text),
            }),
        },
        "toolResult" => {
            let content: Text = parse(content)?;
            let Some(request) = reading.answered(&message.tool_call_id) else { return Ok(()) };
            let (text, command) = (content.joined(), request.argument("command"));
            let failure = text.rsplit_once("\n\nCommand exited with code ").filter(|_| message.is_error);
            // OpenClaw's form, which is not flagged as an error.
            let failure = failure.or_else(|| text.strip_suffix(')')?.rsplit_once("\n\n(Command exited with code "));
            let shown = match (request.kind, failure) {
                (ToolKind::Shell, Some((output, code))) => Shown::of_shell(command, output, code.parse().ok()),
                (ToolKind::Shell, None) => Shown::of_shell(command, &text, (!message.is_error).then_some(0)),
                _ => Shown::of_tool(&request, &text),
            };
            reading.shown(&request, shown);
        }
        _ => reading.wrote(Speaker::User, &parse(content)?),
    }
    Ok(())
}
