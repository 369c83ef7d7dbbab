//! Examines the hooks in Claude Code, Codex or Gemini CLI.

use anyhow::Context as _;
use serde_json::json;

use super::report::Section;
use super::trial::{self, Trial};
use crate::config::context::Context;
use crate::install::edit;
use crate::install::hooks::Hooks;
use crate::install::settings::SettingsFile;

/// `more` adds the host's other findings, if Squelch is installed there.
pub fn examine(context: &Context, hooks: &Hooks, more: impl FnOnce(&mut Section) -> anyhow::Result<()>) -> Section {
    let (file, installation) = (hooks.file, &hooks.installation);
    installation.section().with(|section| {
        let was_installed = installation.has_receipt();
        let settings = match hooks.settings() {
            Err(error) if was_installed => return Err(error),
            Ok(settings) if was_installed || !hooks.events(&settings).is_empty() => settings,
            unused => {
                section.not_installed();
                unused.err().iter().for_each(|error| section.inform(format!("{error:#}")));
                return Ok(());
            }
        };
        examine_entries(section, hooks, &settings);
        hooks.unreadable_mark(&settings).into_iter().for_each(|problem| section.fail(problem));
        if let Some((key, off)) = file.hooks_switch
            && settings.get(key).is_some_and(|value| *value == off)
        {
            section.fail(format!("`{}` is {off}, so no hook runs", key.join(".")));
        }
        let trial = Trial::new(context, 0)?;
        super::examine_binary(section, &trial, &installation.binary())?;
        section.try_out("the registered hook", || {
            let event = json!({
                "hook_event_name": file.hooks[0].event,
                "cwd": trial.folder(),
                "tool_name": file.tool,
                "tool_input": {"command": trial::COMMAND},
                "tool_response": (file.sample_response)(&trial::log()),
            });
            trial::judge_reply(&trial.ask(registered(&trial, hooks, file.hooks[0].event)?, &event)?)
        });
        more(section)
    })
}

/// Squelch's hook for an event, as the host's settings have it.
pub fn registered(trial: &Trial, hooks: &Hooks, event: &str) -> anyhow::Result<std::process::Command> {
    let settings = hooks.settings()?;
    let (_, line) = hooks.registered(&settings, event).pop().with_context(|| format!("there is no {event} hook"))?;
    Ok(trial.registered(hooks.file.shell, line))
}

fn examine_entries(section: &mut Section, hooks: &Hooks, settings: &SettingsFile) {
    let (file, install) = (hooks.file, format!("run `squelch install {}`", hooks.file.name));
    let events = hooks.events(settings);
    if events.is_empty() {
        return section.fail(format!("the {} hook is gone; {install}", file.hooks[0].event));
    }
    if !hooks.is_current(settings, &file.hooks[0]) && events.iter().any(|event| event == file.hooks[0].event) {
        return section.doubt(format!("the hooks are not the ones that this release writes; {install}"));
    }
    for hook in file.hooks {
        let event = hook.event;
        match (events.iter().any(|found| found == event), hooks.is_current(settings, hook)) {
            (false, _) => section.fail(format!("the {event} hook is missing; {install}")),
            (true, false) => section.doubt(format!("the {event} hook is not the one that Squelch writes; {install}")),
            (true, true) => section.pass(format!("the {event} hook is registered")),
        }
    }
    if let Some(list) = &file.allow_list
        && !hooks.allow_entries(list).iter().all(|entry| edit::items(&settings.document, list.key).contains(entry))
    {
        section.warn(format!("`{}` lacks Squelch's entries, so hints need approval; {install}", list.key.join(".")));
    }
    let (event, tool) = (file.hooks[0].event, file.tool);
    let groups = edit::items(&settings.document, &["hooks", event]).iter();
    let on_shell = groups.filter(|group| selects(group["matcher"].as_str().unwrap_or_default(), tool));
    if on_shell.flat_map(|group| edit::items(group, &["hooks"])).any(|hook| !hooks.is_ours(hook)) {
        section.inform(format!("other {event} hooks run for {tool}; one that also replaces text may win"));
    }
}

fn selects(matcher: &str, tool: &str) -> bool {
    matcher == "*" || regex::Regex::new(matcher).is_ok_and(|matcher| matcher.is_match(tool))
}
