//! Where Pi keeps its settings and its sessions.

use std::path::PathBuf;

use crate::config::context::Context;
use crate::hosts::host_files::{expanded, text_or_empty};
use crate::install::json::{self, Dialect};

pub fn folder(context: &Context) -> Option<PathBuf> {
    expanded(context, &context.var("PI_CODING_AGENT_DIR").unwrap_or("~/.pi/agent".into()))
}

/// The project's and the user's.
pub fn with_settings(context: &Context) -> impl Iterator<Item = PathBuf> {
    context.current_dir().map(|project| project.join(".pi")).into_iter().chain(folder(context))
}

/// The usual one, and those that a variable or a setting names.
pub fn with_sessions(context: &Context) -> Vec<PathBuf> {
    let setting = |folder: PathBuf| {
        let settings = json::read(&text_or_empty(&folder.join("settings.json"))?, Dialect::LENIENT).ok()?;
        settings["sessionDir"].as_str().map(String::from)
    };
    let named = with_settings(context).filter_map(setting).chain(context.var("PI_CODING_AGENT_SESSION_DIR"));
    let usual = folder(context).map(|folder| folder.join("sessions"));
    let mut folders: Vec<_> = named.filter_map(|name| expanded(context, &name)).chain(usual).collect();
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}
