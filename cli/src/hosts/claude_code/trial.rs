//! Starts a session and runs a failing command as Claude Code would, for `doctor`.

use serde_json::json;
use squelch_engine::command::join;

use crate::config::context::Context;
use crate::install::checkup::hooks::registered;
use crate::install::checkup::trial::{self, CHAIN, Trial};
use crate::install::hooks::Hooks;

pub fn try_shell(context: &Context, hooks: &Hooks) -> anyhow::Result<String> {
    let trial = &Trial::new(context, 2)?;
    let call = json!({"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": CHAIN}});
    let transcript =
        trial.write("session.jsonl", &json!({"type": "assistant", "message": {"content": [call]}}).to_string())?;
    let (mut hook, environment) = (registered(trial, hooks, "SessionStart")?, trial.write("environment.sh", "")?);
    hook.env("CLAUDE_ENV_FILE", &environment).env("CLAUDE_CODE_TMPDIR", trial.folder());
    let start = json!({"hook_event_name": "SessionStart", "session_id": "doctor", "transcript_path": transcript});
    trial.ask(hook, &start)?;

    let (prelude, line) = (std::fs::read_to_string(environment)?, join(&["eval".into(), CHAIN.into()]));
    let shell = trial::usual_shell([context.var("CLAUDE_CODE_SHELL"), context.var("SHELL")]);
    let mut command = trial.command(&shell);
    // Claude Code's own shell does not read it.
    command.env_remove("BASH_ENV").arg("-c").arg(format!("{prelude}: && {line} < /dev/null && pwd -P >| folder"));
    trial::judge_chain(&shell, &trial.printed_into("tasks/doctor.output", command, true)?)
}
