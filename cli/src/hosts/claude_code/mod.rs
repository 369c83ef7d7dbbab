//! Claude Code lets a hook replace the output of a command that succeeded, but not of one that failed.
//!
//! So the command's own shell makes the result of a long or recorded command, when it exits. The hooks do the rest.

#[cfg(unix)]
mod caller;
#[cfg(unix)]
pub mod in_shell;
mod other_tools;
mod output;
#[cfg(unix)]
mod output_file;
#[cfg(unix)]
mod prelude;
#[cfg(unix)]
mod session_folder;
mod settings_files;
mod transcript;
#[cfg(unix)]
mod trial;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use super::host_files::bare_mode;
use super::wrapping;
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::{self, Section};
use crate::install::hooks::{AllowList, Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use crate::install::rivals::Place;
#[cfg(unix)]
use session_folder::SessionFolder;
use settings_files::config_dir;

const NAME: &str = "claude-code";
const CODE_MODE: &str = "CLAUDE_CODE_EXPERIMENTAL_CODE_MODE";
/// A `Read` is never changed, but it pushes earlier results out of the model's view.
const TOOLS: &str =
    if cfg!(windows) { "^(Bash|PowerShell|Read|Grep|Glob|mcp__.*)$" } else { "^(Bash|Read|Grep|Glob|mcp__.*)$" };
const ON_WINDOWS: &str = "on Windows only commands that succeed are compacted, since no hook may replace a failure";

const HOOKS: HookFile = HookFile {
    name: NAME,
    title: "Claude Code",
    tool: "Bash",
    shell: "sh",
    hooks: &[
        Hook::on("PostToolUse", Some(TOOLS)),
        Hook::on("PostToolUseFailure", Some("Bash")),
        Hook::on("SessionStart", None),
        Hook::on("PreCompact", None),
    ],
    allow_list: Some(AllowList {
        key: &["permissions", "allow"],
        tools: if cfg!(windows) { &["Bash", "PowerShell"] } else { &["Bash"] },
    }),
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

    fn about(&self) -> About {
        About { title: HOOKS.title, program: "claude", oldest: "2.1.358" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        config_dir(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        let files = settings_files::all(context).into_iter().flatten();
        files.flat_map(|path| [Place::Hooks(path.clone()), Place::Plugins(path, &["enabledPlugins"])]).collect()
    }

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
        hook::run(context, HOOKS.name, events, answer);
    }

    fn why_not_clearing(&self) -> Option<&'static str> {
        Some(
            "a plugin can change its history only by starting a compaction, \
             and if the plugin then failed, Claude Code would run its own paid summary",
        )
    }

    fn install(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.install(context, |plan, _| {
            plan.notes.extend(cfg!(windows).then(|| format!("Warning: {ON_WINDOWS}.")));
            Ok(())
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        Hooks::find(context, &HOOKS)?.uninstall(|_, _| Ok(()))
    }

    #[cfg(unix)]
    fn remove_recordings(&self, context: &Context) {
        crate::recording::folders_in(&session_folder::root(context)).for_each(|it| crate::recording::remove_all(&it));
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let Ok(hooks) = Hooks::find(context, &HOOKS) else { return Ok(Vec::new()) };
        let settings =
            settings_files::all(context).into_iter().flatten().filter_map(|path| settings_files::read(&path));
        let context = &settings.fold(context.clone(), |context, settings| context.with_variables(&settings["env"]));
        Ok(vec![checkup::hooks::examine(context, &hooks, |section| {
            examine_other_settings(context, section);
            #[cfg(unix)]
            section.try_out("the shell route", || trial::try_shell(context, &hooks));
            if cfg!(windows) {
                section.warn(ON_WINDOWS);
            }
            Ok(())
        })])
    }
}

/// In Code Mode a command's output goes to a script, which may count or save it.
fn is_in_code_mode(context: &Context) -> bool {
    bare_mode(context, &[CODE_MODE]).is_some()
}

fn answer(event: &Event) -> Option<Value> {
    if is_in_code_mode(event.context()) {
        return None;
    }
    match event.text("hook_event_name") {
        "PostToolUse" | "PostToolUseFailure" => after_tool(event),
        // A start that is not a new session's follows a compaction, a clear or a resume.
        "SessionStart" | "PreCompact" => {
            event.conversation().inspect(|id| event.settings.conversations.forget(id));
            #[cfg(unix)]
            (event.text("hook_event_name") == "SessionStart").then(|| prelude::write(event));
            None
        }
        _ => None,
    }
}

fn after_tool(event: &Event) -> Option<Value> {
    let Some(command) = event.command_of(HOOKS.tool).or_else(|| event.command_of("PowerShell")) else {
        return other_tools::page(event);
    };
    #[cfg(unix)]
    if let Some(folder) = SessionFolder::of(event) {
        if let Some(task) = event.payload["tool_response"]["backgroundTaskId"].as_str() {
            folder.leave_background(task).ok();
            let recording = folder.recording(task, command).map(crate::recording::Recording::finish);
            let so_far = output::decode_unfinished(event, command, recording)?;
            return event.compact(so_far, |_, result| {
                output::encode(event, result).filter(|_| output::is_shown_inline(result))
            });
        }
        folder.remove_recordings_of(command);
        in_shell::store_for_sandbox(event.context(), &folder);
        folder.open().ok();
        if folder.take_answered(command) {
            return None;
        }
    }
    if wrapping::is_wrapped(command) {
        return None;
    }
    event.compact(output::decode(event, command)?, |_, result| output::encode(event, result))
}

/// A project's settings, or an administrator's, can stop the user's hooks too.
fn examine_other_settings(context: &Context, section: &mut Section) {
    bare_mode(context, &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]).into_iter().for_each(|why| section.fail(why));
    if is_in_code_mode(context) {
        section.fail(format!("{CODE_MODE} is set, so scripts may use any output and Squelch leaves it whole"));
    }
    checkup::examine_switch(section, context, "`env` of Claude Code's settings");
    let own = (HOOKS.settings_file)(context);
    for path in settings_files::all(context).into_iter().flatten().filter(|path| Some(path) != own.as_ref()) {
        let settings = settings_files::read(&path).unwrap_or_default();
        let is_managed = path.starts_with(settings_files::MANAGED_FOLDER);
        for key in ["disableAllHooks"].into_iter().chain(is_managed.then_some("allowManagedHooksOnly")) {
            if settings[key] == true {
                section.fail(format!("`{key}` is true in {}, so Squelch's hooks do not run", path.display()));
            }
        }
    }
}
