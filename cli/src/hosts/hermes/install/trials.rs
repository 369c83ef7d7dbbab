//! Sends the events that the plugin would, for `doctor`.

use std::path::Path;

use anyhow::Context as _;
use serde_json::{Value, json};
use squelch_engine::command::join;

use crate::install::checkup::trial::{self, CHAIN, Trial};

pub fn try_hook(trial: &Trial, binary: &Path) -> anyhow::Result<String> {
    let result = json!({"output": trial::log(), "exit_code": 2}).to_string();
    let call = json!({"tool_name": "terminal", "args": {"command": trial::COMMAND}, "result": result});
    trial::judge_reply(&trial.serve(binary, "hermes")?.ask(&event(trial, "transform_tool_result", call))?)
}

pub fn try_shell(trial: &Trial, binary: &Path) -> anyhow::Result<String> {
    let mut server = trial.serve(binary, "hermes")?;
    let call = json!({"tool_name": "terminal", "args": {"command": CHAIN}});
    let reply = server.ask(&event(trial, "pre_tool_call", call))?;
    let mut bash = trial.command("bash");
    bash.env("BASH_ENV", reply["startup_file"].as_str().context("it would not record a sample test run")?);
    bash.arg("-c").arg(join(&["eval".into(), CHAIN.into()]));
    let ended = json!({"command": CHAIN, "output": trial.piped(bash)?, "returncode": 2});
    let reply = server.ask(&event(trial, "transform_terminal_output", ended))?;
    trial::judge_chain("bash".as_ref(), reply["result"].as_str().unwrap_or_default())
}

fn event(trial: &Trial, name: &str, arguments: Value) -> Value {
    let (folder, host) = (trial.folder(), json!({"backend": "local", "records": true}));
    json!({"id": 1, "event": name, "home": folder, "cwd": folder, "host": host, "arguments": arguments})
}
