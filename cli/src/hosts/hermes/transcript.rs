//! Reads the `state.db` of each Hermes profile.

use std::collections::HashSet;

use rusqlite::Row;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::transcript::{
    Database, DatabaseFormat, Reader, Reading, Shown, Skip, Speaker, Text, ToolKind, parse, text_of,
};

pub const READER: Reader = Reader {
    host: "hermes",
    places: |context| {
        let homes = context
            .profile
            .clone()
            .map_or_else(|| super::install::home::all(context).unwrap_or_default(), |home| vec![home]);
        homes.iter().map(|home| home.join("state.db")).collect()
    },
    json: None,
    database: Some(DatabaseFormat { tables: &["sessions", "messages"], read }),
    tools: &[
        (ToolKind::Shell, &["terminal"]),
        (ToolKind::Read, &["read_file"]),
        (ToolKind::Search, &["search_files"]),
        (ToolKind::Edit, &["patch", "write_file"]),
    ],
};

/// Starts content that is a list of blocks, such as text beside an image.
const BLOCKS_PREFIX: &str = "\0json:";

#[derive(Deserialize)]
struct Call {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Text,
}

#[derive(Deserialize)]
struct Terminal {
    output: Text,
    exit_code: Option<i32>,
}

/// A compression keeps the old rows, inactive, and writes the newest of them again, perhaps shortened.
#[derive(Default)]
struct Session {
    inactive_results: HashSet<String>,
    was_compacted: bool,
}

fn read(database: &Database, reading: &mut Reading) -> rusqlite::Result<()> {
    let recent = "SELECT session_id FROM messages GROUP BY session_id HAVING max(timestamp) >= ?1 ORDER BY min(id)";
    let mut messages = database.prepare("SELECT * FROM messages WHERE session_id = ?1 ORDER BY id")?;
    for id in database.names(recent, [reading.since()])? {
        reading.enter(&id);
        if !reading.is_followed() {
            continue;
        }
        let (mut session, mut rows) = (Session::default(), messages.query([&id])?);
        while let Some(row) = rows.next()? {
            reading.record(&text_of(row, "content"), |reading, content| session.read_row(reading, row, content));
        }
        reading.leave();
    }
    Ok(())
}

impl Session {
    fn read_row(&mut self, reading: &mut Reading, row: &Row, content: &str) -> Result<(), Skip> {
        let is_compacted = row.get("compacted") == Ok(true);
        if std::mem::replace(&mut self.was_compacted, is_compacted) && !is_compacted {
            reading.compaction();
        }
        let time = row.get::<_, f64>("timestamp").ok().and_then(|time| RawValue::from_string(time.to_string()).ok());
        reading.at(time.as_deref());
        let blocks = content.strip_prefix(BLOCKS_PREFIX).map(|json| parse(json).unwrap_or_default());
        let content = blocks.unwrap_or_else(|| Text(vec![content.into()]));
        match &*text_of(row, "role") {
            "assistant" => {
                // Hermes counts tokens only by the session.
                reading.reply("");
                reading.wrote(Speaker::Model, &Text(vec![text_of(row, "reasoning").into_owned()]));
                reading.wrote(Speaker::Model, &content);
                let calls = text_of(row, "tool_calls");
                for call in parse::<Vec<Call>>(if calls.is_empty() { "[]" } else { &calls })? {
                    reading.called(&call.id, &call.function.name, &call.function.arguments.joined());
                }
            }
            "tool" => self.read_result(reading, row, &content.joined()),
            "user" | "system" | "session_meta" => reading.wrote(Speaker::User, &content),
            role => return Err(Skip::Unknown(role.into())),
        }
        Ok(())
    }

    fn read_result(&mut self, reading: &mut Reading, row: &Row, content: &str) {
        let id = text_of(row, "tool_call_id");
        let Some(request) = reading.answered(&id).filter(|_| !self.inactive_results.contains(&*id)) else { return };
        if row.get("active") == Ok(false) {
            self.inactive_results.insert(id.into_owned());
        }
        if request.kind != ToolKind::Shell {
            return reading.shown(&request, Shown::of_tool(&request, content));
        }
        // A note may follow the JSON.
        let terminal = Terminal::deserialize(&mut serde_json::Deserializer::from_str(content)).ok();
        let output = terminal.as_ref().map_or(content.into(), |terminal| terminal.output.joined());
        let code = terminal.as_ref().and_then(|terminal| terminal.exit_code);
        reading.shown(&request, Shown::of_shell(request.argument("command"), &output, code));
    }
}
