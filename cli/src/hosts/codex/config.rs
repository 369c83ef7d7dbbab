//! Codex's `config.toml` files.

use std::path::PathBuf;

use crate::config::context::Context;
use crate::hosts::host_files::project_folders;
use crate::install::settings::{SettingsFile, Syntax};

pub const FILE: &str = "config.toml";
pub const POLICY: &str = "shell_environment_policy";

/// The key of a variable that Codex sets for every command.
pub fn variable(name: &str) -> [&str; 3] {
    [POLICY, "set", name]
}

/// The project's, innermost first, and then the user's.
pub fn folders(context: &Context) -> impl Iterator<Item = PathBuf> {
    project_folders(context).into_iter().map(|project| project.join(".codex")).chain(super::home::folder(context))
}

/// The files that apply in the working folder and can be read, the one that prevails first.
pub fn layers(context: &Context) -> Vec<(PathBuf, SettingsFile)> {
    let paths = folders(context).map(|folder| folder.join(FILE));
    paths.filter_map(|path| SettingsFile::open(&path, Syntax::Toml).ok().map(|file| (path, file))).collect()
}
