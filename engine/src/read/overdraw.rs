//! Recovers errors from a line that was drawn over and over.
//!
//! Some programs end their rows by filling the terminal's width, so that all they print is one line. Resolving its
//! overdraw would leave only the last row.

use rustc_hash::FxHashSet;

use super::tone::{Tone, Vocabulary};
use crate::text::lines::terminal::append_plain;
use crate::text::lines::{ELLIPSIS, LINE_END_BYTES, Overdrawn};

/// This many spaces in a row fill a row, and part nothing.
const PADDING: &[u8] = b"    ";

/// The drawings that tell of an error, and the last one, with an ellipsis for all that is between them. `None` if no
/// error was drawn over.
pub fn salvage(line: &Overdrawn, vocabulary: &Vocabulary) -> Option<Vec<u8>> {
    let mut drawings = line.raw.trim_ascii_end().split(|&byte| byte == b'\r').map(|drawing| {
        let mut plain = Vec::new();
        append_plain(drawing, &mut plain);
        plain
    });
    let last = drawings.next_back()?;
    let (mut text, mut seen) = (Vec::new(), FxHashSet::default());
    for drawing in drawings.filter(|drawing| rows(drawing).any(|row| vocabulary.hear(row, 0).tone == Tone::Error)) {
        // The rows of the progress bar come with every drawing.
        for row in rows(&drawing) {
            if text.len() < LINE_END_BYTES && seen.insert(row.to_vec()) {
                text.extend([row, b" ", ELLIPSIS.as_bytes(), b" "].concat());
            }
        }
    }
    (!text.is_empty()).then(|| [text, last].concat())
}

fn rows(drawing: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memmem::find_iter(drawing, PADDING).chain([drawing.len()]);
    let rows = ends.scan(0, |start, end| Some(drawing[std::mem::replace(start, end)..end].trim_ascii()));
    rows.filter(|row| !row.is_empty())
}
