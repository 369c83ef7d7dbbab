//! Works out how the run went, which decides what is worth showing.

use crate::read::Reading;
use crate::read::line::{Line, Step};
use crate::read::selection::Named;
use crate::read::tone::Tone;
use crate::request::Status;
use crate::rule::LineRole;

/// The percentage of lines that rules must label for the output to count as theirs: if the command names the tool,
/// and if only the output does. Below it, the output has a form that they do not know, or other parts.
const ACCOUNTED_WHEN_NAMED: u64 = 50;
const ACCOUNTED_WHEN_SNIFFED: u64 = 80;

/// How the run went, as far as the status and the lines tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    Success,
    /// No tool's rule found an error, so the ranker casts a wide net.
    Failure,
    /// A tool's rule found an error.
    Explained,
}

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
        // Some tools print what a passing test threw just as they print a failure. Their verdict and the status decide.
        let is_overruled = |error: &Line| {
            let rule = |line: &Line| reading.table(line).map(|by| by.rule);
            let mut later = verdicts.iter().map(|&index| reading.line(index)).filter(|it| it.number > error.number);
            is_sure && error.role != Some(LineRole::Failure) && later.any(|verdict| rule(verdict) == rule(error))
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
        Self { situation, is_known_tool, errors: errors.len(), passed_at, knows_all_failures }
    }

    /// Whether a diagnostic is only what a run that passed has logged on its way.
    pub fn expects(&self, reading: &Reading<'_>, title: &Line) -> bool {
        let is_tools_warning = title.role == Some(LineRole::Warning) && !is_from_runner(reading, title);
        Some(title.number) < self.passed_at && !is_tools_warning
    }
}

/// The number of the last verdict on tests or a build, if no tool reports a failure.
fn passing_verdict<'l>(
    reading: &Reading<'_>,
    verdicts: &[usize],
    mut errors: impl Iterator<Item = &'l Line>,
) -> Option<u64> {
    let is_reported = |line: &Line| line.role == Some(LineRole::Failure) || !is_from_runner(reading, line);
    if errors.any(|line| is_reported(line) || matches!(line.step, Step::Failed(_))) {
        return None;
    }
    let is_own = |line: &&Line| !is_from_runner(reading, line) || reading.table(line).is_some_and(|by| by.is_generic);
    verdicts.iter().map(|&index| reading.line(index)).rfind(is_own).map(|line| line.number)
}

/// Whether no rule labelled the line but one for what any program may print, such as a stack trace.
fn is_from_runner(reading: &Reading<'_>, line: &Line) -> bool {
    reading.table(line).is_none_or(|table| reading.selection.is_runner(table.rule))
}
