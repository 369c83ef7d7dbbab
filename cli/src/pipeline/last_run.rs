//! The failures of each command's last run, by conversation and folder.

use std::path::{Component, Path};

use squelch_engine::Failures;
use squelch_engine::command::ShellLine;

use crate::call::ToolCall;
use crate::call::settings::Settings;
use crate::conversation::runs::Runs;
use crate::conversation::{Topic, fingerprint};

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
