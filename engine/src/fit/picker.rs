//! Grants the claims in their order while there is room, counting the markers that each one makes or saves.

use std::collections::BTreeMap;

use super::census::Counter;
use super::gaps::{Form, Gaps};
use super::{Omission, Room, Rooms};
use crate::plan::{Frame, Gap, Note, Piece, Reason, count_chars};
use crate::rank::{Claim, Depth, Need, Ranking, Reach, Tier, Why, Wish};
use crate::read::Reading;

/// How much of a line is shown at first, in characters: of a message, and of any other line.
const MESSAGE_WIDTH: usize = 280;
const OTHER_WIDTH: usize = 200;
/// Room that is left goes to the rest of the best lines, up to this width.
pub const FULL_WIDTH: usize = 1200;
/// Narrower than this, a line says nothing.
const MIN_WIDTH: usize = 40;
/// With more markers for gaps, a result reads as shreds. Only what is certainly needed may add any.
const MAX_MARKERS: usize = 10;
/// What a marker's counts take on average, for one gap and for a sifted range.
const COUNTS_CHARS: usize = 12;
const SIFTED_CHARS: usize = 60;

pub struct Picker<'p, 'c> {
    pub reading: &'p Reading<'c>,
    pub ranking: &'p Ranking,
    pub frame: &'p Frame<'p>,
    pub gaps: Gaps<'p, 'c>,
    rooms: Rooms,
    /// The width of each held line that stays.
    pub kept: BTreeMap<usize, usize>,
    /// The depth of each census, by group and cause, and the room that it takes. A group's total has no cause.
    pub counts: BTreeMap<(usize, Option<usize>), (Depth, usize)>,
    /// What the total of a group may spend on files beyond its usual share.
    more_file_chars: BTreeMap<usize, usize>,
    used: Room,
    markers: usize,
    pub refused: Vec<(&'p Claim, Omission)>,
}

impl<'p, 'c> Picker<'p, 'c> {
    pub(super) fn new(
        reading: &'p Reading<'c>,
        ranking: &'p Ranking,
        frame: &'p Frame,
        rooms: Rooms,
        lines: [u64; 2],
    ) -> Self {
        let [input_lines, last_number] = lines;
        let chars =
            (0..ranking.lines.len()).map(|index| first_width(reading, ranking, frame, index) + 1 + frame.line_overhead);
        let mut gaps = Gaps::new(reading, ranking, input_lines, chars);
        let marker = Piece::Gap(Gap { first: last_number / 2, last: last_number, tallies: Vec::new() });
        gaps.marker_chars = frame.size_of(&[marker]).chars as usize;
        gaps.may_sift = frame.spelling.describes_gaps() && !ranking.is_blind;
        gaps.short_chars = if gaps.may_sift { rooms.budget.chars / 8 } else { 0 };
        let (kept, counts, more_file_chars, used, refused) = Default::default();
        Self { reading, ranking, frame, gaps, rooms, kept, counts, more_file_chars, used, markers: 0, refused }
    }

    /// Fails if there is no room for the pinned lines and the best of the others.
    pub fn pick(&mut self) -> Result<(), Reason> {
        self.take_indispensable()?;
        let mut tier = Tier::Pinned;
        for claim in self.ranking.claims.iter().filter(|claim| claim.tier > Tier::Pinned) {
            // A count shrinks as more of its findings are shown.
            if std::mem::replace(&mut tier, claim.tier) != tier {
                self.recount();
            }
            let is_refused = match claim.beside.is_none_or(|index| self.is_shown(index)) {
                true => self.grant(claim).err(),
                false => Some(Omission::NoRoom).filter(|_| matches!(claim.wish, Wish::Lines(_))),
            };
            self.refused.extend(is_refused.map(|omission| (claim, omission)));
        }
        Ok(())
    }

    pub fn is_stretched(&self) -> bool {
        let Rooms { budget, stretched } = self.rooms;
        stretched.chars > budget.chars && (self.used.chars > budget.chars || self.used.lines > budget.lines)
    }

    fn is_shown(&self, index: usize) -> bool {
        self.kept.contains_key(&index)
    }

    /// The pinned lines and the first line of the best error, or the best line if there is none.
    fn take_indispensable(&mut self) -> Result<(), Reason> {
        let claimed = || {
            self.ranking
                .claims
                .iter()
                .filter_map(|claim| if let Wish::Lines(lines) = &claim.wish { Some((claim.tier, lines)) } else { None })
        };
        let lines = |is_pinned: bool| {
            claimed()
                .filter(move |(tier, _)| (*tier == Tier::Pinned) == is_pinned)
                .flat_map(|(_, lines)| lines)
                .copied()
        };
        self.kept.extend(lines(true).map(|index| (index, length(self.reading, self.frame, index))));
        let best =
            lines(false).find(|&index| self.ranking.lines[index].why == Why::Error).or_else(|| lines(false).next());
        let best = best.filter(|best| !self.kept.contains_key(best));
        self.kept.extend(best.map(|best| (best, first_width(self.reading, self.ranking, self.frame, best))));
        let room = self.rooms.stretched;
        (self.used, self.markers) = self.measure();
        if self.used.chars > room.chars || self.used.lines > room.lines {
            self.gaps.short_chars = 0;
            (self.used, self.markers) = self.measure();
        }
        // Markers can do without their counts.
        let excess = self.used.chars.saturating_sub(room.chars + self.markers * COUNTS_CHARS);
        if let Some(width) =
            best.and_then(|best| self.kept.get_mut(&best)).filter(|width| **width >= excess + MIN_WIDTH || excess == 0)
        {
            *width -= excess;
        } else if excess > 0 {
            return Err(Reason::NoRoom);
        }
        (self.used.lines <= room.lines).then_some(()).ok_or(Reason::NoRoom)
    }

    fn room(&self, claim: &Claim) -> Room {
        let Rooms { budget, stretched } = self.rooms;
        let chars = match claim.reach {
            // The census has a part of the room to itself.
            Reach::Stretched if claim.tier == Tier::Example && !self.counts.is_empty() => {
                let wanted: usize = self.counts.values().filter(|(_, chars)| *chars > 0).count() * MESSAGE_WIDTH;
                return Room { chars: stretched.chars - wanted.min(stretched.chars / 4), ..stretched };
            }
            Reach::Stretched => return stretched,
            Reach::Budget => usize::MAX,
            Reach::Doubt => self.ranking.doubt_chars,
            Reach::Spare => self.ranking.spare_chars,
        };
        Room { chars: chars.min(budget.chars), ..budget }
    }

    fn grant(&mut self, claim: &Claim) -> Result<(), Omission> {
        let room = self.room(claim);
        let no_room = if room.chars < self.rooms.budget.chars { Omission::PastRuleSize } else { Omission::NoRoom };
        match claim.wish {
            Wish::Lines(ref lines) => self.add(lines, claim, room, no_room),
            Wish::Widen(index) => {
                let most = if self.reading.line(index).is_salvaged { usize::MAX } else { FULL_WIDTH };
                let wanted = length(self.reading, self.frame, index).min(most).saturating_sub(self.kept[&index]);
                let more = wanted.min(room.chars.saturating_sub(self.used.chars));
                self.kept.entry(index).and_modify(|width| *width += more);
                self.used.chars += more;
                (more == wanted).then_some(()).ok_or(no_room)
            }
            _ if !self.gaps.may_sift => Ok(()),
            Wish::Total(group) => self.count(vec![(group, None)], Depth::Files, room).ok_or(no_room),
            Wish::MoreFiles(group) => {
                if self.counts.contains_key(&(group, None)) {
                    self.more_file_chars.insert(group, room.chars.saturating_sub(self.used.chars) * 9 / 10);
                    if self.count(vec![(group, None)], Depth::Files, room).is_none() {
                        self.more_file_chars.remove(&group);
                    }
                }
                Ok(())
            }
            Wish::Census { group, cause, depth } => {
                let is_wanted = |key: &(usize, Option<usize>)| {
                    key.0 == group && key.1.is_some() && cause.is_none_or(|cause| key.1 == Some(cause))
                };
                let keys = self
                    .counts
                    .iter()
                    .filter(|(key, (known, _))| is_wanted(key) && *known < depth)
                    .map(|(key, _)| *key);
                let keys = if depth == Depth::Count { vec![(group, cause)] } else { keys.collect() };
                self.count(keys, depth, room).ok_or(no_room)
            }
        }
    }

    fn add(&mut self, lines: &[usize], claim: &Claim, room: Room, no_room: Omission) -> Result<(), Omission> {
        let width = |index: usize| (index, first_width(self.reading, self.ranking, self.frame, index));
        let added: BTreeMap<usize, usize> =
            lines.iter().copied().filter(|&index| !self.is_shown(index)).map(width).collect();
        // Closing a gap saves its marker, and what was left in is paid for.
        let at_best = (self.used.chars + added.values().sum::<usize>()).saturating_sub(2 * self.gaps.short_chars);
        if added.is_empty() || at_best > room.chars {
            return added.is_empty().then_some(()).ok_or(no_room);
        }
        self.kept.extend(&added);
        let (used, markers) = self.measure();
        let fits = (used.chars <= room.chars || used.chars <= self.used.chars)
            && (used.lines <= room.lines || used.lines <= self.used.lines);
        let is_shredded = markers > MAX_MARKERS.max(self.markers) && claim.need != Need::Certain;
        if !fits || is_shredded {
            added.keys().for_each(|index| _ = self.kept.remove(index));
            return Err(if fits { Omission::NotWorthAMarker } else { no_room });
        }
        (self.used, self.markers) = (used, markers);
        Ok(())
    }

    pub fn counter(&self) -> Counter<'_, 'c> {
        Counter {
            reading: self.reading,
            groups: &self.ranking.groups,
            kept: &self.kept,
            chars: self.rooms.stretched.chars,
        }
    }

    /// The marker that a count would have now.
    pub fn note(&self, (group, cause): (usize, Option<usize>), depth: Depth, counter: &Counter) -> Option<Note> {
        match cause {
            Some(cause) => counter.census(group, cause, depth).map(Note::Census),
            None => {
                let has_files = |cause: usize| {
                    self.counts.get(&(group, Some(cause))).is_some_and(|(depth, _)| *depth >= Depth::Files)
                };
                counter.total(group, has_files, self.more_file_chars.get(&group).copied().unwrap_or(0)).map(Note::Total)
            }
        }
    }

    fn price(&mut self, key: (usize, Option<usize>), depth: Depth) {
        let note = self.note(key, depth, &self.counter()).map(Piece::Note);
        self.counts.insert(key, (depth, self.frame.size_of(note.as_slice()).chars as usize));
    }

    fn count(&mut self, keys: Vec<(usize, Option<usize>)>, depth: Depth, room: Room) -> Option<()> {
        let Some(&(group, _)) = keys.first() else { return Some(()) };
        let before = self.counts.clone();
        keys.into_iter().for_each(|key| self.price(key, depth));
        if depth == Depth::Files && self.counts.contains_key(&(group, None)) {
            self.price((group, None), depth);
        }
        let (used, _) = self.measure();
        if used.chars > room.chars.max(self.used.chars) || used.lines > room.lines.max(self.used.lines) {
            self.counts = before;
            return None;
        }
        self.used = used;
        Some(())
    }

    fn recount(&mut self) {
        self.counts.clone().into_iter().for_each(|(key, (depth, _))| self.price(key, depth));
        self.used = self.measure().0;
    }

    /// The size of the result, and how many markers of gaps it has.
    fn measure(&self) -> (Room, usize) {
        let counts = self.counts.values().filter(|(_, chars)| *chars > 0);
        let mut used =
            Room { chars: counts.clone().map(|(_, chars)| chars).sum(), lines: counts.count() + self.kept.len() };
        let (mut markers, mut prefix) = (0, None);
        for (&index, width) in &self.kept {
            used.chars += width + 1 + self.frame.line_overhead;
            if let Some((length, hash)) = self.reading.line(index).once.filter(|_| self.frame.spelling.describes_gaps())
                && prefix.replace(hash) != Some(hash)
            {
                used = Room { chars: used.chars + usize::from(length) + SIFTED_CHARS, lines: used.lines + 1 };
            }
        }
        for gap in self.gaps.between(self.kept.keys().copied()) {
            let (chars, lines) = match gap.form {
                Form::LeftIn => (self.gaps.chars(&gap.held), gap.held.len()),
                Form::Marked => (self.gaps.marker_chars + COUNTS_CHARS, 1),
                Form::Sifted { is_first: true } => (self.gaps.marker_chars + SIFTED_CHARS, 1),
                Form::Sifted { is_first: false } => (0, 0),
            };
            markers += usize::from(gap.form != Form::LeftIn && lines > 0);
            used = Room { chars: used.chars + chars, lines: used.lines + lines };
        }
        (used, markers)
    }
}

/// A line's text without a prefix that is stated once.
pub fn shown_text<'r>(reading: &'r Reading, frame: &Frame, index: usize) -> &'r [u8] {
    let once = reading.line(index).once.filter(|_| frame.spelling.describes_gaps());
    let text = reading.pool.text(index);
    text.get(once.map_or(0, |(length, _)| length.into())..).unwrap_or(text)
}

fn length(reading: &Reading, frame: &Frame, index: usize) -> usize {
    count_chars(shown_text(reading, frame, index))
}

pub fn first_width(reading: &Reading, ranking: &Ranking, frame: &Frame, index: usize) -> usize {
    let is_message = matches!(
        ranking.lines[index].why,
        Why::Error | Why::Trouble | Why::Warning | Why::Verdict | Why::Wanted | Why::Outlier | Why::Mentioned
    );
    let (length, width) = (length(reading, frame, index), if is_message { MESSAGE_WIDTH } else { OTHER_WIDTH });
    // To shorten a line by a little would save too little.
    if length <= width + width / 4 { length } else { width }
}
