//! Codex cuts an output before a hook sees it, and a replacement erases the exit code.
//! Its transcript has more of the one and all of the other.

mod live_record;
mod output;
mod permissions;

use serde_json::{Value, json};

use super::event::Event;
use super::hook;
use super::host::{Host, Setup};
use super::wrapping;
use crate::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use permissions::home;

/// For a model that Codex does not know; others may get more.
const SHOWN: u64 = 10_000;

const HOOKS: HookFile = HookFile {
    name: "codex",
    title: "Codex",
    tool: "Bash",
    hooks: &[Hook::on("PostToolUse", Some("Bash")), Hook { wraps: true, ..Hook::on("PreToolUse", Some("Bash")) }],
    wrap_note: Some(
        "--wrap changes what Codex's rules see: it checks the wrapped command, not the original.\n\
         Squelch grants nothing, and leaves a command unwrapped if one of your prefix rules matches it.",
    ),
    allow_list: None,
    settings_file: |context| Some(home(context)?.join("hooks.json")),
    dialect: Dialect::STRICT,
    hook_timeout: 30,
    hooks_switch: None,
    sample_response: |output| output.into(),
};

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        HOOKS.name
    }

    fn hook(&self, context: &Context) -> anyhow::Result<()> {
        hook::run(context, HOOKS.name, answer)
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.install(context, setup.wrap, |plan, _| {
            plan.note("Codex runs no hook until you trust it: review the hook with /hooks.");
            Ok(())
        })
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
        "PostToolUse" => event.compact(output::decode(event, command)?, output::encode),
        "PreToolUse" => wrap_command(event, command),
        _ => None,
    }
}

/// Codex ignores `updatedInput` without "allow". That grants nothing there: its sandbox and rules still apply.
fn wrap_command(event: &Event, command: &str) -> Option<Value> {
    let mut input = event.payload["tool_input"].clone();
    input["command"] = wrapping::wrapped(event, command, SHOWN)?.into();
    if permissions::may_match(event, command)? || live_record::asks_for_terminal(event) {
        return None;
    }
    let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input});
    Some(json!({"hookSpecificOutput": output}))
}
