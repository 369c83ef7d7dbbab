//! Finds what could make Gemini CLI refuse the `read_file` call that delivers a result. The output would then be lost,
//! so every doubt counts as an obstacle.

use std::fmt;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::folders::Folders;
use crate::install::edit::items;
use crate::system::text;

pub const READ_FILE: &str = "read_file";
/// Settings also know the tool by the name of its class.
const NAMES: [&str; 3] = [READ_FILE, "ReadFileTool", "ReadFile"];

/// Each names the file that is to blame.
#[derive(Debug)]
pub enum Obstacle {
    Unreadable(PathBuf),
    ToolList(PathBuf),
    Policy(PathBuf),
    Hook(PathBuf),
    Subagent(PathBuf),
    Ignored(PathBuf),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, effect) = match self {
            Self::Unreadable(path) => (path, "cannot be parsed, and may restrict"),
            Self::ToolList(path) => (path, "restricts"),
            Self::Policy(path) => (path, "has a rule that may refuse"),
            Self::Hook(path) => (path, "has a hook that may block"),
            Self::Subagent(path) => (path, "gives a subagent the shell without"),
            Self::Ignored(path) => (path, "may hide Gemini CLI's temporary folder from"),
        };
        write!(out, "{} {effect} `{READ_FILE}`", path.display())
    }
}

/// Whether `read_file` will be let read `target`, as far as files can tell.
pub fn check(folders: &Folders, target: &Path) -> Result<(), Obstacle> {
    let extensions = children(&folders.user.join("extensions"));
    let in_each = |name: &str| extensions.iter().map(|extension| extension.join(name)).collect::<Vec<_>>();
    let mut policies =
        [vec![folders.system.join("policies"), folders.user.join("policies")], in_each("policies")].concat();

    for path in [folders.settings_files(), in_each("gemini-extension.json"), in_each("hooks/hooks.json")].concat() {
        let settings = super::folders::read_settings(&path).ok_or_else(|| Obstacle::Unreadable(path.clone()))?;
        check_settings(&settings, &path)?;
        let named = [items(&settings, &["policyPaths"]), items(&settings, &["adminPolicyPaths"])].concat();
        policies.extend(named.iter().filter_map(Value::as_str).map(|path| folders.resolve(path)));
    }
    policies.iter().try_for_each(|place| check_policies(place, target))?;

    let agents =
        [vec![folders.user.join("agents"), folders.project.join(".gemini/agents")], in_each("agents")].concat();
    for path in agents.iter().flat_map(|folder| children(folder)) {
        let text = text::read(&path).unwrap_or_default();
        if has_only_shell(text.split("\n---").next().unwrap_or_default()) {
            return Err(Obstacle::Subagent(path));
        }
    }
    // Ignore files apply only within the project, which holds the temporary folder when it is the home.
    let ignore_files = [".git", ".gitignore", ".geminiignore"].map(|name| folders.project.join(name));
    let hiding = ignore_files.into_iter().find(|path| target.starts_with(&folders.project) && path.exists());
    hiding.map_or(Ok(()), |path| Err(Obstacle::Ignored(path)))
}

fn check_settings(settings: &Value, path: &Path) -> Result<(), Obstacle> {
    let lists = |keys: &[&str]| {
        items(settings, keys).iter().filter_map(Value::as_str).any(|name| name == "*" || NAMES.contains(&name))
    };
    let is_left_out =
        settings["tools"]["core"].is_array() && !items(settings, &["tools", "core"]).contains(&READ_FILE.into());
    if is_left_out
        || lists(&["tools", "exclude"])
        || lists(&["tools", "confirmationRequired"])
        || lists(&["excludeTools"])
    {
        return Err(Obstacle::ToolList(path.into()));
    }
    let selects = |group: &Value| match group["matcher"].as_str().unwrap_or_default().trim() {
        "*" => true,
        matcher => Regex::new(matcher).ok().is_none_or(|matcher| matcher.is_match(READ_FILE)),
    };
    if items(settings, &["hooks", "BeforeTool"]).iter().any(selects) {
        return Err(Obstacle::Hook(path.into()));
    }
    let mut overrides = settings["agents"]["overrides"].as_object().into_iter().flatten();
    if overrides.any(|(_, agent)| has_only_shell(&agent["tools"].to_string())) {
        return Err(Obstacle::Subagent(path.into()));
    }
    Ok(())
}

/// An event does not say which agent it is from, so any agent with such a list of tools may be the one.
fn has_only_shell(tools: &str) -> bool {
    tools.contains(super::SHELL) && !tools.contains(READ_FILE)
}

#[derive(Deserialize)]
struct Policy {
    #[serde(default)]
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    #[serde(default)]
    tool_name: Value,
    mcp_name: Option<String>,
    args_pattern: Option<String>,
    decision: String,
    #[serde(default)]
    priority: u32,
    /// Further conditions, such as modes, and messages.
    #[serde(flatten)]
    others: serde_json::Map<String, Value>,
}

impl Rule {
    fn may_match(&self, target: &Path) -> bool {
        let names = self.tool_name.as_array().map_or(std::slice::from_ref(&self.tool_name), Vec::as_slice);
        let arguments = format!("{{\0\"file_path\":{}\0}}", json!(target.to_string_lossy()));
        let fits = |pattern: &String| Regex::new(pattern).ok().is_none_or(|pattern| pattern.is_match(&arguments));
        self.mcp_name.is_none()
            && names.iter().any(|name| name == "*" || name == READ_FILE)
            && self.args_pattern.as_ref().is_none_or(fits)
    }
}

/// `place` is a policy file or a folder of them, all of one tier.
fn check_policies(place: &Path, target: &Path) -> Result<(), Obstacle> {
    let mut files = children(place);
    files.push(place.into());
    let mut rules = Vec::new();
    for path in files.iter().filter(|path| path.is_file() && path.extension().is_some_and(|found| found == "toml")) {
        let policy = text::read(path).ok().and_then(|text| toml::from_str::<Policy>(&text).ok());
        let policy = policy.ok_or_else(|| Obstacle::Unreadable(path.clone()))?;
        rules.extend(policy.rule.into_iter().filter(|rule| rule.may_match(target)).map(|rule| (rule, path)));
    }
    let (allowing, refusing): (Vec<_>, Vec<_>) = rules.into_iter().partition(|(rule, _)| rule.decision == "allow");
    let unconditional = allowing.iter().filter(|(rule, _)| rule.others.is_empty() && rule.args_pattern.is_none());
    let allowed_at = unconditional.map(|(rule, _)| rule.priority).max();
    let winning = refusing.into_iter().find(|(rule, _)| Some(rule.priority) >= allowed_at);
    winning.map_or(Ok(()), |(_, path)| Err(Obstacle::Policy(path.clone())))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
