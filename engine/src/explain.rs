//! The reasons behind a plan.

use std::collections::BTreeMap;
use std::ops::Range;

pub use crate::fit::Omission;
use crate::plan::{Frame, Plan};
pub use crate::rank::{Situation, Why};
pub use crate::read::selection::{Miss, Trigger as Cause};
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
    /// It was not wanted, or not enough. [`Analysis::omissions`] says which.
    Cut,
}

/// Plans an output as [`crate::reduce`] does, and says why.
pub fn explain<'c>(catalog: &'c Catalog, request: &Request, output: &[u8]) -> Explanation<'c> {
    let mut reducer = Reducer::tracing(catalog, request, &crate::Options::default(), true);
    reducer.push(output);
    reducer.finish(request.status.clone()).explain(&Frame::default())
}

impl<'c> Analysis<'c> {
    /// Why each line that had some value was left out, by line number.
    pub fn omissions(&self, frame: &Frame) -> BTreeMap<u64, Omission> {
        let Ok(fit) = self.fit(frame) else { return BTreeMap::new() };
        let cut = fit.omissions.into_iter().filter(|(index, _)| !fit.kept.contains_key(index));
        cut.map(|(index, omission)| (self.reading.line(index).number + self.options.lines_before, omission)).collect()
    }

    /// `reached` is filled only by [`explain`].
    pub fn explain(&self, frame: &Frame) -> Explanation<'c> {
        let (reading, ranking) = (&self.reading, self.ranking.as_ref().ok());
        let rule = |index: usize| reading.selection.chosen[index].0;
        let spans = |rule: &Rule| rule.located_file().iter().flat_map(RuleFile::patterns).map(Text::span).collect();
        let spans: Vec<Vec<Range<usize>>> = reading.selection.chosen.iter().map(|(rule, _)| spans(rule)).collect();
        let span = |rule: usize, pattern: usize| spans[rule].get(pattern).cloned().unwrap_or_default();
        let page = self.page_plan(frame);
        let fit = self.fit(frame);
        let scored =
            fit.as_ref().ok().filter(|_| page.is_none()).zip(ranking).into_iter().flat_map(|(fit, ranking)| {
                ranking.scores.iter().enumerate().map(move |(index, score)| (index, score, fit))
            });
        let lines = scored.map(|(index, score, fit)| {
            let kept = fit.kept.get(&index);
            let line = &reading.pool.held[index].line;
            Decision {
                number: line.number + self.options.lines_before,
                text: String::from_utf8_lossy(reading.pool.text(index)).into_owned(),
                fate: match kept {
                    Some(_) => Fate::Kept,
                    None if fit.omissions.get(&index) == Some(&Omission::NoRoom) => Fate::NoRoom,
                    None => Fate::Cut,
                },
                why: kept.copied().unwrap_or(score.why),
                value: score.value,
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
            plan: page.unwrap_or_else(|| self.plan_of(fit.map(|fit| fit.pieces), frame)),
        }
    }
}
