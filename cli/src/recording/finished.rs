//! What a recording says about a line's output.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use squelch_engine::Status;

use super::Plan;
use super::files::{is_locked, open_file};
use super::folder::{NOTES, OUTPUT, VOID, cut_short_flag, pipe_copy};
use super::plan::NO_STEP;
use crate::call::{Part, Piped};
use crate::system::deadline;

/// A host may call its hook without having read to the end. A relay ends with the shell, unless a daemon keeps it going.
const RELAY_PATIENCE: Duration = Duration::from_millis(250);
/// How much of each end of an output must be found in a host's shortened text of it.
const END_BYTES: u64 = 256;

pub struct Finished {
    plan: Plan,
    /// Empty if the recording is void.
    notes: Vec<Note>,
    output: Option<File>,
    /// For each step, the copy of what went into its filter, and whether the filter stopped reading early.
    copies: Vec<Option<(Arc<File>, bool)>>,
}

struct Note {
    /// How many bytes had been printed.
    offset: u64,
    /// The step that starts here, counted from one.
    step: usize,
    /// That of the step which ends here.
    status: i32,
    first_stage_status: Option<i32>,
}

impl Finished {
    pub(super) fn read(folder: &Path, plan: Plan) -> Self {
        let output = open_file(&folder.join(OUTPUT));
        deadline::poll(RELAY_PATIENCE, || (!output.as_ref().is_some_and(is_locked)).then_some(()));
        let copy = |step| Some((open_file(&pipe_copy(folder, step))?.into(), cut_short_flag(folder, step).exists()));
        let copies = (1..=plan.steps.len()).map(copy).collect();
        Self { plan, notes: notes(folder).unwrap_or_default(), output, copies }
    }

    /// The parts of the line's first `length` bytes of output; none if the notes do not fit that.
    /// `status` is the line's, if it has ended.
    pub fn parts(&self, length: u64, status: Option<&Status>) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        // A line that gains nothing by parts has at most the mark at its end.
        if self.plan.marked == self.plan.line || self.notes.iter().any(|note| note.offset > length) {
            return parts;
        }
        for (index, note) in self.notes.iter().enumerate() {
            let next = self.notes.get(index + 1);
            let end = next.map_or(length, |next| next.offset);
            let part = match note.step.checked_sub(1).and_then(|step| self.plan.steps.get(step)) {
                Some(step) => Part {
                    command: step.command.as_str().into(),
                    end,
                    status: next.map_or_else(|| status.cloned(), |next| Some(Status::Exit(next.status))),
                    piped: self.piped(note.step - 1, next),
                },
                // A process that outlived its command printed this, and any command may have started that.
                None => Part { command: self.plan.line.as_str().into(), end, status: None, piped: None },
            };
            if part.piped.is_some() || end > parts.last().map_or(0, |last| last.end) {
                parts.push(part);
            }
        }
        parts
    }

    fn piped(&self, index: usize, ending: Option<&Note>) -> Option<Piped> {
        let (command, filter) = self.plan.steps[index].pipe.clone()?;
        let (output, is_cut_short) = self.copies[index].clone()?;
        let status = ending.and_then(|note| note.first_stage_status).map(Status::Exit);
        Some(Piped { command: command.into(), filter, status, stops_line: ending.is_none(), is_cut_short, output })
    }

    /// What the relay copied, up to the line's end: a host's own script may print more after that.
    pub fn output(&self) -> Option<io::Take<&File>> {
        let mut file = self.output.as_ref()?;
        let end = self.notes.last().filter(|last| last.step == NO_STEP).map(|last| last.offset);
        file.rewind().ok()?;
        Some(file.take(end.or_else(|| Some(file.metadata().ok()?.len()))?))
    }

    /// What a host has put after the output, in a text that may lack the middle. `None` if it is of another output.
    pub fn rest_of<'a>(&self, shown: &'a str) -> Option<&'a str> {
        let output = self.output()?;
        let length = output.limit();
        let text = |from: u64, to: u64| {
            let mut bytes = vec![0; usize::try_from(to - from).ok()?];
            let mut file = *output.get_ref();
            file.seek(SeekFrom::Start(from)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        if length <= shown.len() as u64
            && let Some(rest) = shown.strip_prefix(&text(0, length)?)
        {
            return Some(rest);
        }
        let (start, end) = (text(0, END_BYTES)?, text(length.checked_sub(END_BYTES)?, length)?);
        // Either may have been cut inside a character.
        let after_start = shown.strip_prefix(start.trim_end_matches(char::REPLACEMENT_CHARACTER))?;
        Some(after_start.rsplit_once(end.trim_start_matches(char::REPLACEMENT_CHARACTER))?.1)
    }
}

/// `None` if a note is missing or damaged, or if the output shrank between two of them.
fn notes(folder: &Path) -> Option<Vec<Note>> {
    let text = io::read_to_string(open_file(&folder.join(NOTES))?).ok().filter(|_| !folder.join(VOID).exists())?;
    let parse = |line: &str| {
        let mut numbers = line.strip_suffix('\n')?.split(' ');
        Some(Note {
            offset: numbers.next()?.parse().ok()?,
            step: numbers.next()?.parse().ok()?,
            status: numbers.next()?.parse().ok()?,
            first_stage_status: numbers.next().and_then(|status| status.parse().ok()),
        })
    };
    let notes: Vec<Note> = text.split_inclusive('\n').map(parse).collect::<Option<_>>()?;
    notes.is_sorted_by_key(|note| note.offset).then_some(notes)
}
