//! The reasons behind a plan.

use std::ops::Range;

pub use crate::fit::Omission;
use crate::plan::{Frame, Plan};
pub use crate::rank::{Situation, Tier, Why};
pub use crate::read::selection::{Miss, Trigger};
use crate::reduce::{Analysis, Reducer};
use crate::request::Request;
use crate::rule::{Catalog, Rule, RuleFile, Text};

/// A plan, with why each rule and line is in it or not.
pub struct Explanation<'c> {
    pub plan: Plan,
    /// `None` if the output was not ranked.
    pub situation: Option<Situation>,
    /// The leading rule first.
    pub applied: Vec<(&'c Rule, Trigger)>,
    pub missed: Vec<(&'c Rule, Miss)>,
    /// In order. In a long output, the lines that are missing here were dropped as repeats before the ranking.
    pub lines: Vec<Decision<'c>>,
    /// The rule's id and the span of every pattern that matched some line.
    pub reached: Vec<(String, Range<usize>)>,
}

/// What became of one line.
pub struct Decision<'c> {
    pub number: u64,
    pub text: String,
    pub fate: Fate,
    pub why: Why,
    /// `None` if nothing claimed it.
    pub tier: Option<Tier>,
    /// The rule that labelled it, and the span of that table's first pattern.
    pub label: Option<(&'c Rule, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// With the reason, if something spoke for it.
    Cut(Option<Omission>),
}

/// Plans an output as [`crate::reduce`] does, and says why.
pub fn explain<'c>(catalog: &'c Catalog, request: &Request, output: &[u8]) -> Explanation<'c> {
    let mut reducer = Reducer::tracing(catalog, request, true);
    reducer.push(output);
    reducer.finish(request.status.clone()).explain(&Frame::default())
}

impl<'c> Analysis<'c> {
    /// `reached` is filled only by [`explain`].
    pub fn explain(&self, frame: &Frame) -> Explanation<'c> {
        let (reading, (plan, fit)) = (&self.reading, self.plan_with_fit(frame));
        let ranking = fit.as_ref().map(|_| self.ranking());
        let rule = |index: usize| reading.selection.chosen[index].0;
        let spans = |rule: &Rule| rule.located_file().iter().flat_map(RuleFile::patterns).map(Text::span).collect();
        let spans: Vec<Vec<Range<usize>>> = reading.selection.chosen.iter().map(|(rule, _)| spans(rule)).collect();
        let span = |rule: usize, pattern: usize| spans[rule].get(pattern).cloned().unwrap_or_default();
        let scored =
            fit.as_ref().zip(ranking).into_iter().flat_map(|(fit, ranking)| {
                ranking.lines.iter().enumerate().map(move |(index, score)| (index, score, fit))
            });
        let lines = scored.map(|(index, score, fit)| {
            let kept = fit.kept.get(&index);
            let line = &reading.pool.held[index].line;
            Decision {
                number: line.number + self.request.lines_before,
                text: String::from_utf8_lossy(reading.pool.text(index)).into_owned(),
                fate: if kept.is_some() { Fate::Kept } else { Fate::Cut(fit.omissions.get(&index).copied()) },
                why: kept.copied().unwrap_or(score.why),
                tier: score.tier,
                label: reading.table(line).map(|by| (rule(by.rule), span(by.rule, by.table.patterns[0].index))),
            }
        });
        Explanation {
            lines: lines.collect(),
            situation: ranking.map(|ranking| ranking.situation),
            applied: reading.selection.ordered().cloned().collect(),
            missed: reading.selection.missed.clone(),
            reached: reading
                .reached
                .iter()
                .map(|&(index, pattern)| (rule(index).id().into(), span(index, pattern)))
                .collect(),
            plan,
        }
    }
}
