//! Puts a result together from its plans: as text, or as a report.

use std::io::{self, BufReader};

use squelch_engine::{Note, Piece, Plan};

use super::job::Job;
use super::parts::take_lines;
use crate::render::report::Retrieval;
use crate::system::spool::Spool;

/// A result is held in memory. Hosts show far less than this, so with more exact text the original stands.
const MAX_EXACT_CHARS: u64 = 8_000_000;

/// Lines and markers that follow a segment.
pub struct Addition {
    pub after_segment: usize,
    pub pieces: Vec<Piece>,
}

pub struct Layout<'j> {
    pub job: &'j Job<'j>,
    pub original: &'j Spool,
    pub plans: &'j [Plan],
    pub additions: Vec<Addition>,
    /// The markers that stand before those of `retrieval`.
    pub notes: Vec<Note>,
    pub retrieval: Retrieval,
}

impl Layout<'_> {
    /// The markers that end the result, where a reader looks for them.
    pub fn closing(&self) -> Vec<Note> {
        let is_cut = self.plans.iter().any(Plan::is_cut);
        self.notes.iter().chain(&self.retrieval.notes).filter(|_| is_cut).cloned().collect()
    }

    /// `None` if the original stands.
    pub fn render(&self) -> io::Result<Option<Vec<u8>>> {
        let spelling = self.job.frame().spelling;
        let exact: u64 = self.plans.iter().filter(|plan| !plan.is_cut()).map(|plan| plan.input.chars).sum();
        if (!self.plans.iter().any(Plan::is_cut) && self.additions.is_empty()) || exact > MAX_EXACT_CHARS {
            return Ok(None);
        }
        if let (Some(report), [plan]) = (&self.job.report, self.plans) {
            return Ok(Some(report.render(plan, &self.notes, &self.retrieval).into_bytes()));
        }
        let (mut original, mut bytes) = (BufReader::new(self.original.reader()), Vec::new());
        let last_whole = self.plans.iter().rposition(|plan| !plan.is_cut());
        for (index, plan) in self.plans.iter().enumerate() {
            if Some(index) <= last_whole {
                take_lines(&mut original, plan.input.lines, |chunk| {
                    bytes.extend(chunk.iter().filter(|_| !plan.is_cut()))
                })?;
            }
            if plan.is_cut() {
                add_lines(&mut bytes, &plan.bytes(spelling));
            }
            let added = self.additions.iter().filter(|it| it.after_segment == index).flat_map(|it| &it.pieces);
            added.for_each(|piece| add_lines(&mut bytes, (spelling.line(piece) + "\n").as_bytes()));
        }
        self.closing().iter().for_each(|note| add_lines(&mut bytes, (spelling.marker(note) + "\n").as_bytes()));
        bytes.pop_if(|_| self.plans.len() == 1 && !spelling.ends_last_line());
        Ok(Some(bytes))
    }

    /// The same plans with no word of a record, for when storing fails. `None` unless the cuts `may_stand` without one.
    pub fn without_records(mut self, may_stand: bool) -> io::Result<Option<Vec<u8>>> {
        let without = |notes: Vec<Note>| notes.into_iter().filter_map(Note::without_record).collect::<Vec<_>>();
        let notes = without(self.retrieval.notes);
        let steps = notes.iter().map(|note| self.job.frame().spelling.marker(note)).collect();
        (self.notes, self.retrieval) = (without(self.notes), Retrieval { id: None, notes, steps });
        for Addition { pieces, .. } in &mut self.additions {
            let without = |piece| {
                if let Piece::Note(note) = piece { note.without_record().map(Piece::Note) } else { Some(piece) }
            };
            *pieces = std::mem::take(pieces).into_iter().filter_map(without).collect();
        }
        if may_stand { self.render() } else { Ok(None) }
    }
}

/// A marker is a line of its own, also after an output that does not end its last line.
fn add_lines(bytes: &mut Vec<u8>, lines: &[u8]) {
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    bytes.extend_from_slice(lines);
}
