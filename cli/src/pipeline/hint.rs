//! Makes the way back to the full text, so that it works when followed literally.

use squelch_engine::plan::Hint;
use squelch_engine::{Analysis, Note, Piece, Plan, Role};

use super::job::Job;
use crate::call;
use crate::evidence::{Caller, Content, Store};
use crate::render::report::Retrieval;

/// The example in a hint reaches this many lines to each side of an error.
const REACH: u64 = 20;

pub struct Hints {
    caller: Caller,
    /// Only after a failure is it worth the words to say that a test can be asked for.
    has_failed: bool,
    /// Whether the record has a mask in it.
    is_masked: bool,
}

impl Hints {
    pub fn new(job: &Job, store: &Store, hint: call::Hint, is_masked: bool) -> Self {
        let caller = match hint {
            call::Hint::Shell => Caller::shell(&job.settings.context, store, job.delivery.shares_path),
            call::Hint::Tool => Caller::Tool,
            call::Hint::DeferredTool => Caller::DeferredTool,
        };
        Self { caller, has_failed: job.status.as_ref().is_some_and(|status| !status.is_success()), is_masked }
    }

    pub fn hint(&self, id: &str, (first, last): (u64, u64), is_partial: bool) -> Hint {
        let command = self.caller.inspect(id, first, last, None);
        Hint { is_partial, is_masked: self.is_masked, offers_name: self.has_failed, command }
    }

    /// `json_path` leads to a value of JSON, which may be all on one line.
    pub fn evidence(&self, id: &str, range: (u64, u64), is_partial: bool, json_path: Option<String>) -> Retrieval {
        let (hint, by_path) = (self.hint(id, range, is_partial), json_path.map(|it| self.caller.inspect_path(id, &it)));
        let steps = [
            Some(format!("Exact lines ({}): {}", hint.extent(), hint.command)),
            Some(format!("A phrase and its line number: {}", self.caller.search("error", id))),
            by_path.as_ref().map(|command| format!("A value by its path: {command}")),
        ];
        let notes = by_path.map(|command| Note::PathHint { command }).into_iter().chain([Note::Hint(hint)]).collect();
        Retrieval { id: Some(id.into()), notes, steps: steps.into_iter().flatten().collect() }
    }

    pub fn artifact(&self, content: &Content) -> Retrieval {
        let (id, command) = (content.id.to_string(), self.caller.cat(content.id.as_str()));
        let steps = vec![format!("The whole output: {command}")];
        Retrieval {
            id: Some(id.clone()),
            notes: vec![Note::Artifact { id, sha256: content.sha256.clone(), command }],
            steps,
        }
    }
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
