//! Compares the failures of a command with those of its last run in the same conversation and folder.

use std::path::{Component, Path};

use squelch_engine::command::ShellLine;
use squelch_engine::{Analysis, Changes, Failures, Note, Status};

use super::job::Job;
use crate::call::ToolCall;
use crate::call::settings::Settings;
use crate::conversation::runs::Runs;
use crate::conversation::{Topic, fingerprint};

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

pub fn last_failures(settings: &Settings, line: &ToolCall, command: &ShellLine) -> Option<Failures> {
    let state = settings.conversations.read(line.conversation.as_ref()?, Topic::Runs);
    (!state.is_empty()).then(|| Runs::parse(&state).failures(keys(line, command)?[0]))?
}

/// Makes these the last runs. A command of the call that is not among them has no last run to compare with any more.
pub fn remember(settings: &Settings, call: &ToolCall, known: &[(&ShellLine, &Failures)]) {
    let Some(id) = &call.conversation else { return };
    let stored = Runs::parse(&settings.conversations.read(id, Topic::Runs));
    if known.is_empty() && stored.is_empty() {
        return;
    }
    let piped = call.parts.iter().filter_map(|part| Some(&part.piped.as_ref()?.command));
    let commands = call.parts.iter().map(|part| &part.command).chain(piped).chain([&call.command]);
    let outdated: Vec<u64> = commands.filter_map(|command| keys(call, command)).flatten().collect();
    if known.is_empty() && outdated.iter().all(|&key| stored.failures(key).is_none()) {
        return;
    }
    settings.conversations.update(id, Topic::Runs, |state| {
        let mut stored = Runs::parse(state);
        outdated.iter().for_each(|&key| stored.forget(key));
        for (command, failures) in known {
            keys(call, command).inspect(|[key, _]| stored.insert(*key, failures));
        }
        stored.to_bytes()
    });
}

/// The key of a command in the folder that the line's `cd` commands lead to, and then in the host's own folder, since a
/// host may name that only after they have run. `None` if the line runs the command in several folders.
fn keys(line: &ToolCall, command: &ShellLine) -> Option<[u64; 2]> {
    let (setting, command) = line.command.setting_of(command)?;
    let start = line.cwd.clone().unwrap_or_default();
    let mut folder = start.clone();
    for step in setting.moves.iter().flat_map(|to| Path::new(to).components()) {
        match step {
            Component::CurDir => {}
            Component::ParentDir if folder.pop() => {}
            Component::Normal(name) if name == "~" => folder = name.into(),
            _ => folder.push(step),
        }
    }
    let variables = setting.variables.join("\n");
    Some([folder, start].map(|folder| fingerprint(&[&folder.to_string_lossy(), &variables, command])))
}
