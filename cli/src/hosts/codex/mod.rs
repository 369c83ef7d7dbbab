//! Codex. Its default models call the shell from a script, and no hook can replace what such a call returns.
//!
//! So a start-up file hands each approved command to [`shell`], which compacts inside Codex's sandbox. The hooks hear of
//! compactions, and serve models with direct tools where that file could not.

mod answered;
#[cfg(unix)]
mod audience;
mod config;
mod examine;
mod home;
mod live_record;
mod output;
mod script;
#[cfg(unix)]
pub mod shell;
mod startup;
mod transcript;

use serde_json::Value;

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{Host, Setup};
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use startup::Startup;

const HOOKS: HookFile = HookFile {
    name: home::NAME,
    title: "Codex",
    tool: "Bash",
    hooks: &[Hook::on("PostToolUse", Some("Bash")), Hook::on("PostCompact", None)],
    allow_list: None,
    settings_file: |context| Some(home::folder(context)?.join("hooks.json")),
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

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
        hook::run(context, HOOKS.name, events, answer);
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        let hooks = Hooks::find(context, &HOOKS)?;
        hooks.install(context, |plan, receipt| {
            if cfg!(unix) {
                Startup::of(context, &hooks.installation).install(setup.force, plan, receipt)?;
            }
            plan.note("Codex runs the two hooks only once you trust them: review them with /hooks.");
            Ok(())
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        let hooks = Hooks::find(context, &HOOKS)?;
        hooks.uninstall(|plan, receipt| Startup::of(context, &hooks.installation).uninstall(plan, receipt))
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let examine = |hooks: &Hooks| {
            checkup::hooks::examine(hooks, |section| {
                if cfg!(unix) {
                    Startup::of(context, &hooks.installation).examine(section)?;
                }
                examine::hooks(context, hooks, section)
            })
        };
        Ok(Hooks::find(context, &HOOKS).iter().map(examine).collect())
    }

    #[cfg(unix)]
    fn data_places(&self, context: &Context) -> Vec<Context> {
        super::sandbox::existing_place(context).into_iter().collect()
    }
}

fn answer(event: &Event) -> Option<Value> {
    match event.text("hook_event_name") {
        "PostToolUse" if !is_from_script(event.text("tool_use_id")) => {
            output::replace(event, event.command_of(HOOKS.tool)?)
        }
        "PostCompact" => forget(event),
        _ => None,
    }
}

/// Codex ignores a replacement for such a call, and records nothing that says whether it asked for a terminal.
fn is_from_script(call_id: &str) -> bool {
    call_id.starts_with("exec-")
}

fn forget(event: &Event) -> Option<Value> {
    let conversation = event.conversation()?;
    event.settings.conversations.forget(&conversation);
    for place in Codex.data_places(event.context()) {
        crate::conversation::Conversations::of(&place).forget(&conversation);
    }
    None
}
