//! Gemini CLI shows a hook all of an output, and lets it have another tool's result sent in its place.

mod background;
mod folders;
mod output;
mod preconditions;
mod reply;
mod transcript;
mod untrusted;

use std::path::PathBuf;

use serde_json::{Value, json};
use squelch_engine::Level;

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use crate::config::context::Context;
use crate::conversation::Topic;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use crate::install::rivals::Place;
use crate::install::{Installation, Plan};
use folders::Folders;
use untrusted::CLOSING_TAG;

const SHELL: &str = "run_shell_command";
const SUBAGENT: &str = "invoke_agent";
/// Its sandbox on macOS.
const SEATBELT: &str = "sandbox-exec";
const POLICY: &str = "policies/squelch.toml";
/// `--allowed-tools` denies all that it does not list at 290, and tools that the user wants to confirm come at 350.
const POLICY_PRIORITY: u32 = 295;

const HOOKS: HookFile = HookFile {
    name: "gemini",
    title: "Gemini CLI",
    tool: SHELL,
    shell: "bash",
    hooks: &[
        Hook::on(
            "AfterTool",
            Some("^(run_shell_command|read_background_output|invoke_agent|grep_search|glob|google_web_search|mcp_.+)$"),
        ),
        Hook::on("BeforeTool", Some(SUBAGENT)),
        Hook::on("SessionStart", None),
        // The automatic one fires before every request, whether or not anything is compressed.
        Hook::on("PreCompress", Some("manual")),
    ],
    allow_list: None,
    settings_file: |context| Some(folders::user_folder(context)?.join("settings.json")),
    dialect: Dialect::COMMENTS,
    hook_timeout: 30_000,
    hooks_switch: None,
    sample_response: |output| json!({"llmContent": format!("<untrusted_context>\nOutput: {output}\n{CLOSING_TAG}")}),
};

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        HOOKS.name
    }

    fn about(&self) -> About {
        About { title: HOOKS.title, program: "gemini", oldest: "0.72.0" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        folders::user_folder(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        let places = |folders: Folders| {
            let files = folders.settings_files().into_iter().map(Place::Hooks);
            files.chain([Place::Folder(folders.user.join("extensions"))]).collect()
        };
        Folders::find(context).map_or(Vec::new(), places)
    }

    #[cfg(unix)]
    fn data_places(&self, context: &Context) -> Vec<Context> {
        super::sandbox::existing_places(context)
    }

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
        #[cfg(unix)]
        if context.var("SANDBOX").is_some_and(|kind| kind == SEATBELT)
            && let Some(place) = super::sandbox::writable_place(context)
        {
            return hook::run(&place, HOOKS.name, events, answer);
        }
        hook::run(context, HOOKS.name, events, answer);
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        let hooks = Hooks::find(context, &HOOKS)?;
        let installation = &hooks.installation;
        hooks.install(context, |plan, receipt| {
            installation.note_allowed_hints(plan, POLICY);
            files::install(installation.folder(), &policy(installation), setup.force, receipt, plan)
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        let hooks = Hooks::find(context, &HOOKS)?;
        let installation = &hooks.installation;
        hooks.uninstall(|plan, receipt| files::uninstall(installation.folder(), &policy(installation), receipt, plan))
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let (Ok(hooks), Some(folders)) = (Hooks::find(context, &HOOKS), Folders::find(context)) else {
            return Ok(Vec::new());
        };
        Ok(vec![checkup::hooks::examine(context, &hooks, |section| {
            examine_sandbox(section, context, &folders);
            examine_settings(section, &hooks.installation, &folders);
            hooks.installation.examine_files(section, &folders.user, &policy(&hooks.installation))
        })])
    }
}

fn answer(event: &Event) -> Option<Value> {
    match (event.text("hook_event_name"), event.text("tool_name")) {
        // A subagent's events pass for its parent's, so neither may be told of the other's test runs.
        ("SessionStart" | "PreCompress", _) | (_, SUBAGENT) => {
            event.settings.conversations.forget(&event.conversation()?);
            None
        }
        ("AfterTool", _) => {
            // No event tells of a compression or of old results being masked, so nothing may be folded against them.
            if let Some(id) = event.conversation().filter(|_| event.settings.level == Level::Lean) {
                event.settings.conversations.update(&id, Topic::Seen, |_| Vec::new());
            }
            reply::replace(event, output::decode(event)?)
        }
        _ => None,
    }
}

fn policy(installation: &Installation) -> Files {
    let prefixes = toml::Value::from(installation.hint_commands().to_vec());
    let text = format!(
        "# Written by `squelch install`. These commands only read Squelch's own records.\n\
         [[rule]]\ntoolName = \"{SHELL}\"\ncommandPrefix = {prefixes}\ndecision = \"allow\"\npriority = {POLICY_PRIORITY}\n"
    );
    Files::from([(POLICY.into(), text)])
}

/// The sandbox around all of Gemini CLI, which holds its hooks too.
fn examine_sandbox(section: &mut Section, context: &Context, folders: &Folders) {
    let in_settings = || {
        let (value, _) = folders.setting("/tools/sandbox").filter(|(value, _)| value["enabled"] != false)?;
        let kind = if value.is_object() { value.get("command").cloned().unwrap_or(true.into()) } else { value };
        Some(kind.as_str().map_or(kind.to_string(), String::from))
    };
    let kind = context.var("GEMINI_SANDBOX").or_else(in_settings).unwrap_or_default().to_lowercase();
    let is_seatbelt = kind == SEATBELT || (cfg!(target_os = "macos") && ["true", "1"].contains(&kind.as_str()));
    if is_seatbelt && context.var("SEATBELT_PROFILE").is_some_and(|profile| profile.starts_with("strict")) {
        section.fail("a strict SEATBELT_PROFILE cannot read Squelch's binary; choose a restrictive one");
    } else if !is_seatbelt && !["", "false", "0", "null"].contains(&kind.as_str()) {
        section
            .fail("Gemini CLI runs in a container, which does not have Squelch; use `security.toolSandboxing` instead");
    }
}

fn examine_settings(section: &mut Section, installation: &Installation, folders: &Folders) {
    if let Some((Value::Bool(false), path)) = folders.setting("/hooksConfig/enabled") {
        section.fail(format!("`hooksConfig.enabled` is false in {}, so no hook runs", path.display()));
    }
    if let Some((Value::Array(disabled), path)) = folders.setting("/hooksConfig/disabled")
        && disabled.contains(&installation.hook_command().into())
    {
        section.fail(format!("the hook is under `hooksConfig.disabled` in {}", path.display()));
    }
    let project = folders.project.display();
    match folders.is_project_trusted() {
        Some(true) => {}
        Some(false) => section.fail(format!("{project} is an untrusted folder, so no hook runs there")),
        None => section.doubt(format!("no hook runs in {project} until you trust that folder in Gemini CLI")),
    }
    if cfg!(windows) {
        section.warn("on Windows only failed commands are compacted, and they arrive as tool errors");
    } else if let Err(obstacle) = preconditions::check(folders, &folders.user.join("tmp/result.txt")) {
        section.warn(format!("{obstacle}, so only failed commands are compacted, and they arrive as tool errors"));
    }
}
