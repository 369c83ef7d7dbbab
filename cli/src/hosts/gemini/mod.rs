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
use output::CLOSING_TAG;

const HOOKS: HookFile = HookFile {
    name: "gemini",
    title: "Gemini CLI",
    tool: "run_shell_command",
    after: Hook {
        event: "AfterTool",
        note: "Gemini CLI labels a replaced result as blocked. The command did run, and the model gets its exit code.\n\
               Restart Gemini CLI to load the hook.",
    },
    before: None,
    settings_file: |context| Some(host_folder(context, "GEMINI_CLI_HOME", "")?.join(".gemini").join("settings.json")),
    settings_allow_comments: true,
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
        Hooks::find(context, &HOOKS)?.install(context, setup.wrap)
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.uninstall()
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        Ok(Hooks::find(context, &HOOKS).iter().map(checkup::hooks::examine).collect())
    }
}

fn answer(event: &Event) -> Option<Value> {
    let command = event.command_of(HOOKS.tool).filter(|_| event.text("hook_event_name") == HOOKS.after.event)?;
    event.compact(output::decode(event, command)?, output::encode)
}
