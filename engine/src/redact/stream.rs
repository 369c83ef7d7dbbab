//! Redacts a stream in bounded memory. The result does not depend on where its chunks end.

use std::sync::Arc;

use super::shapes::{Hit, OpenBlock, Shapes};
use super::{Found, GUESSING_RULES, MASK, Strength};
use crate::rule::{Catalog, Section};

/// A longer line is examined in overlapping parts of this many bytes.
pub const WINDOW: usize = 256 * 1024;
/// How far those parts overlap, which is the longest secret that is sure to be seen whole.
const OVERLAP: usize = 16 * 1024;

pub struct Redactor {
    shapes: Arc<Shapes>,
    /// The start of a line whose end has not come.
    pending: Vec<u8>,
    block: Option<OpenBlock>,
    strength: Strength,
    found: Found,
}

impl Redactor {
    /// Masks everything, as for storage.
    pub fn new(catalog: &Catalog) -> Self {
        Self::with_strength(catalog, Strength::Everything)
    }

    pub fn with_strength(catalog: &Catalog, strength: Strength) -> Self {
        let shapes = catalog.derived(|catalog| {
            Shapes::new(catalog.with_section(Section::Secret).flat_map(|(rule, file)| {
                let finds = if rule.id().starts_with(GUESSING_RULES) { Found::Guesses } else { Found::Certain };
                file.secret.iter().map(move |secret| (secret, finds))
            }))
        });
        Self::with(shapes, strength)
    }

    pub(super) fn with(shapes: Arc<Shapes>, strength: Strength) -> Self {
        Self { shapes, pending: Vec::new(), block: None, strength, found: Found::Nothing }
    }

    /// Appends to `out` as much of the redacted text as is certain.
    pub fn push(&mut self, mut chunk: &[u8], out: &mut Vec<u8>) {
        let mut pending = std::mem::take(&mut self.pending);
        while !chunk.is_empty() {
            let (taken, rest) = chunk.split_at(chunk.len().min(WINDOW - pending.len()));
            chunk = rest;
            pending.extend_from_slice(taken);
            let done = match memchr::memrchr(b'\n', taken) {
                Some(last) => self.mask_lines(&pending[..=pending.len() - taken.len() + last], out),
                None if pending.len() == WINDOW => self.mask_part_of_line(&pending, out),
                None => 0,
            };
            pending.drain(..done);
        }
        self.pending = pending;
    }

    /// Appends the rest, and says whether any secret was masked.
    pub fn finish(self, out: &mut Vec<u8>) -> bool {
        self.finish_found(out) != Found::Nothing
    }

    /// Appends the rest, and says what was masked.
    pub fn finish_found(mut self, out: &mut Vec<u8>) -> Found {
        let pending = std::mem::take(&mut self.pending);
        self.mask_lines(&pending, out);
        self.found
    }

    fn mask_lines(&mut self, lines: &[u8], out: &mut Vec<u8>) -> usize {
        let mut suspects = self.shapes.suspects(lines).into_iter();
        let mut done = 0;
        while done < lines.len() {
            let place = if self.block.is_some() { Some(done) } else { suspects.find(|&place| place >= done) };
            let Some(place) = place else { break };
            let start = memchr::memrchr(b'\n', &lines[done..place]).map_or(done, |newline| done + newline + 1);
            let end = memchr::memchr(b'\n', &lines[place..]).map_or(lines.len(), |newline| place + newline + 1);
            out.extend_from_slice(&lines[done..start]);
            let hits = self.shapes.find(&lines[start..end], self.strength, &mut self.block);
            self.mask(&lines[start..end], &hits, out);
            done = end;
        }
        out.extend_from_slice(&lines[done..]);
        lines.len()
    }

    /// Holds back the end of the window, and with it any match that reaches into that end.
    fn mask_part_of_line(&mut self, window: &[u8], out: &mut Vec<u8>) -> usize {
        let mut hits = self.shapes.find(window, self.strength, &mut self.block);
        let mut cut = WINDOW - OVERLAP;
        for hit in hits.iter().rev() {
            if hit.secret.end > cut {
                cut = cut.min(hit.start);
            }
        }
        // Holding back more than half would make a long line quadratic.
        if cut < WINDOW / 2 {
            cut = WINDOW;
        }
        hits.retain(|hit| hit.secret.start < cut);
        hits.iter_mut().for_each(|hit| hit.secret.end = hit.secret.end.min(cut));
        self.mask(&window[..cut], &hits, out);
        cut
    }

    fn mask(&mut self, line: &[u8], hits: &[Hit], out: &mut Vec<u8>) {
        let mut done = 0;
        for (index, Hit { secret, .. }) in hits.iter().enumerate() {
            if index == 0 || secret.start > done {
                out.extend_from_slice(&line[done..secret.start]);
                out.extend_from_slice(MASK.as_bytes());
            }
            done = done.max(secret.end);
        }
        out.extend_from_slice(&line[done..]);
        self.found = hits.iter().map(|hit| hit.found).fold(self.found, Found::max);
    }
}
