//! Compares the failures of a command with those of its last run in the same conversation and folder.

use squelch_engine::command::ShellLine;
use squelch_engine::{Analysis, Changes, Failures, Note, Status};

use super::job::Job;
use super::last_run::last_failures;

/// From here on, statuses are those of `timeout`, of a shell that could not start a program, and of signals.
const FIRST_UNFINISHED_STATUS: i32 = 124;

/// One run of a command.
#[derive(Clone)]
pub struct Run {
    command: ShellLine,
    /// `None` unless it finished and its failures can be told apart.
    failures: Option<Failures>,
}

impl Run {
    pub fn of(job: &Job, command: &ShellLine, status: Option<&Status>, analysis: &Analysis) -> Self {
        let finished = matches!(status, Some(Status::Exit(0..FIRST_UNFINISHED_STATUS))) && job.call.loss.is_none();
        let is_wanted = finished && job.call.conversation.is_some();
        Self { command: command.clone(), failures: is_wanted.then(|| analysis.failures()).flatten() }
    }

    pub fn known_failures(&self) -> Option<(&ShellLine, &Failures)> {
        Some((&self.command, self.failures.as_ref()?))
    }

    /// How many failures it has, if they are just those of the last run.
    pub fn repeated_failures(&self, job: &Job) -> Option<usize> {
        let now = self.failures.as_ref().filter(|now| !now.is_empty())?;
        let Changes { fixed, unchanged, still, .. } = now.since(&last_failures(job.settings, job.line, &self.command)?);
        (fixed == 0 && unchanged + still == now.len()).then(|| now.len())
    }

    /// With `names_command`, for a result that holds several commands' output.
    pub fn since_last(&self, job: &Job, names_command: bool) -> Option<Note> {
        let now = self.failures.as_ref()?;
        let earlier = last_failures(job.settings, job.line, &self.command)?;
        let changes @ Changes { fixed, new, .. } = now.since(&earlier);
        // If only new failures are left, one of them may have kept the earlier ones from being tried.
        let is_telling = (new < now.len() || fixed == 0 || new == 0) && changes != Changes::default();
        is_telling.then(|| Note::SinceLastRun { command: names_command.then(|| self.command.to_string()), changes })
    }
}
