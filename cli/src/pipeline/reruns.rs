//! Compares the failures of a command with those of its last run in the same conversation and folder.

use squelch_engine::{Analysis, Failures, Status};

use super::job::Job;
use super::last_run;
use crate::display::wording::quoted;

/// From here on, statuses are those of `timeout`, of a shell that could not start a program, and of signals.
const FIRST_UNFINISHED_STATUS: i32 = 124;

/// One run of a command.
#[derive(Clone)]
pub struct Run {
    command: String,
    /// `None` unless it finished and its failures can be told apart.
    failures: Option<Failures>,
}

impl Run {
    pub fn of(job: &Job, command: &str, status: Option<&Status>, analysis: &Analysis) -> Self {
        let finished = matches!(status, Some(Status::Exit(0..FIRST_UNFINISHED_STATUS))) && job.call.loss.is_none();
        let is_wanted = finished && job.call.conversation.is_some();
        Self { command: command.into(), failures: is_wanted.then(|| analysis.failures()).flatten() }
    }

    pub fn known_failures(&self) -> Option<(&str, &Failures)> {
        Some((&self.command, self.failures.as_ref()?))
    }

    /// How many failures it has, if they are just those of the last run.
    pub fn repeated_failures(&self, job: &Job) -> Option<usize> {
        let now = self.failures.as_ref().filter(|now| !now.is_empty())?;
        (last_run::failures(job.settings, job.line, &self.command)? == *now).then(|| now.len())
    }

    /// With `names_command`, for a result that holds several commands' output.
    pub fn marker(&self, job: &Job, names_command: bool) -> Option<String> {
        let now = self.failures.as_ref()?;
        let earlier = last_run::failures(job.settings, job.line, &self.command)?;
        let still = now.iter().filter(|&failure| earlier.contains(failure)).count();
        let (fixed, new) = (earlier.len() - still, now.len() - still);
        // If only new failures are left, one of them may have kept the earlier ones from being tried.
        if (still == 0 && fixed > 0 && new > 0) || fixed + new + still == 0 {
            return None;
        }
        let of = if names_command { format!(" of {}", quoted(&self.command)) } else { String::new() };
        let brand = job.settings.context.brand.name();
        Some(format!("[{brand}: since the last run{of}: {fixed} fixed, {new} new, {still} still failing]"))
    }
}
