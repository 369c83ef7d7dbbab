//! Keeps the copy of a huge output within a bound, by dropping what neither its result nor its record would show.

use std::io::{self, BufRead, BufReader, Read};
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

pub fn bound(job: &Job) -> u64 {
    let record = Store::of(&job.settings.context, IdKind::Evidence).map_or(0, |store| store.record_limit());
    HELD_BYTES.max(record.saturating_mul(2) + CHUNK as u64)
}

/// Thins the spool, unless what it holds would stand: then it gives the reason, and the output must pass through whole.
pub fn thin(job: &Job, original: &mut Spool) -> io::Result<Option<Reason>> {
    let plan = job.analyse(original.held())?.plan(&Frame::default());
    if let Treatment::Whole(reason) = plan.treatment {
        return Ok(Some(reason));
    }
    let (mut kept, length) = (plan.lines().map(|line| line.number).peekable(), original.held_len());
    let mut ranges: Vec<Range<u64>> = std::iter::once(0..END_BYTES).collect();
    let (mut reader, mut start, mut number) = (BufReader::with_capacity(CHUNK, original.held()), 0, 1);
    while kept.peek().is_some() && start < length {
        let end = start + reader.by_ref().skip_until(b'\n')? as u64;
        if kept.next_if(|&next| next <= number).is_some() {
            ranges.push(start.saturating_sub(AROUND_BYTES)..end.min(start + AROUND_BYTES) + AROUND_BYTES);
        }
        (start, number) = (end, number + 1);
    }
    drop(reader);
    ranges.push(length - END_BYTES..length);
    ranges.sort_by_key(|range| range.start);
    original.keep_only(&ranges).map(|()| None)
}
