//! The reasons behind a plan.

use std::ops::Range;

use crate::plan::{Frame, Plan};
pub use crate::rank::{Situation, Why};
pub use crate::read::selection::{Cause, Miss};
use crate::reduce::{Analysis, Reducer};
use crate::request::Request;
use crate::rule::{Catalog, Rule, RuleFile, Text};

/// A plan, with why each rule and line is in it or not.
pub struct Explanation<'c> {
    pub plan: Plan,
    /// `None` if the output was not ranked.
    pub situation: Option<Situation>,
    /// The leading rule first.
    pub applied: Vec<(&'c Rule, Cause)>,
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
    pub value: f32,
    /// The rule that labelled it, and the span of that table's first pattern.
    pub label: Option<(&'c Rule, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// It was wanted, but better lines had taken the budget.
    NoRoom,
    Cut,
}

/// Plans an output as [`crate::reduce`] does, and says why.
pub fn explain<'c>(catalog: &'c Catalog, request: &Request, output: &[u8]) -> Explanation<'c> {
    let mut reducer = Reducer::tracing(catalog, request, &crate::Options::default(), true);
    reducer.push(output);
    reducer.finish(request.status.clone()).explain(&Frame::default())
}

impl<'c> Analysis<'c> {
    /// `reached` is filled only by [`explain`].
    pub fn explain(&self, frame: &Frame) -> Explanation<'c> {
        let (scanner, ranking) = (&self.scanner, self.ranking.as_ref().ok());
        let rule = |index: usize| scanner.selection.chosen[index].0;
        let spans = |rule: &Rule| rule.located_file().iter().flat_map(RuleFile::patterns).map(Text::span).collect();
        let spans: Vec<Vec<Range<usize>>> = scanner.selection.chosen.iter().map(|(rule, _)| spans(rule)).collect();
        let span = |rule: usize, pattern: usize| spans[rule].get(pattern).cloned().unwrap_or_default();
        let fit = self.fit(frame);
        let scored = fit.as_ref().ok().zip(ranking).into_iter().flat_map(|(fit, ranking)| {
            ranking.scores.iter().enumerate().map(|(index, score)| (index, score, fit.kept.get(&index)))
        });
        let lines = scored.map(|(index, score, kept)| {
            let line = &scanner.pool.held[index].line;
            let entry = line.entry.map(|entry| scanner.labeller.entries[entry as usize]);
            Decision {
                number: line.number + self.options.lines_before,
                text: String::from_utf8_lossy(scanner.pool.text(index)).into_owned(),
                fate: match kept {
                    Some(_) => Fate::Kept,
                    None if score.value >= crate::rank::USEFUL => Fate::NoRoom,
                    None => Fate::Cut,
                },
                why: kept.copied().unwrap_or(score.why),
                value: score.value,
                label: entry.map(|entry| (rule(entry.rule), span(entry.rule, entry.table.patterns[0].index))),
            }
        });
        Explanation {
            lines: lines.collect(),
            situation: ranking.map(|ranking| ranking.situation),
            applied: scanner.selection.ordered().cloned().collect(),
            missed: scanner.selection.missed.clone(),
            reached: scanner
                .labeller
                .reached()
                .map(|&(index, pattern)| (rule(index).id().into(), span(index, pattern)))
                .collect(),
            plan: self.plan_of(fit.map(|fit| fit.pieces), frame),
        }
    }
}
