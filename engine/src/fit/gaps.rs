//! Decides how each gap between kept lines is told: by a marker, with others of known kinds, or not at all.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::rank::{Kind, Ranking};
use crate::read::Reading;
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::rule::LineRole;

/// So many gaps of known kinds in a row share one marker. Two do if they are short, or if the result has many markers.
const MIN_SIFTED: usize = 5;
const MANY_MARKERS: usize = 7;
/// A gap of up to so many lines, or of the size of so many markers, keeps its lines.
const SHORT_LINES: u64 = 2;
const SHORT_MARKERS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    LeftIn,
    Marked,
    /// The first of a run carries the marker for all.
    Sifted {
        is_first: bool,
    },
}

pub struct Gap {
    /// The held lines in it, and the numbers of its first and last line.
    pub held: Range<usize>,
    pub first: u64,
    pub last: u64,
    pub form: Form,
}

pub struct Gaps<'g, 'c> {
    reading: &'g Reading<'c>,
    ranking: &'g Ranking,
    input_lines: u64,
    /// The characters that the held lines before each would take.
    sums: Vec<usize>,
    /// The held lines that can only go in a marked gap.
    unknown: BTreeSet<usize>,
    alarms: Vec<OnceCell<bool>>,
    pub marker_chars: usize,
    /// The most that a short gap may cost. Without sifting, every gap has a marker.
    pub short_chars: usize,
    pub may_sift: bool,
}

impl<'g, 'c> Gaps<'g, 'c> {
    pub fn new(
        reading: &'g Reading<'c>,
        ranking: &'g Ranking,
        input_lines: u64,
        chars: impl Iterator<Item = usize>,
    ) -> Self {
        let sums = [0].into_iter().chain(chars).scan(0, |sum, chars| {
            *sum += chars;
            Some(*sum)
        });
        let unknown = (0..ranking.lines.len()).filter(|&index| ranking.lines[index].kind == Kind::Unknown).collect();
        Self {
            reading,
            ranking,
            input_lines,
            sums: sums.collect(),
            unknown,
            alarms: vec![OnceCell::new(); ranking.lines.len()],
            marker_chars: 0,
            short_chars: 0,
            may_sift: false,
        }
    }

    pub fn chars(&self, held: &Range<usize>) -> usize {
        self.sums[held.end] - self.sums[held.start]
    }

    /// Whether it sounds like an error, and is known to be none.
    fn would_mislead(&self, index: usize) -> bool {
        let (line, standing) = (self.reading.line(index), self.ranking.lines[index]);
        let is_harmless = (standing.kind == Kind::Noise && line.title.is_none()) || line.step == Step::Passed;
        is_harmless
            && *self.alarms[index]
                .get_or_init(|| self.reading.vocabulary.hear(self.reading.body(index), 0).tone == Tone::Error)
    }

    /// Whether it has only lines of known kinds, and what follows it cannot be taken to continue what stands before.
    fn is_plain(&self, held: &Range<usize>, is_inside: bool) -> bool {
        let (lines, reading) = (&self.ranking.lines, self.reading);
        let is_nested = |index: usize| {
            index < lines.len()
                && reading.line(index).start > reading.line(index).body + 1
                && lines[index].finding.is_none()
                && reading.line(index).role.is_none_or(|role| role == LineRole::Detail)
        };
        let is_of_frames = || {
            held.clone().any(|index| reading.line(index).is_place())
                && held.clone().all(|index| lines[index].kind != Kind::Repeat)
        };
        self.unknown.range(held.clone()).next().is_none()
            && if is_inside {
                reading.line(held.start - 1).diagnostic.is_some() || is_of_frames()
            } else {
                !is_nested(held.end)
            }
    }

    /// `kept` are the indices of held lines, in order.
    pub fn between(&self, kept: impl Iterator<Item = usize>) -> Vec<Gap> {
        let count = self.ranking.lines.len();
        let (mut gaps, mut runs, mut previous) = (Vec::<Gap>::new(), vec![Vec::new()], None);
        for index in kept.chain([count]) {
            let first = previous.map_or(1, |previous| self.reading.line(previous).number + 1);
            let last = if index < count { self.reading.line(index).number - 1 } else { self.input_lines };
            let held = previous.map_or(0, |previous| previous + 1)..index;
            let finding = |index: usize| self.ranking.lines.get(index).and_then(|line| line.finding);
            let is_inside = previous.and_then(finding).is_some_and(|above| Some(above) == finding(index));
            previous = Some(index);
            if first > last {
                continue;
            }
            let (lines, chars) = (last + 1 - first, self.chars(&held));
            let is_whole = held.len() as u64 == lines;
            let is_short = is_whole
                && chars <= self.short_chars
                && (lines <= SHORT_LINES || chars <= SHORT_MARKERS * self.marker_chars);
            let is_free = is_whole && chars <= self.marker_chars && lines <= 2 * SHORT_LINES;
            let may_show = !(is_free || is_short) || !held.clone().any(|index| self.would_mislead(index));
            let (is_free, is_short) = (is_free && may_show, is_short && may_show);
            let form = if is_free || is_short { Form::LeftIn } else { Form::Marked };
            if !(is_free || (is_short && is_inside)) {
                if self.may_sift && self.is_plain(&held, is_inside) {
                    runs.last_mut().into_iter().for_each(|run| run.push(gaps.len()));
                } else if form == Form::Marked {
                    runs.push(Vec::new());
                }
            }
            gaps.push(Gap { held, first, last, form });
        }
        let are_many = gaps.iter().filter(|gap| gap.form == Form::Marked).count() > MANY_MARKERS;
        for run in runs.iter().filter(|run| run.len() > 1) {
            if are_many
                || run.len() >= MIN_SIFTED
                || run.iter().filter(|&&gap| gaps[gap].form == Form::LeftIn).count() > 2
            {
                run.iter().for_each(|&gap| gaps[gap].form = Form::Sifted { is_first: gap == run[0] });
            }
        }
        gaps
    }
}
