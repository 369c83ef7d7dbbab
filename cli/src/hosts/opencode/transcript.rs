//! Reads OpenCode's database, and the documents that `opencode export` prints. Both hold messages made of parts.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::config::context::Context;
use crate::hosts::host_files::{files_in, host_folder};
use crate::transcript::{
    Count, Database, DatabaseFormat, JsonFormat, Reader, Reading, Shown, Skip, Speaker, Text, Tokens, ToolKind, parse,
    text_of,
};

pub const READER: Reader = Reader {
    host: "opencode",
    places: |context| databases(context, "opencode"),
    json: Some(JsonFormat {
        marks: &[r#"{"info":{"id":"ses_"#, r#""sessionID":"ses_"#],
        read: |reading| reading.elements("messages", read_exported),
    }),
    database: Some(DatabaseFormat { tables: &["session", "message", "part"], read: read_database }),
    tools: &[
        (ToolKind::Shell, &["bash"]),
        (ToolKind::Read, &["read"]),
        (ToolKind::Search, &["grep", "glob", "list", "lsp"]),
        (ToolKind::Edit, &["edit", "multiedit", "write", "patch", "apply_patch"]),
    ],
};

const BOOKKEEPING: [&str; 8] = ["step-start", "step-finish", "snapshot", "patch", "file", "agent", "subtask", "retry"];

#[derive(Deserialize)]
struct Exported<'a> {
    #[serde(borrow)]
    info: Info<'a>,
    #[serde(default)]
    parts: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Info<'a> {
    role: &'a str,
    time: Option<&'a RawValue>,
    tokens: Option<Usage>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Usage {
    total: Count,
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    r#type: &'a str,
    text: Text,
    tool: String,
    #[serde(rename = "callID")]
    call_id: String,
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(alias = "error")]
    output: Option<Text>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    exit: Option<i32>,
}

/// Each release channel has its own, and a variable may name another. `name` is OpenCode's, or that of a fork.
pub fn databases(context: &Context, name: &str) -> Vec<PathBuf> {
    let Some(folder) = host_folder(context, "XDG_DATA_HOME", ".local/share").map(|data| data.join(name)) else {
        return Vec::new();
    };
    let mut paths = files_in(&folder, "db").unwrap_or_default();
    paths.extend(context.var(&format!("{}_DB", name.to_uppercase())).map(|named| folder.join(named)));
    paths.sort();
    paths.dedup();
    paths
}

pub fn read_database(database: &Database, reading: &mut Reading) -> rusqlite::Result<()> {
    let recent = "SELECT id FROM session WHERE time_updated >= ?1 * 1000 ORDER BY time_created, id";
    let mut messages =
        database.prepare("SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id")?;
    let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    for session in database.names(recent, [reading.since()])? {
        reading.enter(&session);
        if !reading.is_followed() {
            continue;
        }
        let mut messages = messages.query([&session])?;
        while let Some(message) = messages.next()? {
            let (info, mut parts) = (text_of(message, "data"), parts.query([text_of(message, "id")])?);
            let info: Result<Info, Skip> = parse(&info);
            info.iter().for_each(|info| start_message(reading, info));
            while let Some(part) = parts.next()? {
                let take =
                    |reading: &mut Reading, part: &str| read_part(reading, info.as_ref().map_err(Skip::clone)?, part);
                reading.record(&text_of(part, "data"), take);
            }
        }
        reading.leave();
    }
    Ok(())
}

fn read_exported(reading: &mut Reading, json: &str) -> Result<(), Skip> {
    let message: Exported = parse(json)?;
    start_message(reading, &message.info);
    let outcomes = message.parts.iter().map(|part| read_part(reading, &message.info, part.get()));
    // A part that cannot be read must not cost those after it.
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

fn start_message(reading: &mut Reading, info: &Info) {
    reading.at(info.time);
    if info.role == "assistant" {
        let Usage { total, input, output, reasoning, cache } = info.tokens.unwrap_or_default();
        let (uncached, cached) = (input.0 + cache.write.0, cache.read.0);
        // Releases differ in whether the output includes the reasoning.
        let output = total.0.checked_sub(uncached + cached).unwrap_or(output.0 + reasoning.0);
        reading.reply("");
        reading.counted(Tokens { uncached, cached, output });
    }
}

fn read_part(reading: &mut Reading, info: &Info, json: &str) -> Result<(), Skip> {
    let part: Part = parse(json)?;
    match part.r#type {
        "text" | "reasoning" if info.role == "assistant" => reading.wrote(Speaker::Model, &part.text),
        "text" => reading.wrote(Speaker::User, &part.text),
        "compaction" => reading.compaction(),
        "tool" => {
            reading.called(&part.call_id, &part.tool, part.state.input.map_or("", RawValue::get));
            if let (Some(request), Some(output)) = (reading.answered(&part.call_id), &part.state.output) {
                let (output, code) = (output.joined(), part.state.metadata.and_then(|metadata| metadata.exit));
                let shown = match request.kind {
                    ToolKind::Shell => Shown::of_shell(request.argument("command"), &output, code),
                    _ => Shown::of_tool(&request, &output),
                };
                reading.shown(&request, shown);
            }
        }
        kind if BOOKKEEPING.contains(&kind) => {}
        kind => return Err(Skip::Unknown(kind.into())),
    }
    Ok(())
}
