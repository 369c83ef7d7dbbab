//! Words the way back to the full text, so that it works when followed literally.

use squelch_engine::{Analysis, Brand, Piece, Plan, Role};

use super::job::Job;
use crate::call::Hint;
use crate::call::compaction::Refusal;
use crate::evidence::{Caller, Store};
use crate::noisegate;
use crate::render::report::Retrieval;

/// The example in a hint reaches this many lines to each side of an error.
const REACH: u64 = 20;

pub struct Hints {
    brand: Brand,
    caller: Caller,
    /// Only after a failure is it worth the words to say that a test can be asked for.
    has_failed: bool,
    /// Whether the record has a mask in it.
    is_masked: bool,
}

impl Hints {
    pub fn new(job: &Job, store: &Store, hint: Hint) -> Self {
        let context = &job.settings.context;
        let caller = match hint {
            Hint::Shell => Caller::shell(context, store, job.delivery.shares_path),
            Hint::Tool => Caller::Tool,
            Hint::DeferredTool => Caller::DeferredTool,
        };
        Self {
            brand: context.brand,
            caller,
            has_failed: job.status.as_ref().is_some_and(|status| !status.is_success()),
            is_masked: false,
        }
    }

    pub fn masked(self, is_masked: bool) -> Self {
        Self { is_masked, ..self }
    }

    pub fn evidence(&self, id: &str, (first, last): (u64, u64), is_partial: bool) -> Retrieval {
        let (inspect, saved) = (self.caller.inspect(id, first, last, None), self.saved(is_partial));
        Retrieval {
            id: Some(id.into()),
            marker: Some(format!("[{}: {}]", self.brand.name(), self.way_back(id, (first, last), is_partial))),
            steps: vec![
                format!("Exact lines ({saved}): {inspect}"),
                format!("A phrase and its line number: {}", self.caller.search("error", id)),
            ],
            path_marker: None,
        }
    }

    /// Adds the way to a value of JSON, which may be all on one line.
    pub fn with_path(&self, mut retrieval: Retrieval, id: &str, path: &str) -> Retrieval {
        let inspect = self.caller.inspect_path(id, path);
        retrieval.path_marker =
            Some(format!("[{}: read any value by its path like this: {inspect}]", self.brand.name()));
        retrieval.steps.push(format!("A value by its path: {inspect}"));
        retrieval
    }

    /// The words of a hint, without its brackets.
    pub fn way_back(&self, id: &str, (first, last): (u64, u64), is_partial: bool) -> String {
        let (saved, inspect) = (self.saved(is_partial), self.caller.inspect(id, first, last, None));
        let by_name = if self.has_failed { "name a test, or " } else { "" };
        format!("{saved}; {by_name}read any line range like this: {inspect}")
    }

    pub fn artifact(&self, id: &str, sha256: &str) -> Retrieval {
        let cat = self.caller.cat(id);
        Retrieval {
            id: Some(id.into()),
            marker: Some(noisegate::artifact_marker(self.brand, id, sha256, &cat)),
            steps: vec![format!("The whole output: {cat}")],
            path_marker: None,
        }
    }

    fn saved(&self, is_partial: bool) -> String {
        let extent = if is_partial { "saved only in part" } else { "all output is kept" };
        format!("{extent}{}", if self.is_masked { ", with secrets masked" } else { "" })
    }
}

pub fn no_artifact(brand: Brand, refusal: &Refusal) -> Retrieval {
    let marker = noisegate::no_artifact_marker(brand, refusal);
    Retrieval { id: None, marker: Some(marker.clone()), path_marker: None, steps: vec![marker] }
}

/// The range most worth reading: cut errors or lines that may be needed, else those around the first error that has a cut near
/// it, else the start of the largest cut.
pub fn example_range<'p, 'c: 'p>(
    planned: impl Iterator<Item = (&'p Analysis<'c>, &'p Plan)> + Clone,
    lines_before: u64,
) -> (u64, u64) {
    let lines = lines_before + planned.clone().map(|(_, plan)| plan.input.lines).sum::<u64>();
    let pieces = || planned.clone().flat_map(|(_, plan)| plan.pieces());
    let gaps = || pieces().filter_map(|piece| if let Piece::Gap(gap) = piece { Some(gap) } else { None });
    let mut around_errors = pieces().filter_map(|piece| match piece {
        Piece::Line(line) if line.role == Role::Error => {
            Some((line.number.saturating_sub(REACH).max(1), lines.min(line.number + REACH)))
        }
        _ => None,
    });
    let largest_gap = || gaps().min_by_key(|gap| std::cmp::Reverse(gap.last - gap.first));
    (planned.clone().find_map(|(analysis, plan)| analysis.worth_reading(plan)))
        .or_else(|| around_errors.find(|&(first, last)| gaps().any(|gap| gap.first <= last && gap.last >= first)))
        .or_else(|| largest_gap().map(|gap| (gap.first, gap.last.min(gap.first + 2 * REACH))))
        .unwrap_or((1, lines.min(2 * REACH)))
}
