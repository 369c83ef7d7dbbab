//! Gives every held line a value, from which the budget is filled best first.

mod context;
mod diagnostics;
mod lists;
mod loose;
mod words;

use crate::read::Reading;
use crate::read::line::{Line, Step};
use crate::read::selection::Named;
use crate::read::tone::Tone;
use crate::request::{Limits, Mode, Request};
use crate::rule::{Budget, Keep};

/// A line that has to stay, or nothing is cut.
pub const PINNED: f32 = 1000.0;
/// From this value up, a line is added while the hard limits allow.
pub const NEEDED: f32 = 55.0;
/// From this value up, a line is added while the result is within the rule's `budget.chars`. Below it, never.
pub const USEFUL: f32 = 25.0;

/// The percentage of lines that rules must label for the output to count as theirs: if the command names the tool,
/// and if only the output does. Below it, the output has a form that they do not know, or other parts.
const ACCOUNTED_WHEN_NAMED: u64 = 50;
const ACCOUNTED_WHEN_SNIFFED: u64 = 80;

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
    /// It is the first to name a file that the command names.
    Named,
    /// It stands near an error.
    Near,
    /// It says where another line belongs.
    Heading,
    Head,
    Tail,
    /// Cutting it would cost more than keeping it.
    Bridge,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub value: f32,
    pub why: Why,
}

/// How the run went, as far as the status and the lines tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    Success,
    /// No tool's rule found an error, so the ranker casts a wide net.
    Failure,
    /// A tool's rule found an error.
    Explained,
}

pub struct Ranking {
    /// One for each held line.
    pub scores: Vec<Score>,
    pub situation: Situation,
    /// The size up to which merely useful lines are added.
    pub soft_chars: usize,
}

struct Ranker<'s, 'c> {
    reading: &'s Reading<'c>,
    limits: &'s Limits,
    situation: Situation,
    /// Tools' rules account for most of the output, so what they leave out is unlikely to matter.
    is_known_tool: bool,
    /// How many errors are held.
    errors: usize,
    /// For each held line, whether it is in a long run of lines with common templates.
    in_flood: Vec<bool>,
    scores: Vec<Score>,
}

pub fn rank(reading: &Reading<'_>, request: &Request) -> Ranking {
    let diagnostics = reading.pool.held.iter().filter_map(|held| held.line.diagnostic);
    let errors = diagnostics.filter(|diagnostic| diagnostic.tone == Tone::Error);
    let count = errors.clone().count();
    let situation = match &request.status {
        _ if errors.clone().any(|diagnostic| diagnostic.is_ruled) => Situation::Explained,
        Some(status) if !status.is_success() => Situation::Failure,
        Some(_) if !reading.selection.masks_status() => Situation::Success,
        _ if count > 0 => Situation::Failure,
        _ => Situation::Success,
    };
    let accounts_for = |percent: u64| reading.accounted_lines * 100 >= reading.written_lines * percent;
    let is_known_tool = match reading.selection.named() {
        Named::Tool => accounts_for(ACCOUNTED_WHEN_NAMED),
        // An unknown script may have failed for a reason of its own, after the tool's part.
        Named::Nothing if situation != Situation::Success => false,
        Named::Runner | Named::Nothing => accounts_for(ACCOUNTED_WHEN_SNIFFED),
    };
    let scores = vec![Score::default(); reading.pool.held.len()];
    let mut ranker = Ranker {
        reading,
        limits: &request.limits,
        situation,
        is_known_tool,
        errors: count,
        in_flood: Vec::new(),
        scores,
    };
    ranker.in_flood = ranker.floods();
    let Budget { head, tail, chars } = reading.selection.budget(is_known_tool, |budgets| match situation {
        Situation::Success => budgets.success,
        Situation::Failure => budgets.failure,
        Situation::Explained => budgets.explained,
    });
    if request.mode == Mode::HeadTail {
        ranker.ask_for_ends(Some(BLIND_HEAD_LINES), Some(BLIND_TAIL_LINES));
    } else {
        ranker.rank_loose_lines();
        ranker.rank_mentions();
        let anchors = ranker.rank_diagnostics();
        ranker.rank_paragraphs();
        ranker.rank_context(&anchors);
        ranker.rank_ends(head.unwrap_or(0), tail.unwrap_or(0));
        ranker.rank_headings();
        ranker.ask_for_ends(None, None);
    }
    for index in 0..ranker.scores.len() {
        if ranker.line(index).keep == Some(Keep::Always) {
            ranker.raise(index, PINNED, Why::Wanted);
        }
    }
    // A rule's size is for the errors that it knows. It must not cost the reader a cause that it does not.
    let is_at_risk = |index: usize| {
        let (line, value) = (ranker.line(index), ranker.scores[index].value);
        let is_new_error =
            line.diagnostic.is_some_and(|diagnostic| diagnostic.tone == Tone::Error && diagnostic.ordinal == 1);
        is_new_error && line.keep.is_none() && line.step != Step::Passed && (USEFUL..NEEDED).contains(&value)
    };
    let soft_chars = chars.filter(|_| !(0..ranker.scores.len()).any(is_at_risk)).unwrap_or(usize::MAX);
    Ranking { scores: ranker.scores, situation, soft_chars }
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
            self.scores[index] = Score { value, why };
        }
    }
}
