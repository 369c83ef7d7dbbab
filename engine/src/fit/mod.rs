//! Fills the budget with the best lines, and puts markers between them.

mod markers;
mod narrow;
mod picker;

use std::collections::BTreeMap;

pub use self::narrow::raw_bytes;
pub use self::picker::Omission;
use self::picker::Picker;
use crate::options::Options;
use crate::plan::{Brand, Frame, Piece, Reason, Size};
use crate::rank::{Ranking, Stake, Why};
use crate::read::Reading;
use crate::request::Request;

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
    /// The most that is at stake in what was left out.
    pub stake: Stake,
    pub omissions: BTreeMap<usize, Omission>,
}

#[derive(Clone, Copy, Default)]
struct Room {
    chars: usize,
    lines: usize,
}

pub fn fit(
    reading: &Reading<'_>,
    ranking: &Ranking,
    request: &Request,
    frame: &Frame,
    input: Size,
    options: &Options,
) -> Result<Fit, Reason> {
    let lines_before = options.lines_before;
    let status = request.status.clone().filter(|status| !status.is_success()).map(Piece::Status);
    let closing: Vec<Piece> = status.into_iter().chain(frame.notes.iter().cloned().map(Piece::Note)).collect();
    let max_chars = request.limits.max_chars.min(frame.max_chars.unwrap_or(usize::MAX));
    let limit = Room { chars: max_chars.saturating_sub(frame.reserved_chars), lines: request.limits.max_lines };

    let taken = measure(&closing, frame);
    let mut room =
        Room { chars: limit.chars.saturating_sub(taken.chars), lines: limit.lines.saturating_sub(taken.lines) };
    for attempt in 0..MAX_TRIES {
        let mut picker =
            Picker::new(reading, ranking, frame, room, Size { lines: input.lines + lines_before, ..input });
        picker.pick()?;
        let (mut pieces, kept) = markers::join(reading, picker.lines(), frame, input, limit.lines - taken.lines);
        pieces.iter_mut().for_each(|piece| piece.move_down(lines_before));
        pieces.extend(closing.iter().cloned());
        let mut size = measure(&pieces, frame);
        if size.chars > limit.chars && kept.len() <= 2 {
            markers::drop_counts(&mut pieces);
            size = measure(&pieces, frame);
        }
        if size.chars <= limit.chars && size.lines <= limit.lines {
            let stake = picker.stake_of_cuts();
            let may_stay_whole = options.reading_chars.is_some_and(|most| input.chars <= most as u64);
            let risk = if may_stay_whole { risk_chars(stake) } else { 0 };
            let gains = ((size.chars + frame.reserved_chars + risk) as u64) < input.chars;
            return if gains {
                Ok(Fit { pieces, kept, stake, omissions: picker.omissions })
            } else {
                Err(Reason::NoGain)
            };
        }
        let excess = size.chars.saturating_sub(limit.chars);
        room.chars = room.chars.saturating_sub(if excess > 0 { excess + (1 << attempt) } else { 0 });
        room.lines = room.lines.saturating_sub(size.lines.saturating_sub(limit.lines));
    }
    Err(Reason::InvalidBudget)
}

/// What a cut has to save to be worth the second call that it may cause.
fn risk_chars(stake: Stake) -> usize {
    let percent = match stake {
        Stake::Spare => 0,
        Stake::Doubt => DOUBT_RISK_PERCENT,
        Stake::Need => NEED_RISK_PERCENT,
    };
    SECOND_CALL_CHARS * percent / 100
}

fn measure(pieces: &[Piece], frame: &Frame) -> Room {
    let overhead = |piece: &Piece| if matches!(piece, Piece::Line(_)) { frame.line_overhead } else { 0 };
    let chars = pieces.iter().map(|piece| piece.text(frame.brand).chars().count() + 1 + overhead(piece)).sum();
    Room { chars, lines: pieces.len() }
}

/// The size of a marker without counts, with its line end.
fn marker_chars(brand: Brand, input: Size) -> usize {
    crate::plan::Gap { first: input.lines / 2, last: input.lines, tallies: Vec::new() }.marker(brand).len() + 1
}
