//! Examines the hooks in Claude Code, Codex or Gemini CLI.

use serde_json::json;

use super::report::Section;
use crate::install::edit;
use crate::install::hooks::Hooks;
use crate::install::settings::SettingsFile;

/// `more` adds the host's other findings, if Squelch is installed there.
pub fn examine(hooks: &Hooks, more: impl FnOnce(&mut Section) -> anyhow::Result<()>) -> Section {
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
        more(section)?;
        let sample = |scratch: &str, command: &str, log: &str| {
            json!({
                "hook_event_name": file.hooks[0].event,
                "cwd": scratch,
                "tool_name": file.tool,
                "tool_input": {"command": command},
                "tool_response": (file.sample_response)(log),
            })
        };
        super::examine_binary(section, &installation.binary(), &sample)
    })
}

fn examine_entries(section: &mut Section, hooks: &Hooks, settings: &SettingsFile) {
    let (file, install) = (hooks.file, format!("run `squelch install {}`", hooks.file.name));
    let events = hooks.events(settings);
    if events.is_empty() {
        return section.fail(format!("the {} hook is gone; {install}", file.hooks[0].event));
    }
    if !hooks.is_current(settings, &file.hooks[0]) && events.iter().any(|event| event == file.hooks[0].event) {
        return section.warn(format!("the hooks are not the ones that this release writes; {install}"));
    }
    for hook in file.hooks {
        let event = hook.event;
        match (events.iter().any(|found| found == event), hooks.is_current(settings, hook)) {
            (false, _) => section.fail(format!("the {event} hook is missing; {install}")),
            (true, false) => section.warn(format!("the {event} hook is not the one that Squelch writes; {install}")),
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
