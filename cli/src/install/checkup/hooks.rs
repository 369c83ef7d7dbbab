//! Examines the hooks in Claude Code, Codex or Gemini CLI.

use serde_json::json;

use super::report::Section;
use crate::install::edit;
use crate::install::hooks::Hooks;

pub fn examine(hooks: &Hooks) -> Section {
    let file = hooks.file;
    Section::new(file.name, file.title, Some(&hooks.settings_path)).with(|section| {
        let was_installed = hooks.receipt_path().exists();
        let settings = match hooks.settings() {
            Err(error) if was_installed => return Err(error),
            Ok(settings) if was_installed || !hooks.registered(&settings, file.after.event).is_empty() => settings,
            unused => {
                section.not_installed();
                unused.err().iter().for_each(|error| section.inform(format!("{error:#}")));
                return Ok(());
            }
        };
        let (command, install) = (hooks.command()?, format!("run `squelch install {}`", file.name));
        for hook in file.hooks() {
            let is_wrap = hook.event != file.after.event;
            match hooks.registered(&settings, hook.event).as_slice() {
                [] if is_wrap => section.inform("commands are not wrapped; installing with --wrap wraps them"),
                [] => section.fail(format!("the {} hook is gone; {install}", hook.event)),
                [only] if *only == command => section.pass(format!("the {} hook is registered", hook.event)),
                _ => section.warn(format!("the {} hook is not the one that Squelch writes; {install}", hook.event)),
            }
        }
        if let Some((key, off)) = file.hooks_switch
            && settings.get(key).is_some_and(|value| *value == off)
        {
            section.fail(format!("`{}` is {off}, so no hook runs", key.join(".")));
        }
        for hook in file.hooks() {
            let groups = edit::items(&settings.document, &["hooks", hook.event]).iter();
            let on_shell = groups.filter(|group| selects(group["matcher"].as_str().unwrap_or_default(), file.tool));
            let others = on_shell.flat_map(|group| edit::items(group, &["hooks"])).filter(|hook| !hooks.is_ours(hook));
            if others.count() > 0 && !hooks.registered(&settings, hook.event).is_empty() {
                let (event, tool) = (hook.event, file.tool);
                section.inform(format!("other {event} hooks run for {tool}; one that also replaces text may win"));
            }
        }
        let sample = |scratch: &str, command: &str, log: &str| {
            json!({
                "hook_event_name": file.after.event,
                "cwd": scratch,
                "tool_name": file.tool,
                "tool_input": {"command": command},
                "tool_response": (file.sample_response)(log),
            })
        };
        super::examine_binary(section, &hooks.binary(), &sample)
    })
}

fn selects(matcher: &str, tool: &str) -> bool {
    matcher == "*" || regex::Regex::new(matcher).is_ok_and(|matcher| matcher.is_match(tool))
}
