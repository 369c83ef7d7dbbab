//! Gives every held line a value, from which the budget is filled best first.

mod context;
mod diagnostics;
mod lists;
mod loose;
mod place;
mod purpose;
mod remainder;
mod situation;
mod weights;
mod within;
mod words;
mod work;

use self::situation::Survey;
use crate::failures::Failures;
use crate::read::Reading;
use crate::read::line::{Diagnostic, Line};
use crate::request::{Limits, Mode, Request};
pub use crate::rule::Situation;
use crate::rule::{Budget, Keep};

/// A line that has to stay, or nothing is cut.
pub const PINNED: f32 = 1000.0;
/// From this value up, a line is added while the hard limits allow.
pub const NEEDED: f32 = 55.0;
/// Below this value, a line is added only to close a small gap.
pub const USEFUL: f32 = 25.0;

/// So many of one kind can all be shown.
const FEW: u64 = 8;

/// What `--mode head_tail` shows unless the request says otherwise.
const BLIND_HEAD_LINES: usize = 24;
const BLIND_TAIL_LINES: usize = 16;

/// What gave a line its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Why {
    /// Nothing sets it apart.
    #[default]
    Ordinary,
    Noise,
    /// Its template or its cause was seen before.
    Repeat,
    /// It belongs to a test or step that passed.
    Passed,
    /// A rule's `keep` asks for it.
    Wanted,
    Verdict,
    Error,
    Trouble,
    Warning,
    /// It continues an error or a warning.
    Detail,
    /// It belongs to a test or step that failed.
    Failed,
    /// It started a test or step that never ended.
    Unfinished,
    /// Few lines are worded like it.
    Rare,
    /// Among lines like it, its value is the odd one.
    Outlier,
    /// It is the first of many that are worded alike.
    Example,
    /// It stands near an error.
    Near,
    /// It says where another line belongs.
    Heading,
    Head,
    Tail,
    /// Cutting it would cost more than keeping it.
    Bridge,
}

/// How sure it is that the reader needs a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Not at all, as far as is known. Such a line is added only up to the size that the rule gives.
    #[default]
    None,
    /// Nothing says that it is not needed.
    Possible,
    /// It is a cause, a thing to fix or the answer.
    Certain,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub value: f32,
    pub why: Why,
    pub need: Need,
    pub form: Form,
    /// The index of the heading that it stands under.
    pub heading: Option<usize>,
}

/// How much of a long line is worth showing at first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Usual,
    /// An entry of a list, which this many characters identify.
    Entry(usize),
    /// All of it.
    Whole,
}

pub struct Ranking {
    /// One for each held line.
    pub scores: Vec<Score>,
    pub situation: Situation,
    /// The size up to which spare lines are added, and up to which all others below [`NEEDED`] are.
    pub spare_chars: usize,
    pub doubt_chars: usize,
}

struct Ranker<'s, 'c> {
    reading: &'s Reading<'c>,
    limits: &'s Limits,
    earlier_failures: Option<&'s Failures>,
    run: Survey,
    /// For each held line, whether it is in a long run of lines with common templates.
    in_flood: Vec<bool>,
    scores: Vec<Score>,
}

pub fn rank(reading: &Reading<'_>, request: &Request) -> Ranking {
    let earlier_failures = request.earlier_failures.as_ref();
    let run = Survey::of(reading, request.status.as_ref());
    let scores = vec![Score::default(); reading.pool.held.len()];
    let mut ranker = Ranker { reading, limits: &request.limits, earlier_failures, run, in_flood: Vec::new(), scores };
    ranker.in_flood = ranker.floods();
    let is_known = run.is_known_tool || run.passed_at.is_some();
    let (Budget { head, tail, chars }, is_firm) = reading.selection.budget(is_known, run.situation);
    if request.mode == Mode::HeadTail {
        ranker.ask_for_ends(Some(BLIND_HEAD_LINES), Some(BLIND_TAIL_LINES));
    } else {
        ranker.rank_loose_lines();
        let anchors = ranker.rank_diagnostics();
        ranker.rank_work(&anchors);
        ranker.rank_paragraphs();
        ranker.rank_context(&anchors);
        ranker.rank_ends(head.unwrap_or(0), tail.unwrap_or(0));
        ranker.rank_parents();
        ranker.rank_headings();
        ranker.rank_report();
        ranker.rank_remainder();
        ranker.rank_screens();
        ranker.ask_for_ends(None, None);
    }
    for index in 0..ranker.scores.len() {
        if ranker.line(index).keep == Some(Keep::Always) {
            ranker.raise(index, PINNED, Why::Wanted);
        }
    }
    let spare_chars = chars.unwrap_or(usize::MAX);
    let doubt_chars = if is_firm { spare_chars } else { usize::MAX };
    Ranking { scores: ranker.scores, situation: run.situation, spare_chars, doubt_chars }
}

/// The budget that the rules give for the way in which the run went.
pub fn budget(reading: &Reading<'_>, request: &Request) -> Budget {
    reading.selection.budget(true, Survey::of(reading, request.status.as_ref()).situation).0
}

/// Whether all that went wrong in a run is among its [`Reading::failures`].
pub fn knows_all_failures(reading: &Reading<'_>, request: &Request) -> bool {
    Survey::of(reading, request.status.as_ref()).knows_all_failures
}

/// Falls from 1 towards 0, and is a half after `half` steps.
fn fading(steps: usize, half: f32) -> f32 {
    half / (half + steps as f32)
}

impl<'s> Ranker<'s, '_> {
    fn line(&self, index: usize) -> &'s Line {
        &self.reading.pool.held[index].line
    }

    /// A line's text after its prefixes and indentation.
    fn body(&self, index: usize) -> &'s [u8] {
        self.reading.pool.text(index).get(self.line(index).start.into()..).unwrap_or_default()
    }

    /// How many lines of the whole output share the line's template.
    fn alike(&self, line: &Line) -> u64 {
        self.reading.siblings(line).map_or(0, |group| group.count).max(line.ordinal.into())
    }

    fn raise(&mut self, index: usize, value: f32, why: Why) {
        if value > self.scores[index].value {
            (self.scores[index].value, self.scores[index].why) = (value, why);
        }
    }

    fn need(&mut self, index: usize, need: Need) {
        self.scores[index].need = self.scores[index].need.max(need);
    }

    /// The diagnostic that a line starts or continues.
    fn diagnostic_of(&self, index: usize) -> Option<Diagnostic> {
        self.line(self.reading.pool.find(self.line(index).title, index)?).diagnostic
    }
}
