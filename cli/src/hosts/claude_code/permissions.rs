//! Claude Code's permission rules, which it applies to a rewritten command instead of the original.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::context::Context;
use crate::hosts::event::Event;
use crate::hosts::host_files::{files_in, host_folder, project_folders, text_or_empty};
use crate::hosts::wrapping::spellings;

const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// With one of these, Claude Code has rules that are in none of its settings files.
const FLAGS_WITH_RULES: [&str; 4] = ["--disallowedTools", "--disallowed-tools", "--settings", "--managed-settings"];

/// What stands between the brackets of each `Bash(…)` rule.
#[derive(Default)]
pub struct Permissions {
    /// Also the commands that run outside the sandbox, which the wrapper would take inside.
    deny_or_ask: Vec<String>,
    allow: Vec<String>,
}

impl Permissions {
    /// `None` if some rules cannot be read.
    pub fn read(event: &Event) -> Option<Self> {
        let launch =
            event.context().var("CLAUDE_PID").map_or(Some(String::new()), |pid| command_line(pid.parse().ok()?))?;
        if launch.split([' ', '=']).any(|word| FLAGS_WITH_RULES.contains(&word)) {
            return None;
        }
        let allowed_by_flag = launch.split("Bash(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.into()));
        let mut permissions = Self { allow: allowed_by_flag.collect(), ..Self::default() };
        for path in settings_files(event)? {
            let text = text_or_empty(&path)?;
            let settings = if text.trim().is_empty() { Value::Null } else { serde_json::from_str(&text).ok()? };
            let rules = &settings["permissions"];
            permissions.deny_or_ask.extend(patterns(&rules["deny"])?.chain(patterns(&rules["ask"])?));
            let unsandboxed = settings["sandbox"]["excludedCommands"].as_array().into_iter().flatten();
            permissions.deny_or_ask.extend(unsandboxed.filter_map(Value::as_str).map(String::from));
            permissions.allow.extend(patterns(&rules["allow"])?);
        }
        Some(permissions)
    }

    /// Whether the command gets the same verdict behind the wrapper.
    pub fn survive_wrapping(&self, event: &Event, command: &str) -> bool {
        let spellings: Vec<String> = spellings(event, command).iter().map(|words| words.join(" ")).collect();
        let matches = |pattern: &String| spellings.iter().any(|command| may_match(pattern, command));
        let all_is_allowed =
            event.payload["permission_mode"] == "bypassPermissions" || self.allow.iter().any(|pattern| pattern == "*");
        !self.deny_or_ask.iter().any(matches) && (all_is_allowed || !self.allow.iter().any(matches))
    }
}

pub fn config_dir(context: &Context) -> Option<PathBuf> {
    host_folder(context, "CLAUDE_CONFIG_DIR", ".claude")
}

fn settings_files(event: &Event) -> Option<Vec<PathBuf>> {
    let (user, managed) = (config_dir(event.context())?, Path::new(MANAGED_FOLDER));
    let mut files = files_in(&managed.join("managed-settings.d"), "json")?;
    files.extend([managed.join("managed-settings.json"), user.join("remote-settings.json")]);
    let projects = project_folders(event.context())
        .into_iter()
        .chain(event.context().var("CLAUDE_PROJECT_DIR").map(PathBuf::from));
    for folder in projects.map(|project| project.join(".claude")).chain([user]) {
        files.extend([folder.join("settings.json"), folder.join("settings.local.json")]);
    }
    Some(files)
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
