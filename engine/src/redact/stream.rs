//! Redacts a stream in bounded memory. The result does not depend on where its chunks end.

use std::ops::Range;
use std::sync::Arc;

use super::{Found, GUESSING_RULES, MASK, SPARING_RULES, Strength};
use crate::rule::secret::{Hit, OpenBlock, Shapes};
use crate::rule::{Catalog, Section};
use crate::text::lines::Size;

/// A longer line is examined in overlapping parts of this many bytes.
pub const WINDOW: usize = 256 * 1024;
/// How far those parts overlap, which is the longest secret that is sure to be seen whole.
const OVERLAP: usize = 16 * 1024;

/// A secret, and where it stands in the text as that came.
pub struct Sighting<'t> {
    pub line: u64,
    /// Its place, counted in characters from the start of the text.
    pub chars: Range<u64>,
    pub secret: &'t [u8],
    /// The rest of its line, as far as the next secret on each side.
    pub before: &'t [u8],
    pub after: &'t [u8],
    pub found: Found,
    /// Whether it is one line of a certain secret that has several, as a private key has.
    pub is_partial: bool,
}

/// Says whether a secret is to be masked.
type Judge<'j> = &'j mut dyn FnMut(&Sighting) -> bool;

pub struct Redactor {
    shapes: Arc<Shapes>,
    /// The start of a line whose end has not come.
    pending: Vec<u8>,
    block: Option<OpenBlock>,
    strength: Strength,
    found: Found,
    /// The characters and line ends that have been dealt with.
    passed: Size,
}

impl Redactor {
    /// Masks everything, as for storage.
    pub fn new(catalog: &Catalog) -> Self {
        Self::with_strength(catalog, Strength::Everything)
    }

    pub fn with_strength(catalog: &Catalog, strength: Strength) -> Self {
        let shapes = catalog.derived(|catalog| {
            Shapes::new(catalog.with_section(Section::Secret).flat_map(|(rule, file)| {
                let finds = match rule.id() {
                    id if id.starts_with(SPARING_RULES) => Found::Nothing,
                    id if id.starts_with(GUESSING_RULES) => Found::Guesses,
                    _ => Found::Certain,
                };
                file.secret.iter().map(move |secret| (secret, finds))
            }))
        });
        Self { shapes, pending: Vec::new(), block: None, strength, found: Found::Nothing, passed: Size::default() }
    }

    /// Appends to `out` as much of the redacted text as is certain.
    pub fn push(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.push_judged(chunk, out, &mut |_| true);
    }

    /// The same, but masks only the secrets for which `masks` is true.
    pub fn push_judged(&mut self, mut chunk: &[u8], out: &mut Vec<u8>, masks: Judge) {
        let mut pending = std::mem::take(&mut self.pending);
        while !chunk.is_empty() {
            let (taken, rest) = chunk.split_at(chunk.len().min(WINDOW - pending.len()));
            chunk = rest;
            pending.extend_from_slice(taken);
            let done = match memchr::memrchr(b'\n', taken) {
                Some(last) => self.mask_lines(&pending[..=pending.len() - taken.len() + last], out, masks),
                None if pending.len() == WINDOW => self.mask_part_of_line(&pending, out, masks),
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
    pub fn finish_found(self, out: &mut Vec<u8>) -> Found {
        self.finish_judged(out, &mut |_| true)
    }

    pub fn finish_judged(mut self, out: &mut Vec<u8>, masks: Judge) -> Found {
        let pending = std::mem::take(&mut self.pending);
        self.mask_lines(&pending, out, masks);
        self.found
    }

    fn mask_lines(&mut self, lines: &[u8], out: &mut Vec<u8>, masks: Judge) -> usize {
        let mut suspects = self.shapes.suspects(lines).into_iter();
        let mut done = 0;
        while done < lines.len() {
            let place = if self.block.is_some() { Some(done) } else { suspects.find(|&place| place >= done) };
            let Some(place) = place else { break };
            let start = memchr::memrchr(b'\n', &lines[done..place]).map_or(done, |newline| done + newline + 1);
            let end = memchr::memchr(b'\n', &lines[place..]).map_or(lines.len(), |newline| place + newline + 1);
            self.copy(&lines[done..start], out);
            let hits = self.shapes.find(&lines[start..end], self.strength, &mut self.block);
            self.mask(&lines[start..end], hits, out, masks);
            done = end;
        }
        self.copy(&lines[done..], out);
        lines.len()
    }

    /// Holds back the end of the window, and with it any match that reaches into that end.
    fn mask_part_of_line(&mut self, window: &[u8], out: &mut Vec<u8>, masks: Judge) -> usize {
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
        self.mask(&window[..cut], hits, out, masks);
        cut
    }

    fn mask(&mut self, line: &[u8], mut hits: Vec<Hit>, out: &mut Vec<u8>, masks: Judge) {
        // Shapes that meet have found one secret.
        hits.dedup_by(|next, hit| {
            let meets = next.secret.start <= hit.secret.end;
            if meets {
                hit.secret.end = hit.secret.end.max(next.secret.end);
                (hit.found, hit.is_in_block) = (hit.found, hit.is_in_block).max((next.found, next.is_in_block));
            }
            meets
        });
        let mut done = 0;
        for (index, hit) in hits.iter().enumerate() {
            let (before, secret) = (&line[done..hit.secret.start], &line[hit.secret.clone()]);
            self.copy(before, out);
            let sighting = Sighting {
                line: self.passed.lines + 1,
                chars: self.passed.chars..self.passed.chars + Size::of(secret).chars,
                secret,
                before,
                after: &line[hit.secret.end..hits.get(index + 1).map_or(line.len(), |next| next.secret.start)],
                found: hit.found,
                is_partial: hit.is_in_block && hit.found == Found::Certain,
            };
            if masks(&sighting) {
                self.found = self.found.max(hit.found);
                out.extend_from_slice(MASK.as_bytes());
            } else {
                out.extend_from_slice(secret);
            }
            (self.passed.chars, done) = (sighting.chars.end, hit.secret.end);
        }
        self.copy(&line[done..], out);
    }

    fn copy(&mut self, text: &[u8], out: &mut Vec<u8>) {
        let size = Size::of(text);
        self.passed.chars += size.chars;
        self.passed.lines += size.lines - u64::from(text.last().is_some_and(|&last| last != b'\n'));
        out.extend_from_slice(text);
    }
}
