//! Claude Code lets a hook replace the output of a command that succeeded, but not of one that failed.

mod output;
mod permissions;
mod transcript;

use serde_json::{Value, json};

use super::event::Event;
use super::hook;
use super::host::{Host, Setup};
use super::wrapping;
use crate::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{AllowList, Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use permissions::{Permissions, config_dir};

const SHOWN_OF_FAILURE: u64 = 10_000;

const HOOKS: HookFile = HookFile {
    name: "claude-code",
    title: "Claude Code",
    tool: "Bash",
    hooks: &[Hook::on("PostToolUse", Some("Bash")), Hook { wraps: true, ..Hook::on("PreToolUse", Some("Bash")) }],
    wrap_note: Some(
        "--wrap changes what permission rules see: Claude Code checks the wrapped command, not the original.\n\
         It asks before each wrapped command, unless all of Bash is allowed. Squelch grants nothing, and\n\
         leaves a command unwrapped if one of your deny, ask or allow rules matches it.",
    ),
    allow_list: Some(AllowList { key: &["permissions", "allow"], entry: |command| format!("Bash({command}:*)") }),
    settings_file: |context| Some(config_dir(context)?.join("settings.json")),
    dialect: Dialect { byte_order_mark: true, ..Dialect::STRICT },
    hook_timeout: 30,
    hooks_switch: Some((&["disableAllHooks"], true)),
    sample_response: |output| json!({"stdout": output, "stderr": ""}),
};

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        HOOKS.name
    }

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context) -> anyhow::Result<()> {
        hook::run(context, HOOKS.name, answer)
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.install(context, setup.wrap, |_, _| Ok(()))
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.uninstall(|_, _| Ok(()))
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        Ok(Hooks::find(context, &HOOKS).iter().map(|hooks| checkup::hooks::examine(hooks, |_| Ok(()))).collect())
    }
}

fn answer(event: &Event) -> Option<Value> {
    let command = event.command_of(HOOKS.tool)?;
    match event.text("hook_event_name") {
        "PostToolUse" => event.compact(output::decode(event, command)?, |_, result| output::encode(event, result)),
        "PreToolUse" => wrap_command(event, command),
        _ => None,
    }
}

/// The reply has no `permissionDecision`: an "allow" there would skip the user's approval.
fn wrap_command(event: &Event, command: &str) -> Option<Value> {
    let mut input = event.payload["tool_input"].clone();
    if input["run_in_background"] == true {
        return None;
    }
    input["command"] = wrapping::wrapped(event, command, SHOWN_OF_FAILURE)?.into();
    let reply = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}});
    Permissions::read(event)?.survive_wrapping(event, command).then_some(reply)
}
