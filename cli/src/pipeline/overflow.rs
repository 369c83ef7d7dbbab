//! Keeps the copy of a huge output within a bound, by dropping what neither its result nor its record would show.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use squelch_engine::{Frame, Reason, Treatment};

use super::job::Job;
use crate::evidence::{IdKind, Store};
use crate::system::spool::{CHUNK, Spool};

/// The most that is held, unless a record may be more than half as large.
const HELD_BYTES: u64 = 64 << 20;
/// What stays of each end: more than a record keeps of it by default.
const END_BYTES: u64 = 3 << 20;
/// What stays on each side of a line that a result would keep.
const AROUND_BYTES: u64 = 8 << 10;

/// What the reader of an output and the keeper of its copy tell each other.
pub struct Overflow {
    bound: u64,
    is_due: Cell<bool>,
    /// The lines that the reader could still keep.
    held_lines: Cell<Option<Vec<u64>>>,
}

impl Overflow {
    pub fn new(job: &Job) -> Self {
        let record = Store::of(&job.settings.context, IdKind::Evidence).map_or(0, |store| store.record_limit());
        let bound = HELD_BYTES.max(record.saturating_mul(2) + CHUNK as u64);
        Self { bound, is_due: false.into(), held_lines: None.into() }
    }

    pub fn measure(&self, original: &Spool) {
        self.is_due.set(original.held_len() > self.bound);
    }

    pub fn is_due(&self) -> bool {
        self.is_due.get()
    }

    /// Spares the next thinning a reading of its own, which would double the time.
    pub fn offer(&self, held_lines: Option<Vec<u64>>) {
        self.held_lines.set(held_lines);
    }

    /// Thins the spool, unless what it holds would stand: then it gives the reason, and the output must pass through whole.
    pub fn thin(&self, job: &Job, original: &mut Spool) -> io::Result<Option<Reason>> {
        let is_first = original.held_len() == original.len();
        let offered = self.held_lines.take();
        let lines = match offered {
            Some(lines) if !is_first => original.find_lines(&lines)?,
            _ => {
                let plan = job.analyse(original.held())?.plan(&Frame::default());
                if let Treatment::Whole(reason) = plan.treatment {
                    return Ok(Some(reason));
                }
                match offered {
                    Some(lines) => original.find_lines(&lines)?,
                    None => original.find_held_lines(&plan.lines().map(|line| line.number).collect::<Vec<_>>())?,
                }
            }
        };
        original.keep_only(&ranges(&lines, original.held_len(), self.bound / 2)).map(|()| None)
    }
}

/// Both ends, and the lines that start at `starts` with as much around them as fits in `room`.
fn ranges(starts: &[u64], length: u64, room: u64) -> Vec<Range<u64>> {
    let with = |around: u64| {
        let middle = starts.iter().map(|start| start.saturating_sub(around)..start + 2 * around);
        let mut all: Vec<_> = middle.chain([0..END_BYTES, length - END_BYTES..length]).collect();
        all.sort_by_key(|range| range.start);
        all.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
        all
    };
    let fits = |ranges: &Vec<Range<u64>>| ranges.iter().map(|range| range.end - range.start).sum::<u64>() <= room;
    (0..=AROUND_BYTES.ilog2()).map(|halvings| with(AROUND_BYTES >> halvings)).find(fits).unwrap_or_else(|| with(0))
}
