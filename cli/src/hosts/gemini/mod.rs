//! Gemini CLI shows a hook all of an output, inside its untrusted-content wrapper and above its status lines.

mod output;

use serde_json::{Value, json};

use super::event::Event;
use super::hook;
use super::host::{Host, Setup};
use super::host_files::host_folder;
use crate::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use output::CLOSING_TAG;

const HOOKS: HookFile = HookFile {
    name: "gemini",
    title: "Gemini CLI",
    tool: "run_shell_command",
    hooks: &[Hook::on("AfterTool", Some("run_shell_command"))],
    wrap_note: None,
    allow_list: None,
    settings_file: |context| Some(host_folder(context, "GEMINI_CLI_HOME", "")?.join(".gemini").join("settings.json")),
    dialect: Dialect::COMMENTS,
    hook_timeout: 30_000,
    hooks_switch: Some((&["hooksConfig", "enabled"], false)),
    sample_response: |output| json!({"llmContent": format!("<untrusted_context>\nOutput: {output}\n{CLOSING_TAG}")}),
};

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        HOOKS.name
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
    let command = event.command_of(HOOKS.tool).filter(|_| event.text("hook_event_name") == HOOKS.hooks[0].event)?;
    event.compact(output::decode(event, command)?, output::encode)
}
