//! Codex's folder, and the facts about Codex that its hooks, its shell and its installer share.

use std::path::PathBuf;

use crate::config::context::Context;
use crate::hosts::host_files::host_folder;

pub const NAME: &str = "codex";
/// What a model of Codex's catalogue is sent of one output: 10,000 tokens, counted as four bytes each.
pub const SHOWN_CHARS: u64 = 10_000 * TOKEN_BYTES;
pub const TOKEN_BYTES: u64 = 4;
/// What any other model is sent.
#[cfg(unix)]
pub const SHOWN_TO_OTHERS: u64 = 10_000;
pub const STARTUP_FILE: &str = "squelch.sh";
/// Holds what `BASH_ENV` was at the install, in `config.toml` or else in the environment.
pub const OWN_BASH_ENV: &str = "SQUELCH_BASH_ENV";

pub fn folder(context: &Context) -> Option<PathBuf> {
    host_folder(context, "CODEX_HOME", ".codex")
}

pub fn has_startup_file(context: &Context) -> bool {
    folder(context).is_some_and(|folder| folder.join(STARTUP_FILE).exists())
}

pub fn names_startup_file(bash_env: &str) -> bool {
    bash_env.rsplit('/').next() == Some(STARTUP_FILE)
}
