//! Shows the project's own lines where they stand, names those that have no room, and counts the foreign ones.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Counted, Line, OwnFirst};
use crate::page::room::Room;
use crate::page::text::MIN_GAP_LINES;
use crate::page::waypoints::reads;
use crate::plan::{Counting, Gap, KeptLine, Outline, PathCount, Piece, Role, Tally};

/// With more gaps than this, a listing is easier to read as an outline.
const MAX_GAPS: usize = 8;
/// The part of the room for each of these: quoted errors, and the last lines.
const NOTES_PERCENT: usize = 20;
/// The part for the outline of what is in the foreign folders.
const FOREIGN_PERCENT: usize = 25;
/// The part that an outline of own files may take if it names only folders. With the files' names it may take all.
const FOLDERS_PERCENT: usize = 60;

impl OwnFirst<'_> {
    /// `ending` is the listing's last lines. `None` if `room` is too small.
    pub fn pieces(&self, errors: &[KeptLine], ending: &[KeptLine], mut room: Room) -> Option<Vec<Piece>> {
        let (all, for_notes) = (room, room.percent(NOTES_PERCENT));
        // As if all of them were cut, which is the most that they can take.
        room.take(&[self.totals(&self.counted_without(&[])), self.quotes(errors, &[], for_notes)].concat());
        let mut pieces = self.all_own(room).or_else(|| self.first_own(ending, room, for_notes))?;
        let counted = self.counted_without(&pieces);
        let notes = [self.totals(&counted), self.quotes(errors, &pieces, for_notes)].concat();

        let mut room = all.less(all.needed_by(&pieces)).less(all.needed_by(&notes));
        let own = counted.own.outline(Counting::Lines, room, room);
        room.take(&own);
        pieces.extend(own.into_iter().chain(notes));
        // The small ones come first, since such a folder may be the project's own after all.
        let mut groups: Vec<_> = counted.foreign.into_values().map(|group| group.paths).collect();
        groups.sort_by_key(|paths| paths.lines());
        let mut room = room.least(all.percent(FOREIGN_PERCENT));
        for paths in groups {
            pieces.extend(room.fill(paths.outline(Counting::Lines, room, room)));
        }
        Some(pieces).filter(|pieces| all.holds(pieces))
    }

    /// Every own line, with the largest foreign runs cut until the rest leaves room for notes, or no gap is left.
    fn all_own(&self, room: Room) -> Option<Vec<Piece>> {
        self.overflow.is_none().then_some(())?;
        let mut runs: Vec<&[Line]> = self.runs().filter(|run| is_worth_a_gap(run)).collect();
        runs.sort_by_key(|run| Reverse(run.len()));
        let with_cuts = |cuts: usize| {
            let is_cut = |run: &[Line]| runs[..cuts].iter().any(|cut| cut[0].number == run[0].number);
            let mut pieces = Vec::new();
            self.runs().filter(|run| !is_cut(run)).flatten().for_each(|line| self.push(&mut pieces, line));
            pieces.extend(gap(self.next_line(&pieces), self.last_line, true));
            pieces
        };
        let mut best = None;
        for pieces in (0..=runs.len().min(MAX_GAPS)).map(with_cuts).take_while(|pieces| gaps(pieces) <= MAX_GAPS) {
            if room.percent(100 - FOREIGN_PERCENT).holds(&pieces) {
                return Some(pieces);
            }
            best = Some(pieces);
        }
        best.filter(|pieces| room.holds(pieces))
    }

    /// The first own lines and the listing's end, with room left for an outline of the own lines between.
    fn first_own(&self, ending: &[KeptLine], mut room: Room, mut for_end: Room) -> Option<Vec<Piece>> {
        room.take(gap(self.last_line.saturating_sub(1), self.last_line, false).as_slice()).then_some(())?;
        let outline = self.counted_without(&[]).own.outline(Counting::Lines, room.percent(FOLDERS_PERCENT), room);
        room.take(&outline);
        let mut end = room.fill(for_end.fill(ending.iter().rev().cloned().map(Piece::Line)));
        end.reverse();
        let end_line = self.last_line + 1 - end.len() as u64;

        let mut pieces = Vec::new();
        let lines = self.runs().filter(|run| !is_worth_a_gap(run)).flatten();
        for line in lines.take_while(|line| line.number + MIN_GAP_LINES < end_line) {
            let before = pieces.len();
            self.push(&mut pieces, line);
            if gaps(&pieces) >= MAX_GAPS || !room.take(&pieces[before..]) {
                pieces.truncate(before);
                break;
            }
        }
        pieces.extend(gap(self.next_line(&pieces), end_line - 1, false));
        Some([pieces, end].concat())
    }

    /// The held lines, in unbroken runs that are all own or all foreign.
    fn runs(&self) -> impl Iterator<Item = &[Line<'_>]> {
        self.held
            .chunk_by(|line, next| line.number + 1 == next.number && line.foreign.is_some() == next.foreign.is_some())
    }

    /// Adds a line, after a gap for the foreign lines that were passed over.
    fn push(&self, pieces: &mut Vec<Piece>, line: &Line) {
        pieces.extend(gap(self.next_line(pieces), line.number - 1, true));
        pieces.push(Piece::Line(KeptLine { number: line.number, text: line.text.clone(), role: Role::Other }));
    }

    fn next_line(&self, pieces: &[Piece]) -> u64 {
        numbers(pieces).next_back().map_or(self.first_line, |last| last + 1)
    }

    /// The paths of all lines that are not among `shown`.
    fn counted_without(&self, shown: &[Piece]) -> Counted<'_> {
        let (mut counted, shown) = (self.counted.clone(), numbers(shown).collect::<BTreeSet<_>>());
        self.held.iter().filter(|line| !shown.contains(&line.number)).for_each(|line| counted.add(line));
        counted
    }

    fn totals(&self, counted: &Counted) -> Vec<Piece> {
        let total = |(glob, group): (_, &super::Group)| PathCount {
            path: group.folder.clone().unwrap_or_else(|| format!("**/{glob}/")),
            lines: group.paths.lines(),
        };
        let mut totals: Vec<_> = counted.foreign.iter().map(total).collect();
        totals.sort_by_key(|total| Reverse(total.lines));
        Vec::from_iter((!totals.is_empty()).then(|| Outline::Foreign(totals).into()))
    }

    /// Markers for the errors and totals that are not among `shown`.
    fn quotes(&self, errors: &[KeptLine], shown: &[Piece], mut room: Room) -> Vec<Piece> {
        let strays = self.strays.iter().map(|(number, text)| (*number, text));
        let mut lines: BTreeMap<_, _> = strays.chain(errors.iter().map(|line| (line.number, &line.text))).collect();
        numbers(shown).for_each(|number| _ = lines.remove(&number));
        room.fill(lines.into_iter().map(|(number, text)| reads(number, text)))
    }
}

fn is_worth_a_gap(run: &[Line]) -> bool {
    run[0].foreign.is_some() && run.len() as u64 >= MIN_GAP_LINES
}

fn gap(first: u64, last: u64, is_foreign: bool) -> Option<Piece> {
    let tally = || Tally { count: last + 1 - first, label: "in dependency, build or cache folders".into() };
    (first <= last).then(|| Piece::Gap(Gap { first, last, tallies: Vec::from_iter(is_foreign.then(tally)) }))
}

fn gaps(pieces: &[Piece]) -> usize {
    pieces.iter().filter(|piece| matches!(piece, Piece::Gap(_))).count()
}

fn numbers(pieces: &[Piece]) -> impl DoubleEndedIterator<Item = u64> {
    pieces.iter().filter_map(|piece| if let Piece::Line(line) = piece { Some(line.number) } else { None })
}
