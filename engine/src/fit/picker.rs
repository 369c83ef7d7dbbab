//! Takes lines best first while there is room, counting the markers that each one makes or saves.

use std::collections::BTreeMap;

use super::narrow::narrow;
use super::{Room, marker_chars};
use crate::plan::{Frame, Reason, Size, count_chars};
use crate::rank::{Form, NEEDED, Need, PINNED, Ranking, Score, USEFUL, Why};
use crate::read::Reading;

/// How much of a line is shown at first, in characters: of a message, and of any other line.
const MESSAGE_WIDTH: usize = 280;
const OTHER_WIDTH: usize = 200;
/// Room that is left goes to the rest of the best lines, up to this width.
const FULL_WIDTH: usize = 1200;
/// Narrower than this, a line says nothing.
const MIN_WIDTH: usize = 40;
/// A line of less value waits until the blocks that are there have grown, or a result would be confetti.
const WORTH_A_MARKER: f32 = 34.0;
/// A gap of more lines is not looked at for being short.
const BRIDGE_LINES: usize = 6;
/// While there is room, a gap of up to this many times the size of a marker keeps its lines.
const SMALL_GAP_MARKERS: usize = 4;

/// Why the picker left out a line that the ranker had wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omission {
    /// Better lines had taken the budget.
    NoRoom,
    /// It is only good to have, and the result had reached the size that the rule gives for such lines.
    PastRuleSize,
    /// It stands apart from the lines that stay, and says too little to pay for one more marker.
    NotWorthAMarker,
}

pub struct Picked {
    pub index: usize,
    pub text: String,
    pub why: Why,
}

pub struct Picker<'p, 'c> {
    reading: &'p Reading<'c>,
    ranking: &'p Ranking,
    line_overhead: usize,
    marker: usize,
    room: Room,
    used: Room,
    /// For each held line that is taken, its width and the reason.
    taken: Vec<Option<(usize, Why)>>,
    pub omissions: BTreeMap<usize, Omission>,
}

impl<'p, 'c> Picker<'p, 'c> {
    pub(super) fn new(reading: &'p Reading<'c>, ranking: &'p Ranking, frame: &Frame, room: Room, input: Size) -> Self {
        let marker = marker_chars(frame, input);
        let (used, taken) = (Room { chars: marker, lines: 1 }, vec![None; ranking.scores.len()]);
        let line_overhead = frame.line_overhead;
        Self { reading, ranking, line_overhead, marker, room, used, taken, omissions: BTreeMap::new() }
    }

    /// Fails if there is no room for the pinned lines and the best of the others.
    pub fn pick(&mut self) -> Result<(), Reason> {
        let scores = &self.ranking.scores;
        let mut order: Vec<usize> = (0..scores.len()).filter(|&index| scores[index].value >= USEFUL).collect();
        order.sort_by(|&a, &b| scores[b].value.total_cmp(&scores[a].value));
        self.take_indispensable(&order)?;
        let (needed, useful) = order.split_at(order.partition_point(|&index| scores[index].value >= NEEDED));
        needed.iter().for_each(|&index| self.offer(index));
        needed.iter().filter(|&&index| is_message(&scores[index])).for_each(|&index| self.widen(index));
        // The entries of a list are all named before any of them is whole.
        let last_entry = useful.iter().rposition(|&index| matches!(scores[index].form, Form::Entry(_)));
        let (listed, rest) = useful.split_at(last_entry.map_or(0, |position| position + 1));
        listed.iter().for_each(|&index| self.offer(index));
        listed.iter().for_each(|&index| self.widen_to(index, MESSAGE_WIDTH));
        for &index in rest {
            if scores[index].value >= WORTH_A_MARKER || self.has_neighbour(index) {
                self.offer(index);
            } else {
                self.omissions.insert(index, Omission::NotWorthAMarker);
            }
        }
        let may_be_needed = || order.iter().copied().filter(|&index| scores[index].need > Need::None);
        may_be_needed().for_each(|index| self.offer(index));
        may_be_needed().for_each(|index| self.widen(index));
        self.close_small_gaps();
        let fits = self.used.chars <= self.room.chars && self.used.lines <= self.room.lines;
        fits.then_some(()).ok_or(Reason::NoRoom)
    }

    pub fn lines(&self) -> Vec<Picked> {
        let picked = self.taken.iter().enumerate().filter_map(|(index, taken)| {
            let (width, why) = (*taken)?;
            let text = self.reading.pool.text(index);
            let is_entry = matches!(self.ranking.scores[index].form, Form::Entry(_));
            // A rule knew its message by how it starts. An alarming word further on is part of a value.
            let line = self.reading.line(index);
            let is_labelled = is_entry || (line.table.is_some() && line.is_continuation());
            let focus = if text.len() > width && !is_labelled { self.reading.vocabulary.hear(text, 0).at } else { 0 };
            Some(Picked { index, text: narrow(text, width, focus), why })
        });
        picked.collect()
    }

    /// How much the reader may need what was left out.
    pub fn need_of_cuts(&self) -> Need {
        let needs =
            self.ranking.scores.iter().zip(&self.taken).enumerate().map(|(index, (score, taken))| match taken {
                Some((width, _)) if *width >= self.length(index).min(FULL_WIDTH) => Need::None,
                Some(_) => score.need.min(Need::Possible),
                None if self.omissions.get(&index) == Some(&Omission::NoRoom) => score.need,
                None => Need::None,
            });
        needs.max().unwrap_or_default()
    }

    /// The pinned lines and the best error, or the best line if there is none.
    fn take_indispensable(&mut self, order: &[usize]) -> Result<(), Reason> {
        let scores = &self.ranking.scores;
        let first_error = order.iter().copied().find(|&index| scores[index].why == Why::Error);
        let pinned = order.partition_point(|&index| scores[index].value >= PINNED);
        for index in order[..pinned].iter().copied().chain(first_error.or(order.get(pinned).copied())) {
            let narrowed = self.room.chars.saturating_sub(self.used.chars + self.marker + self.line_overhead + 1);
            let may_narrow = scores[index].value < PINNED && narrowed >= MIN_WIDTH;
            let fits = self.take(index, self.width(index), self.room.chars)
                || (may_narrow && self.take(index, narrowed.min(self.width(index)), self.room.chars));
            if !fits {
                return Err(Reason::NoRoom);
            }
        }
        Ok(())
    }

    /// The size of result up to which a line is added.
    fn limit(&self, index: usize) -> usize {
        let most = match self.ranking.scores[index] {
            Score { value: NEEDED.., .. } | Score { need: Need::Certain, .. } => usize::MAX,
            Score { need: Need::Possible, .. } => self.ranking.doubt_chars,
            Score { need: Need::None, .. } => self.ranking.spare_chars,
        };
        most.min(self.room.chars)
    }

    fn offer(&mut self, index: usize) {
        let limit = self.limit(index);
        if !self.take(index, self.width(index), limit) {
            let is_soft = limit < self.room.chars && self.used.lines + 2 <= self.room.lines;
            self.omissions.insert(index, if is_soft { Omission::PastRuleSize } else { Omission::NoRoom });
        }
    }

    fn has_neighbour(&self, index: usize) -> bool {
        let is_near = |other: usize| self.reading.line(other).number.abs_diff(self.reading.line(index).number) <= 2;
        (index.saturating_sub(2)..self.taken.len().min(index + 3))
            .any(|other| self.taken[other].is_some() && is_near(other))
    }

    fn length(&self, index: usize) -> usize {
        count_chars(self.reading.pool.text(index))
    }

    fn width(&self, index: usize) -> usize {
        let score = &self.ranking.scores[index];
        let most = match score.form {
            _ if score.value >= PINNED => usize::MAX,
            Form::Entry(width) if score.value < NEEDED => width,
            Form::Whole => FULL_WIDTH,
            _ if is_message(score) => MESSAGE_WIDTH,
            _ => OTHER_WIDTH,
        };
        self.length(index).min(most)
    }

    fn widen(&mut self, index: usize) {
        self.widen_to(index, if self.reading.line(index).is_salvaged { usize::MAX } else { FULL_WIDTH });
    }

    fn widen_to(&mut self, index: usize, most: usize) {
        let Some((width, why)) = self.taken[index] else { return };
        let limit = match self.ranking.scores[index].need {
            Need::None if why != Why::Error => self.room.chars.min(self.ranking.spare_chars),
            _ => self.limit(index),
        };
        let more = self.length(index).min(most).saturating_sub(width).min(limit.saturating_sub(self.used.chars));
        self.taken[index] = Some((width + more, why));
        self.used.chars += more;
    }

    /// Takes a line with the lines that it cannot stand without, if all that stays within `max_chars`.
    fn take(&mut self, index: usize, width: usize, max_chars: usize) -> bool {
        if self.taken[index].is_some() {
            return true;
        }
        if self.used.chars + width > max_chars + 2 * self.marker {
            return false;
        }
        self.attempt(max_chars, |picker, added| {
            let (pool, scores) = (&picker.reading.pool, &picker.ranking.scores);
            picker.add(index, width, scores[index].why, added);
            let top = pool.find(pool.held[index].line.title, index).unwrap_or(index);
            let header = pool.find(pool.held[top].line.header, index);
            for above in
                [Some(top), header, scores[top].heading].into_iter().flatten().filter(|_| scores[index].value < PINNED)
            {
                picker.add(above, picker.width(above), Why::Heading, added);
            }
            for line in added.clone() {
                picker.bridge(line, 1, added);
            }
        })
    }

    /// Undoes what `change` adds unless the result stays within `max_chars`.
    fn attempt(&mut self, max_chars: usize, change: impl FnOnce(&mut Self, &mut Vec<usize>)) -> bool {
        let (before, mut added) = (self.used, Vec::new());
        change(self, &mut added);
        let fits = self.used.chars <= max_chars && self.used.lines <= self.room.lines;
        if !fits {
            added.iter().for_each(|&line| self.taken[line] = None);
            self.used = before;
        }
        fits
    }

    fn add(&mut self, index: usize, width: usize, why: Why, added: &mut Vec<usize>) {
        if self.taken[index].is_some() {
            return;
        }
        let pool = &self.reading.pool;
        let closed_above = pool.follows(index) && index.checked_sub(1).is_none_or(|above| self.taken[above].is_some());
        let closed_below = self.taken.get(index + 1).is_none_or(|below| below.is_some() && pool.follows(index + 1));
        // Between two gaps it splits one marker in two; where it closes a gap, that marker goes.
        let markers = usize::from(!closed_above) + usize::from(!closed_below);
        self.used.chars = self.used.chars + width + 1 + self.line_overhead + markers * self.marker - self.marker;
        self.used.lines += markers;
        let scored = self.ranking.scores[index];
        self.taken[index] = Some((width, if scored.value >= NEEDED { scored.why } else { why }));
        added.push(index);
    }

    fn close_small_gaps(&mut self) {
        let limit = self.room.chars.min(self.ranking.doubt_chars);
        for markers in 2..=SMALL_GAP_MARKERS {
            for index in 0..self.taken.len() {
                if self.taken[index].is_some() {
                    self.attempt(limit, |picker, added| picker.bridge(index, markers, added));
                }
            }
        }
    }

    /// Closes the gap on either side of a line if it is no larger than so many markers. Inside one error, one more is
    /// worth a whole block.
    fn bridge(&mut self, index: usize, markers: usize, added: &mut Vec<usize>) {
        let above = (index.saturating_sub(BRIDGE_LINES + 1)..index).rfind(|&other| self.taken[other].is_some());
        let below = (index + 1..self.taken.len()).take(BRIDGE_LINES + 1).find(|&other| self.taken[other].is_some());
        for (from, to) in above.map(|above| (above, index)).into_iter().chain(below.map(|below| (index, below))) {
            let (first, last) = (self.reading.line(from), self.reading.line(to));
            let allowance = (markers + usize::from(first.title.is_some() && first.title == last.title)) * self.marker;
            let chars: usize = (from + 1..to).map(|gap| self.length(gap) + 1 + self.line_overhead).sum();
            let is_whole = last.number - first.number == (to - from) as u64;
            if is_whole && chars <= allowance && self.used.lines + to - from <= self.room.lines + 2 {
                (from + 1..to).for_each(|gap| self.add(gap, self.length(gap), Why::Bridge, added));
            }
        }
    }
}

fn is_message(score: &Score) -> bool {
    matches!(score.why, Why::Error | Why::Trouble | Why::Warning | Why::Verdict | Why::Wanted | Why::Outlier)
}
