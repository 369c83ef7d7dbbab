//! The files from which Claude Code may take settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::context::Context;
use crate::hosts::host_files::{files_in, host_folder, project_folders, text_or_empty};

pub const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

pub fn config_dir(context: &Context) -> Option<PathBuf> {
    host_folder(context, "CLAUDE_CONFIG_DIR", ".claude")
}

/// They need not exist. `None` if they cannot be listed.
pub fn all(context: &Context) -> Option<Vec<PathBuf>> {
    let (user, managed) = (config_dir(context)?, Path::new(MANAGED_FOLDER));
    let mut files = files_in(&managed.join("managed-settings.d"), "json")?;
    files.extend([managed.join("managed-settings.json"), user.join("remote-settings.json")]);
    let mut projects = project_folders(context);
    projects.extend(context.var("CLAUDE_PROJECT_DIR").map(PathBuf::from));
    projects.extend(projects.iter().filter_map(|project| main_checkout(project)).collect::<Vec<_>>());
    for folder in projects.iter().map(|project| project.join(".claude")).chain([user]) {
        files.extend([folder.join("settings.json"), folder.join("settings.local.json")]);
    }
    files.sort();
    files.dedup();
    Some(files)
}

/// Null if there is no such file, and `None` if it cannot be read.
pub fn read(path: &Path) -> Option<Value> {
    let text = text_or_empty(path)?;
    if text.trim().is_empty() { Some(Value::Null) } else { serde_json::from_str(&text).ok() }
}

/// A git worktree shares the local settings of the checkout that it was made from.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    let own = worktree.join(link.strip_prefix("gitdir:")?.trim());
    let common = own.join(std::fs::read_to_string(own.join("commondir")).ok()?.trim());
    Some(common.canonicalize().ok()?.parent()?.into())
}
