//! Joins the picked lines with markers that say what went between them.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::picker::Picked;
use crate::plan::{Frame, Gap, KeptLine, Piece, Role, Size, Tally, count_chars};
use crate::rank::Why;
use crate::read::Reading;
use crate::read::line::Line;
use crate::read::pool::Counted;
use crate::read::tone::Tone;
use crate::rule::LineRole;

/// More counts would make a marker a report.
const MAX_TALLIES: usize = 3;
const LIKE_THIS: (Urgency, &str) = (Urgency::Repeat, "more like this");
const SIMILAR: (Urgency, &str) = (Urgency::Similar, "similar errors");

/// The order of a marker's counts. Failures come first, so that no marker counts passes and leaves them out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Urgency {
    Failure,
    Repeat,
    Similar,
    Noise,
}

pub fn join(
    reading: &Reading<'_>,
    picked: Vec<Picked>,
    frame: &Frame,
    input: Size,
    max_lines: usize,
) -> (Vec<Piece>, BTreeMap<usize, Why>) {
    let pool = &reading.pool;
    let shown = picked
        .iter()
        .filter_map(|line| pool.held[line.index].line.diagnostic)
        .map(|diagnostic| diagnostic.cause)
        .collect();
    let tallier = Tallier { reading, shown };
    let number = |index: usize| pool.held.get(index).map_or(input.lines + 1, |held| held.line.number);
    let gaps = picked.windows(2).filter(|pair| number(pair[0].index) + 1 < number(pair[1].index)).count();
    let mut spare_lines = max_lines.saturating_sub(picked.len() + gaps + 2);

    let (mut pieces, mut kept) = (Vec::new(), BTreeMap::new());
    let mut previous: Option<usize> = None;
    for line in picked.into_iter().map(Some).chain([None]) {
        let between = previous.map_or(0, |index| index + 1)..line.as_ref().map_or(pool.held.len(), |line| line.index);
        let (first, last) = (previous.map_or(1, |index| number(index) + 1), number(between.end) - 1);
        if first <= last {
            let gap = Piece::Gap(Gap { first, last, tallies: tallier.tallies(between.clone(), previous) });
            let chars = || between.clone().map(|index| count_chars(pool.text(index)) + 1 + frame.line_overhead);
            let is_whole = between.len() as u64 == last + 1 - first && between.len() <= spare_lines + 1;
            if is_whole && chars().sum::<usize>() <= frame.spelling.line(&gap).len() + 1 {
                spare_lines -= between.len() - 1;
                for index in between {
                    let text = String::from_utf8_lossy(pool.text(index)).into_owned();
                    pieces.push(Piece::Line(KeptLine { number: number(index), text, role: Role::Context }));
                    kept.insert(index, Why::Bridge);
                }
            } else {
                pieces.push(gap);
            }
        }
        if let Some(Picked { index, text, why }) = line {
            pieces.push(Piece::Line(KeptLine { number: number(index), text, role: role(why, &pool.held[index].line) }));
            kept.insert(index, why);
            previous = Some(index);
        }
    }
    (pieces, kept)
}

pub fn drop_counts(pieces: &mut [Piece]) {
    for piece in pieces {
        if let Piece::Gap(gap) = piece {
            gap.tallies.clear();
        }
    }
}

fn role(why: Why, line: &Line) -> Role {
    match why {
        Why::Verdict => Role::Verdict,
        Why::Error | Why::Trouble | Why::Failed | Why::Unfinished => Role::Error,
        Why::Warning => Role::Warning,
        // Markers count such a line as a warning too, whatever it was kept for.
        _ if line.diagnostic.is_some_and(|diagnostic| diagnostic.tone == Tone::Warning) => Role::Warning,
        Why::Detail | Why::Near | Why::Heading | Why::Bridge => Role::Context,
        _ => Role::Other,
    }
}

struct Tallier<'s, 'c> {
    reading: &'s Reading<'c>,
    /// The causes of which an example is in the result.
    shown: FxHashSet<u64>,
}

impl Tallier<'_, '_> {
    /// What went with the held lines `between`, which follow the kept line `previous`.
    fn tallies(&self, between: Range<usize>, previous: Option<usize>) -> Vec<Tally> {
        let pool = &self.reading.pool;
        let this = previous.and_then(|index| {
            Counted::of(&pool.held[pool.find(pool.held[index].line.title, index).unwrap_or(index)].line)
        });
        let held =
            pool.held[between.clone()].iter().map(|held| &held.line).filter_map(Counted::of).map(|what| (what, 1));
        let runs = pool.held[between.start..pool.held.len().min(between.end + 1)].iter().flat_map(|held| &held.dropped);

        let mut totals: FxHashMap<(Urgency, &str), u64> = FxHashMap::default();
        for (what, count) in held.chain(runs.flat_map(|run| run.0.iter().copied())) {
            if let Some(name) = self.name(what, this) {
                *totals.entry(name).or_default() += count;
            }
        }
        if totals.contains_key(&SIMILAR) && matches!(this, Some(Counted::Diagnostic(Tone::Error, _))) {
            let like_this = totals.remove(&LIKE_THIS).unwrap_or(0);
            *totals.entry(SIMILAR).or_default() += like_this;
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|&((urgency, label), count)| (urgency, std::cmp::Reverse(count), label));
        // One line of noise is not worth a count.
        let telling = totals.into_iter().filter(|&((urgency, _), count)| urgency < Urgency::Noise || count > 1);
        let tally = |((_, label), count): ((Urgency, &str), u64)| {
            let label = label.strip_suffix('s').filter(|_| count == 1 && label.ends_with("errors")).unwrap_or(label);
            Tally { count, label: label.into() }
        };
        telling.take(MAX_TALLIES).map(tally).collect()
    }

    /// The words for one thing that went, after how urgent they are. `this` is what stands before the marker.
    fn name(&self, what: Counted, this: Option<Counted>) -> Option<(Urgency, &str)> {
        match what {
            Counted::Table(table) => {
                let table = self.reading.tables[table as usize].table;
                let is_failure = matches!(table.role, Some(LineRole::Failure | LineRole::Error));
                match table.label.as_deref() {
                    label if table.role == Some(LineRole::Failure) => {
                        Some((Urgency::Failure, label.unwrap_or("failed")))
                    }
                    label => Some((if is_failure { Urgency::Failure } else { Urgency::Noise }, label?)),
                }
            }
            _ if Some(what) == this => Some(LIKE_THIS),
            Counted::Diagnostic(Tone::Error, Some(cause)) if self.shown.contains(&cause) => Some(SIMILAR),
            Counted::Diagnostic(Tone::Error, _) => Some((Urgency::Failure, "other errors")),
            Counted::Diagnostic(Tone::Warning, _) => Some((Urgency::Noise, "warnings")),
            Counted::Diagnostic(..) | Counted::Wording(_) => None,
        }
    }
}
