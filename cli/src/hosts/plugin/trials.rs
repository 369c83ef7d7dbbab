//! Sends the events that the plugin would, for `doctor`.

use std::path::Path;

use anyhow::Context as _;
use serde_json::json;

use super::script::registered_binary;
use crate::install::Installation;
use crate::install::checkup::trial::{self, CHAIN, Trial};

pub fn try_plugin(trial: &Trial, installation: &Installation, tool: &str) -> anyhow::Result<String> {
    let (cwd, command, text) = (trial.folder(), trial::COMMAND, trial::log());
    let event = json!({"event": "result", "cwd": cwd, "tool": tool, "command": command, "text": text, "exit_code": 0});
    trial::judge_reply(&trial.serve(&registered_binary(installation)?, installation.name)?.ask(&event)?)
}

pub fn try_shell(trial: &Trial, installation: &Installation, tool: &str, shell: &Path) -> anyhow::Result<String> {
    let (mut server, cwd) = (trial.serve(&registered_binary(installation)?, installation.name)?, trial.folder());
    let armed = server.ask(&json!({"event": "arm", "cwd": cwd, "command": CHAIN, "shell": shell}))?;
    let variables = armed["variables"].as_object().context("it would not record a sample test run")?;
    let mut command = trial.command(shell);
    command.args(["-c", CHAIN]).envs(variables.iter().filter_map(|(name, value)| Some((name, value.as_str()?))));
    let text = trial.piped(command)?;
    let event = json!({
        "event": "result", "cwd": cwd, "tool": tool, "command": CHAIN, "text": text, "exit_code": 0, "is_armed": true,
    });
    trial::judge_chain(shell, server.ask(&event)?["text"].as_str().unwrap_or_default())
}
