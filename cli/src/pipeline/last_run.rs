//! Finds and keeps the failures of each command's last run.

use squelch_engine::Failures;
use squelch_engine::command::simple_commands;

use crate::call::ToolCall;
use crate::conversation::runs::Runs;
use crate::conversation::{Topic, fingerprint};
use crate::settings::Settings;

pub fn failures(settings: &Settings, line: &ToolCall, command: &str) -> Option<Failures> {
    let state = settings.conversations.read(line.conversation.as_ref()?, Topic::Runs);
    (!state.is_empty()).then(|| Runs::parse(&state).failures(key(line, command)))?
}

/// Makes these the last runs. A command of the call that is not among them has no last run to compare with any more.
pub fn remember(settings: &Settings, call: &ToolCall, known: &[(&str, &Failures)]) {
    let Some(id) = &call.conversation else { return };
    let stored = Runs::parse(&settings.conversations.read(id, Topic::Runs));
    if known.is_empty() && stored.is_empty() {
        return;
    }
    let piped = call.parts.iter().filter_map(|part| Some(&part.piped.as_ref()?.command));
    let commands = call.parts.iter().map(|part| &part.command).chain(piped).chain([&call.command]);
    let keys: Vec<u64> = commands.map(|command| key(call, command)).collect();
    if known.is_empty() && keys.iter().all(|&key| stored.failures(key).is_none()) {
        return;
    }
    settings.conversations.update(id, Topic::Runs, |state| {
        let mut stored = Runs::parse(state);
        keys.iter().for_each(|&key| stored.forget(key));
        known.iter().for_each(|(command, failures)| stored.insert(key(call, command), failures));
        stored.to_bytes()
    });
}

/// A command runs in the line's folder, as the line's `cd` commands have changed it.
fn key(line: &ToolCall, command: &str) -> u64 {
    let folder = line.cwd.as_deref().map(|folder| folder.to_string_lossy()).unwrap_or_default();
    let simple = if line.parts.is_empty() { Vec::new() } else { simple_commands(&line.command).unwrap_or_default() };
    let moves = simple.iter().filter(|it| it.argv.first().is_some_and(|name| name == "cd" || name == "pushd"));
    let command = command.trim().trim_end_matches("2>&1").trim_end();
    fingerprint(&moves.map(|it| it.source.as_str()).chain([&*folder, command]).collect::<Vec<_>>())
}
