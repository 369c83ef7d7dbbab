//! Reads the database of each OpenClaw agent. Its rows are Pi's entries, and the large ones are compressed.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use crate::hosts::pi::transcript::read_entry;
use crate::transcript::{Database, DatabaseFormat, Reader, Reading, Skip, ToolKind, text_of};

/// As OpenClaw's schema has it.
const MAX_ENTRY_BYTES: u64 = 4 << 20;

pub const READER: Reader = Reader {
    host: "openclaw",
    places: |context| {
        let agents = super::settings::folder(context).and_then(|folder| folder.join("agents").read_dir().ok());
        agents.into_iter().flatten().flatten().map(|agent| agent.path().join("agent/openclaw-agent.sqlite")).collect()
    },
    json: None,
    database: Some(DatabaseFormat { tables: &["session_windows", "transcript_events"], read }),
    tools: &[
        (ToolKind::Shell, &["exec"]),
        (ToolKind::Read, &["read"]),
        (ToolKind::Edit, &["edit", "write", "apply_patch"]),
    ],
};

fn read(database: &Database, reading: &mut Reading) -> rusqlite::Result<()> {
    let recent = "SELECT session_id FROM transcript_events GROUP BY session_id \
                  HAVING max(created_at) >= ?1 * 1000 ORDER BY min(created_at), session_id";
    let mut entries = database.prepare("SELECT * FROM transcript_events WHERE session_id = ?1 ORDER BY seq")?;
    for session in database.names(recent, [reading.since()])? {
        reading.enter(&session);
        let mut rows = entries.query([&session])?;
        while let Some(row) = rows.next()? {
            match row.get_ref("event_zstd").ok().and_then(|value| value.as_blob().ok()).map(unpack) {
                None => reading.record(&text_of(row, "event_json"), read_entry),
                Some(Some(entry)) => reading.record(&entry, read_entry),
                Some(None) => reading.record("", |_, _| Err(Skip::Damaged)),
            }
        }
    }
    Ok(())
}

fn unpack(packed: &[u8]) -> Option<String> {
    std::io::read_to_string(StreamingDecoder::new(packed).ok()?.take(MAX_ENTRY_BYTES)).ok()
}
