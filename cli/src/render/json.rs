//! Renders a result as one JSON object, without holding an original of any size in memory.

use std::io::{self, Write};

use encoding_rs::{Decoder, UTF_8};
use serde_json::{Value, json};
use squelch_engine::{Piece, Role, Spelling};

use crate::call::compaction::Compaction;
use crate::noisegate::metadata::Metadata;

/// The version of the object's layout.
const VERSION: u32 = 1;

/// What is written to it becomes the object's `text`.
pub struct JsonResult<W> {
    out: W,
    decoder: Decoder,
    started: bool,
}

impl<W: Write> JsonResult<W> {
    pub fn new(out: W) -> Self {
        Self { out, decoder: UTF_8.new_decoder(), started: false }
    }

    pub fn finish(mut self, result: &Compaction, metadata: &Metadata) -> io::Result<()> {
        self.write_text(result.bytes.as_deref().unwrap_or_default(), true)?;
        let all = result.plan().pieces.iter().cloned().chain(result.closing.iter().cloned().map(Piece::Note));
        let pieces: Vec<Value> = all.map(|each| piece(&each, result.spelling)).collect();
        let rest = json!({
            "compacted": result.bytes.is_some(),
            "rule": result.plan().rules.first(),
            "id": result.id(),
            "pieces": pieces,
            "metadata": metadata,
        });
        writeln!(self.out, "\",{}", &rest.to_string()[1..])
    }

    fn write_text(&mut self, bytes: &[u8], is_last: bool) -> io::Result<()> {
        if !std::mem::replace(&mut self.started, true) {
            write!(self.out, "{{\"version\":{VERSION},\"text\":\"")?;
        }
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        // With that capacity, one call takes the whole chunk.
        let _ = self.decoder.decode_to_string(bytes, &mut text, is_last);
        let quoted = Value::from(text).to_string();
        self.out.write_all(&quoted.as_bytes()[1..quoted.len() - 1])
    }
}

impl<W: Write> Write for JsonResult<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_text(bytes, false).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn piece(piece: &Piece, spelling: Spelling) -> Value {
    let text = spelling.line(piece);
    match piece {
        Piece::Line(line) => {
            let role = match line.role {
                Role::Verdict => "verdict",
                Role::Error => "error",
                Role::Warning => "warning",
                Role::Context => "context",
                Role::Other => "other",
            };
            json!({"kind": "line", "line": line.number, "role": role, "text": text})
        }
        Piece::Gap(gap) | Piece::Sifted(gap) => {
            let kind = if matches!(piece, Piece::Gap(_)) { "gap" } else { "sifted" };
            let tallies: Vec<Value> =
                gap.tallies.iter().map(|each| json!({"count": each.count, "label": each.label})).collect();
            json!({"kind": kind, "first": gap.first, "last": gap.last, "tallies": tallies, "text": text})
        }
        Piece::Status(status) => json!({"kind": "status", "exit_code": status.code(), "text": text}),
        Piece::Note(_) => json!({"kind": "note", "text": text}),
    }
}
