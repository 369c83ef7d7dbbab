//! Works out how the run went, which decides what is worth showing.

use crate::read::Reading;
use crate::read::findings::Finding;
use crate::read::line::{Line, Step};
use crate::read::selection::Named;
use crate::read::tone::Tone;
use crate::request::Status;
use crate::rule::{LineRole, Situation};

/// The percentage of lines that rules must label for the output to count as theirs: if the command names the tool,
/// and if only the output does. Below it, the output has a form that they do not know, or other parts.
const ACCOUNTED_WHEN_NAMED: u64 = 50;
const ACCOUNTED_WHEN_SNIFFED: u64 = 80;
/// A crash leaves at most this many stack traces, with its causes.
pub const CRASH_TRACES: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Survey {
    pub situation: Situation,
    /// Tools' rules account for most of the output, so what they leave out is unlikely to matter.
    pub is_known_tool: bool,
    /// How many errors are held, besides those that only give a status.
    pub errors: usize,
    /// The number of the verdict by which the run passed. The errors above it are what its tests provoked.
    pub passed_at: Option<u64>,
    pub knows_all_failures: bool,
    /// Its own status says so, whatever its lines report.
    pub is_sure_success: bool,
}

impl Survey {
    pub fn of(reading: &Reading<'_>, status: Option<&Status>) -> Self {
        let lines = reading.pool.held.iter().map(|held| &held.line);
        let all = lines.filter_map(|line| Some((line, line.diagnostic.filter(|found| found.tone == Tone::Error)?)));
        let (statuses, errors): (Vec<_>, Vec<_>) = all.partition(|(_, error)| error.is_status);
        let has_failed = status.is_some_and(|status| !status.is_success()) || !statuses.is_empty();
        let is_sure = status.is_some() && !reading.selection.masks_status();
        let verdicts: Vec<usize> =
            (0..reading.pool.held.len()).filter(|&index| reading.line(index).role == Some(LineRole::Verdict)).collect();
        let is_alarming = |&index: &usize| reading.vocabulary.hear(reading.pool.text(index), 0).tone > Tone::Warning;
        let has_bad_verdict = verdicts.iter().any(is_alarming);
        let has_failed = has_failed || (has_bad_verdict && !is_sure);
        // What a passing test threw can look just like a failure. A later verdict overrules it if the status agrees,
        // or if there are more traces than a crash leaves.
        let are_many = errors.iter().filter(|(_, error)| error.has_frames).count() > CRASH_TRACES;
        let is_overruled = |error: &Line| {
            let rule = |line: &Line| reading.table(line).map(|by| by.rule);
            let mut later = verdicts.iter().copied().filter(|&index| reading.line(index).number > error.number);
            later.any(|verdict| match rule(reading.line(verdict)) == rule(error) {
                true => {
                    (is_sure || (are_many && counts_no_failure(reading, verdict)))
                        && error.role != Some(LineRole::Failure)
                }
                false => are_many && is_trace(reading, error),
            })
        };
        let standing =
            errors.iter().filter(|(line, error)| !(error.has_frames && is_overruled(line))).map(|(line, _)| *line);
        let passed_at = passing_verdict(reading, &verdicts, standing).filter(|_| !has_failed && !has_bad_verdict);
        let unexpected = || errors.iter().filter(|(line, _)| Some(line.number) > passed_at);
        let situation = match () {
            () if unexpected().any(|(_, error)| error.is_ruled) => Situation::Explained,
            () if has_failed || (!is_sure && unexpected().next().is_some()) => Situation::Failure,
            () => Situation::Success,
        };
        let accounts_for = |percent: u64| reading.accounted_lines * 100 >= reading.written_lines * percent;
        let is_known_tool = match reading.selection.named() {
            // What a runner's rule accounts for is its own lines, and not those of the step that failed.
            _ if situation == Situation::Failure && !statuses.is_empty() => false,
            Named::Tool => accounts_for(ACCOUNTED_WHEN_NAMED),
            // An unknown script may have failed for a reason of its own, after the tool's part.
            Named::Nothing if situation != Situation::Success => false,
            Named::Runner | Named::Nothing => accounts_for(ACCOUNTED_WHEN_SNIFFED),
        };
        let knows_all_failures = is_sure
            && match reading.failures.all() {
                Some(failures) if failures.is_empty() => situation == Situation::Success,
                Some(_) => situation != Situation::Success,
                None => false,
            };
        Self {
            situation,
            is_known_tool,
            errors: errors.len(),
            passed_at,
            knows_all_failures,
            is_sure_success: is_sure && !has_failed,
        }
    }

    /// Whether a finding is only what a run that passed has logged on its way.
    pub fn expects(&self, reading: &Reading<'_>, finding: &Finding) -> bool {
        let title = &finding.title;
        let is_tools_warning =
            title.role == Some(LineRole::Warning) && !is_from_runner(reading, title) && finding.sounds < Tone::Error;
        Some(title.number) < self.passed_at && !is_tools_warning
    }
}

/// The number of the last verdict on tests or a build, if no tool reports a failure.
fn passing_verdict<'l>(
    reading: &Reading<'_>,
    verdicts: &[usize],
    mut errors: impl Iterator<Item = &'l Line>,
) -> Option<u64> {
    let is_own = |line: &&Line| !is_from_runner(reading, line) || reading.table(line).is_some_and(|by| by.is_generic);
    let verdict = verdicts.iter().map(|&index| reading.line(index)).rfind(is_own)?;
    // After `;`, a tool that passed says nothing of the errors before its own first line.
    let rule = |line: &Line| reading.table(line).map(|by| by.rule);
    let first = reading.pool.held.iter().map(|held| &held.line).find(|line| rule(line) == rule(verdict))?;
    let is_earlier = |line: &Line| reading.selection.masks_status() && line.number < first.number;
    let is_reported = |line: &Line| line.role == Some(LineRole::Failure) || !is_from_runner(reading, line);
    let stands = |line: &Line| is_reported(line) || is_earlier(line) || matches!(line.step, Step::Failed(_));
    (!errors.any(stands)).then_some(verdict.number)
}

/// Whether a verdict is like `0 failed`.
pub fn counts_no_failure(reading: &Reading<'_>, verdict: usize) -> bool {
    let heard = reading.vocabulary.hear(reading.pool.text(verdict), 0);
    heard.depends_on_values && heard.tone <= Tone::Warning
}

/// Whether a diagnostic with frames is a language's own stack trace, and no tool's report.
fn is_trace(reading: &Reading<'_>, title: &Line) -> bool {
    reading.table(title).is_none_or(|by| reading.selection.says_runner(by.rule))
}

/// Whether no rule labelled the line but one for what any program may print, such as a stack trace.
fn is_from_runner(reading: &Reading<'_>, line: &Line) -> bool {
    reading.table(line).is_none_or(|table| reading.selection.is_runner(table.rule))
}
