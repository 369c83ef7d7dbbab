//! Answers the `PreToolUse` hook that `--wrap` used to register, until the user installs again.
//!
//! Claude Code applies its permission rules to the rewritten command, so one that a rule may match is left alone.

use serde_json::{Value, json};

use super::output::SHOWN_OF_FAILURE;
use super::settings_files;
use crate::hosts::event::Event;
use crate::hosts::wrapping::{spellings, wrapped};

/// With one of these, Claude Code has rules that are in none of its settings files.
const FLAGS_WITH_RULES: [&str; 4] = ["--disallowedTools", "--disallowed-tools", "--settings", "--managed-settings"];

/// The reply has no `permissionDecision`: an "allow" there would skip the user's approval.
pub fn rewrite(event: &Event, command: &str) -> Option<Value> {
    let mut input = event.payload["tool_input"].clone();
    if input["run_in_background"] == true {
        return None;
    }
    input["command"] = wrapped(event, command, SHOWN_OF_FAILURE.chars)?.into();
    let reply = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}});
    Permissions::read(event)?.survive_wrapping(event, command).then_some(reply)
}

/// What stands between the brackets of each `Bash(…)` rule.
#[derive(Default)]
struct Permissions {
    /// Also the commands that run outside the sandbox, which the wrapper would take inside.
    deny_or_ask: Vec<String>,
    allow: Vec<String>,
}

impl Permissions {
    /// `None` if some rules cannot be read.
    fn read(event: &Event) -> Option<Self> {
        let launch =
            event.context().var("CLAUDE_PID").map_or(Some(String::new()), |pid| command_line(pid.parse().ok()?))?;
        if launch.split([' ', '=']).any(|word| FLAGS_WITH_RULES.contains(&word)) {
            return None;
        }
        let allowed_by_flag = launch.split("Bash(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.into()));
        let mut permissions = Self { allow: allowed_by_flag.collect(), ..Self::default() };
        for path in settings_files::all(event.context())? {
            let settings = settings_files::read(&path)?;
            let rules = &settings["permissions"];
            permissions.deny_or_ask.extend(patterns(&rules["deny"])?.chain(patterns(&rules["ask"])?));
            let unsandboxed = settings["sandbox"]["excludedCommands"].as_array().into_iter().flatten();
            permissions.deny_or_ask.extend(unsandboxed.filter_map(Value::as_str).map(String::from));
            permissions.allow.extend(patterns(&rules["allow"])?);
        }
        Some(permissions)
    }

    /// Whether the command gets the same verdict behind the wrapper.
    fn survive_wrapping(&self, event: &Event, command: &str) -> bool {
        let spellings: Vec<String> = spellings(event, command).iter().map(|words| words.join(" ")).collect();
        let matches = |pattern: &String| spellings.iter().any(|command| may_match(pattern, command));
        let all_is_allowed =
            event.payload["permission_mode"] == "bypassPermissions" || self.allow.iter().any(|pattern| pattern == "*");
        !self.deny_or_ask.iter().any(matches) && (all_is_allowed || !self.allow.iter().any(matches))
    }
}

fn patterns(rules: &Value) -> Option<impl Iterator<Item = String>> {
    let rules = if rules.is_null() { &[] } else { rules.as_array()?.as_slice() };
    Some(rules.iter().filter_map(|rule| match rule.as_str()?.trim() {
        "Bash" | "*" => Some("*".into()),
        rule => rule.strip_prefix("Bash(")?.strip_suffix(')').map(String::from),
    }))
}

/// Wider than Claude Code's own match, which is safe: a false match only leaves a command unwrapped.
/// The pattern may start at any word, and anything may follow it.
fn may_match(pattern: &str, command: &str) -> bool {
    let pattern = pattern.strip_suffix(":*").unwrap_or(pattern).replace(['\'', '"', '\\'], "");
    let words = |piece: &str| {
        piece.split([' ', '\t', ';', '&', '|', '(', ')']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let pieces: Vec<String> = pattern.split('*').map(words).collect();
    let starts = command.match_indices([' ', '/']).map(|(at, _)| at + 1).chain([0]);
    starts
        .map(|at| &command[at..])
        .filter(|rest| rest.starts_with(&pieces[0]))
        .any(|rest| pieces.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some())
}

/// The arguments of the Claude Code that runs this hook.
fn command_line(pid: u32) -> Option<String> {
    let bytes = if cfg!(target_os = "linux") {
        std::fs::read(format!("/proc/{pid}/cmdline")).ok()?
    } else {
        let ps = std::process::Command::new("/bin/ps").args(["-ww", "-o", "args=", "-p", &pid.to_string()]).output();
        ps.ok().filter(|ps| ps.status.success())?.stdout
    };
    Some(String::from_utf8_lossy(&bytes).replace('\0', " "))
}
