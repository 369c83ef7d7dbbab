//! Fills the budget with what the ranker claims, and puts markers between the lines.

mod census;
mod gaps;
mod markers;
mod narrow;
mod picker;
mod values;

use std::collections::BTreeMap;

pub use self::narrow::raw_bytes;
use self::picker::Picker;
use crate::plan::{Frame, Piece, Reason, Size};
use crate::rank::{Need, Ranking, Why, Wish};
use crate::read::Reading;
use crate::request::{Limits, Request};

/// Markers are longer than estimated when they carry counts. Each try gives the lines less room, by a step that doubles.
const MAX_TRIES: usize = 20;

/// A second call makes the model read its whole context again, which costs about as much as this much output.
const SECOND_CALL_CHARS: usize = 10_000;
/// How often the reader calls again for a line that may be needed, and for one that is. These are estimates.
const DOUBT_RISK_PERCENT: usize = 20;
const NEED_RISK_PERCENT: usize = 65;

/// Why a line that was claimed is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omission {
    /// Better lines had taken the budget.
    NoRoom,
    /// It is only good to have, and the result had reached the size that the rule gives for such lines.
    PastRuleSize,
    /// It stands apart from the lines that stay, and the result has enough markers.
    NotWorthAMarker,
}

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

/// The room for everything, and for what has to be fixed.
#[derive(Clone, Copy)]
struct Rooms {
    budget: Room,
    stretched: Room,
}

/// The sizes that bear on one output.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub input: Size,
    pub budget: Limits,
    pub stretched: Limits,
    /// An input of up to this size stays whole unless a cut saves enough to be worth a second call.
    pub answer_chars: Option<usize>,
}

pub fn fit(
    reading: &Reading<'_>,
    ranking: &Ranking,
    request: &Request,
    sizes: Sizes,
    frame: &Frame,
) -> Result<Fit, Reason> {
    let (input, closing) = (sizes.input, Vec::from_iter(Piece::of_failure(request.status.as_ref())));
    let limit = |limits: Limits| {
        // A share of the budget stretches as the whole would.
        let share = frame
            .max_chars
            .map_or(usize::MAX, |chars| chars.saturating_mul(limits.max_chars) / sizes.budget.max_chars.max(1));
        Room {
            chars: limits.max_chars.min(share),
            lines: limits.max_lines.saturating_sub(frame.reserved.lines as usize),
        }
    };
    let (budget, stretched) = (limit(sizes.budget), limit(sizes.stretched));
    let mut taken =
        Room { chars: (frame.size_of(&closing).chars + frame.reserved.chars) as usize, lines: closing.len() };
    for attempt in 0..MAX_TRIES {
        let less = |room: Room| Room {
            chars: room.chars.saturating_sub(taken.chars),
            lines: room.lines.saturating_sub(taken.lines),
        };
        let rooms = Rooms { budget: less(budget), stretched: less(stretched) };
        let mut picker = Picker::new(reading, ranking, frame, rooms, [input.lines, input.lines + request.lines_before]);
        picker.pick()?;
        let (refused, limit) =
            (std::mem::take(&mut picker.refused), if picker.is_stretched() { stretched } else { budget });
        let (mut pieces, kept) = markers::join(picker, request.lines_before);
        pieces.extend(closing.iter().cloned());
        if frame.total_chars(&pieces) > limit.chars && kept.len() <= 2 {
            markers::drop_counts(&mut pieces);
        }
        let size = Room { chars: frame.total_chars(&pieces), lines: pieces.len() };
        if size.chars > limit.chars || size.lines > limit.lines {
            let excess = size.chars.saturating_sub(limit.chars);
            taken.chars += if excess > 0 { excess + (1 << attempt) } else { 0 };
            taken.lines += size.lines.saturating_sub(limit.lines);
            continue;
        }
        let (mut need, mut omissions) = (Need::None, BTreeMap::new());
        for (claim, omission) in refused {
            let lines = if let Wish::Lines(lines) = &claim.wish { &lines[..] } else { &[] };
            let lost: Vec<usize> = lines.iter().copied().filter(|index| !kept.contains_key(index)).collect();
            if (!lost.is_empty() || lines.is_empty()) && omission != Omission::PastRuleSize {
                need = need.max(claim.need);
            }
            lost.into_iter().for_each(|index| _ = omissions.entry(index).or_insert(omission));
        }
        let may_stay_whole = sizes.answer_chars.is_some_and(|most| input.chars <= most as u64);
        let risk = if may_stay_whole { risk_chars(need) } else { 0 };
        let gains = frame.size_of(&pieces).chars + frame.reserved.chars + (risk as u64) < input.chars;
        return if gains { Ok(Fit { pieces, kept, need, omissions }) } else { Err(Reason::NoGain) };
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
