//! Fills the budget with the best lines, and puts markers between them.

mod markers;
mod narrow;
mod picker;

use std::collections::BTreeMap;

pub use self::narrow::raw_bytes;
pub use self::picker::Omission;
use self::picker::Picker;
use crate::plan::{Frame, Gap, Piece, Reason, Size};
use crate::rank::{Need, Ranking, Why};
use crate::read::Reading;
use crate::request::{Limits, Request};

/// Markers are longer than estimated when they carry counts. Each try gives the lines less room, by a step that doubles.
const MAX_TRIES: usize = 20;

/// A second call makes the model read its whole context again, which costs about as much as this much output.
const SECOND_CALL_CHARS: usize = 10_000;
/// How often the reader calls again for a line that may be needed, and for one that is. These are estimates.
const DOUBT_RISK_PERCENT: usize = 20;
const NEED_RISK_PERCENT: usize = 65;

/// The lines of a result, and why those that came from the input are there, by index in the pool.
pub struct Fit {
    pub pieces: Vec<Piece>,
    pub kept: BTreeMap<usize, Why>,
    /// How much the reader may need what was left out.
    pub need: Need,
    pub omissions: BTreeMap<usize, Omission>,
}

#[derive(Clone, Copy, Default)]
struct Room {
    chars: usize,
    lines: usize,
}

/// An input of up to `answer_chars` stays whole unless a cut saves enough to be worth a second call.
pub fn fit(
    reading: &Reading<'_>,
    ranking: &Ranking,
    request: &Request,
    limits: Limits,
    frame: &Frame,
    input: Size,
    answer_chars: Option<usize>,
) -> Result<Fit, Reason> {
    let lines_before = request.lines_before;
    let closing = Vec::from_iter(Piece::of_failure(request.status.as_ref()));
    let limit = Room {
        chars: limits.max_chars.min(frame.max_chars.unwrap_or(usize::MAX)),
        lines: limits.max_lines.saturating_sub(frame.reserved.lines as usize),
    };
    let taken = (frame.size_of(&closing).chars + frame.reserved.chars) as usize;
    let mut room = Room { chars: limit.chars.saturating_sub(taken), lines: limit.lines.saturating_sub(closing.len()) };
    for attempt in 0..MAX_TRIES {
        let mut picker =
            Picker::new(reading, ranking, frame, room, Size { lines: input.lines + lines_before, ..input });
        picker.pick()?;
        let (mut pieces, kept) = markers::join(reading, picker.lines(), frame, input, limit.lines - closing.len());
        pieces.iter_mut().for_each(|piece| piece.move_down(lines_before));
        pieces.extend(closing.iter().cloned());
        let mut size = measure(&pieces, frame);
        if size.chars > limit.chars && kept.len() <= 2 {
            markers::drop_counts(&mut pieces);
            size = measure(&pieces, frame);
        }
        if size.chars <= limit.chars && size.lines <= limit.lines {
            let need = picker.need_of_cuts();
            let may_stay_whole = answer_chars.is_some_and(|most| input.chars <= most as u64);
            let risk = if may_stay_whole { risk_chars(need) } else { 0 };
            let gains = frame.size_of(&pieces).chars + frame.reserved.chars + (risk as u64) < input.chars;
            return if gains {
                Ok(Fit { pieces, kept, need, omissions: picker.omissions })
            } else {
                Err(Reason::NoGain)
            };
        }
        let excess = size.chars.saturating_sub(limit.chars);
        room.chars = room.chars.saturating_sub(if excess > 0 { excess + (1 << attempt) } else { 0 });
        room.lines = room.lines.saturating_sub(size.lines.saturating_sub(limit.lines));
    }
    Err(Reason::NoRoom)
}

/// What a cut has to save to be worth the second call that it may cause.
fn risk_chars(need: Need) -> usize {
    let percent = match need {
        Need::None => 0,
        Need::Possible => DOUBT_RISK_PERCENT,
        Need::Certain => NEED_RISK_PERCENT,
    };
    SECOND_CALL_CHARS * percent / 100
}

fn measure(pieces: &[Piece], frame: &Frame) -> Room {
    Room { chars: frame.total_chars(pieces), lines: pieces.len() }
}

/// The size of a marker without counts, with its line end.
fn marker_chars(frame: &Frame, input: Size) -> usize {
    frame.size_of(&[Piece::Gap(Gap { first: input.lines / 2, last: input.lines, tallies: Vec::new() })]).chars as usize
}
