//! Makes the way back to the full text, so that it works when followed literally.

use squelch_engine::plan::Hint;
use squelch_engine::{Analysis, Note, Plan, Role};

use super::job::Job;
use crate::call;
use crate::evidence::{Caller, Content, Store};
use crate::render::report::Retrieval;

/// The lines in the example of a hint, where nothing suggests a range.
const LINES: u64 = 40;

pub struct Hints {
    caller: Caller,
    /// Whether the record has a mask in it.
    is_masked: bool,
    /// Whether the output has a test that can be asked for by its name.
    has_tests: bool,
}

impl Hints {
    pub fn new(job: &Job, store: &Store, hint: call::Hint, is_masked: bool, has_tests: bool) -> Self {
        let caller = match hint {
            call::Hint::Shell => Caller::shell(&job.settings.context, store, job.delivery.shares_path),
            call::Hint::Tool => Caller::Tool,
            call::Hint::DeferredTool => Caller::DeferredTool,
        };
        Self { caller, is_masked, has_tests }
    }

    pub fn hint(&self, id: &str, (first, last): (u64, u64), is_partial: bool) -> Hint {
        let command = self.caller.inspect(id, first, last, None);
        Hint { is_partial, is_masked: self.is_masked, offers_name: self.has_tests, command }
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

/// The range most worth reading: cut lines that may be needed, those that lead up to the first error, or else the
/// start of the largest cut.
pub fn example_range<'p, 'c: 'p>(
    planned: impl Iterator<Item = (&'p Analysis<'c>, &'p Plan)> + Clone,
    lines_before: u64,
) -> (u64, u64) {
    let (mut cuts, mut end) = (Vec::new(), lines_before);
    for (_, plan) in planned.clone() {
        let mut next = end + 1;
        end += plan.input.lines;
        for number in plan.lines().map(|line| line.number).chain([end + 1]).filter(|_| plan.is_cut()) {
            cuts.extend((next < number).then(|| (next, number - 1)));
            next = number + 1;
        }
    }
    let error = planned.clone().flat_map(|(_, plan)| plan.lines()).find(|line| line.role == Role::Error);
    let before_error = error.and_then(|error| cuts.iter().rfind(|(_, last)| *last < error.number));
    let largest = cuts.iter().min_by_key(|(first, last)| std::cmp::Reverse(last - first));
    (planned.clone().find_map(|(analysis, plan)| analysis.worth_reading(plan)))
        .or(before_error.map(|&(first, last)| (first.max((last + 1).saturating_sub(LINES)), last)))
        .or(largest.map(|&(first, last)| (first, last.min(first + LINES))))
        .unwrap_or((1, end.min(LINES)))
}
