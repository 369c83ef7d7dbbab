//! Takes lines best first while there is room, counting the markers that each one makes or saves.

use std::collections::BTreeMap;

use super::narrow::narrow;
use super::{Room, marker_chars};
use crate::plan::{Frame, Reason, Size, count_chars};
use crate::rank::{NEEDED, PINNED, Ranking, USEFUL, Why};
use crate::read::Reading;

/// How much of a line is shown at first, in characters: of a message, and of any other line.
const MESSAGE_WIDTH: usize = 280;
const OTHER_WIDTH: usize = 200;
/// Room that is left goes to the rest of the best lines, up to this width.
const FULL_WIDTH: usize = 1200;
/// Narrower than this, a line says nothing.
const MIN_WIDTH: usize = 40;
/// A line of less value is added only to a block that is there already, or a result would be confetti.
const WORTH_A_MARKER: f32 = 34.0;
/// A gap of more lines is not looked at for being shorter than its marker.
const BRIDGE_LINES: usize = 6;

/// Why the picker left out a line that the ranker had wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
        let marker = marker_chars(frame.brand, input);
        let (used, taken) = (Room { chars: marker, lines: 1 }, vec![None; ranking.scores.len()]);
        Self {
            reading,
            ranking,
            line_overhead: frame.line_overhead,
            marker,
            room,
            used,
            taken,
            omissions: BTreeMap::new(),
        }
    }

    /// Fails if there is no room for the pinned lines and the best of the others.
    pub fn pick(&mut self) -> Result<(), Reason> {
        let scores = &self.ranking.scores;
        let mut order: Vec<usize> = (0..scores.len()).filter(|&index| scores[index].value >= USEFUL).collect();
        order.sort_by(|&a, &b| scores[b].value.total_cmp(&scores[a].value));
        let first_error = order.iter().copied().find(|&index| scores[index].why == Why::Error);
        let pinned = order.partition_point(|&index| scores[index].value >= PINNED);
        for index in order[..pinned].iter().copied().chain(first_error.or(order.get(pinned).copied())) {
            let narrowed = self.room.chars.saturating_sub(self.used.chars + self.marker + self.line_overhead + 1);
            let may_narrow = scores[index].value < PINNED && narrowed >= MIN_WIDTH;
            let fits = self.take(index, self.width(index), self.room.chars)
                || (may_narrow && self.take(index, narrowed.min(self.width(index)), self.room.chars));
            if !fits {
                return Err(Reason::InvalidBudget);
            }
        }
        let needed = order.partition_point(|&index| scores[index].value >= NEEDED);
        order[..needed].iter().for_each(|&index| self.offer(index, self.room.chars));
        order[..needed].iter().for_each(|&index| self.widen(index));
        let soft = self.room.chars.min(self.ranking.soft_chars);
        for &index in &order[needed..] {
            if scores[index].value >= WORTH_A_MARKER || self.has_neighbour(index) {
                self.offer(index, soft);
            } else {
                self.omissions.insert(index, Omission::NotWorthAMarker);
            }
        }
        if self.used.chars <= self.room.chars && self.used.lines <= self.room.lines {
            Ok(())
        } else {
            Err(Reason::InvalidBudget)
        }
    }

    fn offer(&mut self, index: usize, max_chars: usize) {
        if !self.take(index, self.width(index), max_chars) {
            let is_soft = max_chars < self.room.chars && self.used.lines + 2 <= self.room.lines;
            self.omissions.insert(index, if is_soft { Omission::PastRuleSize } else { Omission::NoRoom });
        }
    }

    pub fn lines(&self) -> Vec<Picked> {
        let picked = self.taken.iter().enumerate().filter_map(|(index, taken)| {
            let (width, why) = (*taken)?;
            let text = self.reading.pool.text(index);
            let focus = if text.len() > width { self.reading.vocabulary.hear(text, 0).at } else { 0 };
            Some(Picked { index, text: narrow(text, width, focus), why })
        });
        picked.collect()
    }

    fn has_neighbour(&self, index: usize) -> bool {
        let pool = &self.reading.pool;
        let is_near = |other: usize| pool.held[other].line.number.abs_diff(pool.held[index].line.number) <= 2;
        (index.saturating_sub(2)..self.taken.len().min(index + 3))
            .any(|other| self.taken[other].is_some() && is_near(other))
    }

    fn is_message(&self, index: usize) -> bool {
        use Why::{Error, Outlier, Trouble, Verdict, Wanted, Warning};
        matches!(self.ranking.scores[index].why, Error | Trouble | Warning | Verdict | Wanted | Outlier)
    }

    fn length(&self, index: usize) -> usize {
        count_chars(self.reading.pool.text(index))
    }

    fn width(&self, index: usize) -> usize {
        let most = match self.ranking.scores[index].value {
            PINNED.. => usize::MAX,
            _ if self.is_message(index) => MESSAGE_WIDTH,
            _ => OTHER_WIDTH,
        };
        self.length(index).min(most)
    }

    fn widen(&mut self, index: usize) {
        let Some((width, why)) = self.taken[index].filter(|_| self.is_message(index)) else { return };
        let limit = if why == Why::Error { self.room.chars } else { self.room.chars.min(self.ranking.soft_chars) };
        let more = self.length(index).min(FULL_WIDTH).saturating_sub(width).min(limit.saturating_sub(self.used.chars));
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
        let (before, mut added) = (self.used, Vec::new());
        self.add(index, width, self.ranking.scores[index].why, &mut added);
        let pool = &self.reading.pool;
        let title = pool.find(pool.held[index].line.title, index);
        let header = pool.find(pool.held[title.unwrap_or(index)].line.header, index);
        for above in [title, header].into_iter().flatten().filter(|_| self.ranking.scores[index].value < PINNED) {
            self.add(above, self.width(above), Why::Heading, &mut added);
        }
        for line in added.clone() {
            self.bridge(line, &mut added);
        }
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

    /// Closes the gap on either side of a line if it is short. Inside one error, a little more is worth a whole block.
    fn bridge(&mut self, index: usize, added: &mut Vec<usize>) {
        let pool = &self.reading.pool;
        let above = (index.saturating_sub(BRIDGE_LINES + 1)..index).rfind(|&other| self.taken[other].is_some());
        let below = (index + 1..self.taken.len()).take(BRIDGE_LINES + 1).find(|&other| self.taken[other].is_some());
        for (from, to) in above.map(|above| (above, index)).into_iter().chain(below.map(|below| (index, below))) {
            let (first, last) = (&pool.held[from].line, &pool.held[to].line);
            let allowance =
                if first.title.is_some() && first.title == last.title { 2 * self.marker } else { self.marker };
            let chars: usize = (from + 1..to).map(|gap| self.length(gap) + 1 + self.line_overhead).sum();
            let is_whole = last.number - first.number == (to - from) as u64;
            if is_whole && chars <= allowance && self.used.lines + to - from <= self.room.lines + 2 {
                (from + 1..to).for_each(|gap| self.add(gap, self.length(gap), Why::Bridge, added));
            }
        }
    }
}
