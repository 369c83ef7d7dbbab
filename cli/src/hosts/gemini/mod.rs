//! Gemini CLI shows a hook all of an output, and lets it have another tool's result sent in its place.

mod background;
mod folders;
mod output;
mod preconditions;
mod reply;
mod transcript;
mod untrusted;

use serde_json::{Value, json};
use squelch_engine::Level;

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{Host, Setup};
use crate::config::context::Context;
use crate::conversation::Topic;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::hooks::{Hook, HookFile, Hooks};
use crate::install::json::Dialect;
use crate::install::{Installation, Plan};
use folders::Folders;
use untrusted::CLOSING_TAG;

const SHELL: &str = "run_shell_command";
const SUBAGENT: &str = "invoke_agent";
const POLICY: &str = "policies/squelch.toml";
/// `--allowed-tools` denies all that it does not list at 290, and tools that the user wants to confirm come at 350.
const POLICY_PRIORITY: u32 = 295;

const HOOKS: HookFile = HookFile {
    name: "gemini",
    title: "Gemini CLI",
    tool: SHELL,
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

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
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
        Ok(vec![checkup::hooks::examine(&hooks, |section| {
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
        None => section.warn(format!("no hook runs in {project} until you trust that folder in Gemini CLI")),
    }
    if let Err(obstacle) = preconditions::check(folders, &folders.user.join("tmp/result.txt")) {
        section.warn(format!("{obstacle}, so only failed commands are compacted, and they arrive as tool errors"));
    }
}
