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
#[cfg(unix)]
mod trial;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use crate::install::rivals::Place;
use crate::transcript::Live;
use startup::Startup;

const HOOKS: HookFile = HookFile {
    name: home::NAME,
    title: "Codex",
    tool: "Bash",
    shell: "sh",
    hooks: &[Hook::on("PostToolUse", Some("Bash")), Hook::on("PostCompact", None)],
    allow_list: None,
    settings_file: |context| Some(home::folder(context)?.join("hooks.json")),
    dialect: Dialect::STRICT,
    hook_timeout: 30,
    hooks_switch: None,
    sample_response: |output| output.into(),
};

const ON_WINDOWS: &str = "Squelch cannot work in Codex on Windows: no hook may replace what Codex's models get, and its \
                          PowerShell reads no start-up file. It works in WSL";

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        HOOKS.name
    }

    fn about(&self) -> About {
        About { title: HOOKS.title, program: "codex", oldest: "0.146.1" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        home::folder(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        let files = config::folders(context).flat_map(|folder| [folder.join("hooks.json"), folder.join(config::FILE)]);
        files.flat_map(|path| [Place::Hooks(path.clone()), Place::Plugins(path, &["plugins"])]).collect()
    }

    /// A read-only sandbox can store nothing, so only what Codex would cut is cut there.
    fn passes_whole_up_to(&self, transcript: &Path) -> usize {
        let turns =
            Live::from_start(transcript).into_iter().flat_map(|it| it.records(|line| line.contains("sandbox_policy")));
        let is_read_only = turns.into_iter().any(|turn| turn["payload"]["sandbox_policy"]["type"] == "read-only");
        if is_read_only { home::SHOWN_CHARS as usize } else { 0 }
    }

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
        hook::run(context, HOOKS.name, events, answer);
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        anyhow::ensure!(cfg!(unix), ON_WINDOWS);
        let hooks = Hooks::find(context, &HOOKS)?;
        hooks.install(context, |plan, receipt| {
            Startup::of(context, &hooks.installation).install(setup.force, plan, receipt)?;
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
            checkup::hooks::examine(context, hooks, |section| {
                anyhow::ensure!(cfg!(unix), "{ON_WINDOWS}; run `squelch uninstall codex`");
                Startup::of(context, &hooks.installation).examine(section)?;
                #[cfg(unix)]
                trial::examine_shell(context, section);
                examine::hooks(context, hooks, section)
            })
        };
        Ok(Hooks::find(context, &HOOKS).iter().map(examine).collect())
    }

    #[cfg(unix)]
    fn data_places(&self, context: &Context) -> Vec<Context> {
        super::sandbox::existing_places(context)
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
