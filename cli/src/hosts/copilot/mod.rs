//! Copilot CLI runs a command for each event, from a hooks file of our own, and lets it replace any result.

mod hints;
mod output;
mod sandbox_paths;
mod shells;
mod transcript;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::{Value, json};

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use super::host_files::{files_in, host_folder, project_folders, text_or_empty};
use crate::config::context::Context;
use crate::install::checkup::trial::{self, Trial};
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::json::{self, Dialect};
use crate::install::rivals::Place;
use crate::install::{Installation, Plan};

const NAME: &str = "copilot";
const FILE: &str = "hooks/squelch.json";
const TITLE: &str = "Copilot CLI";
/// The name of its tool, and the key of a hook's command.
const SHELL: &str = if cfg!(windows) { "powershell" } else { "bash" };
const READ_SHELL: &str = if cfg!(windows) { "read_powershell" } else { "read_bash" };
const TIMEOUT_SECONDS: u64 = 30;

/// Each event with the tools that it is for. An MCP tool is named `SERVER-TOOL`. What `view` shows is only counted,
/// so that nothing is folded against a result that it has pushed far back.
const HOOKS: [(&str, Option<&str>); 4] = [
    ("postToolUse", Some("bash|read_bash|powershell|read_powershell|view|grep|rg|glob|.+-.+")),
    ("permissionRequest", Some("bash|powershell")),
    ("sessionStart", None),
    ("preCompact", None),
];

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> About {
        About { title: TITLE, program: "copilot", oldest: "1.0.102" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        folder(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        let projects = project_folders(context).into_iter().map(|project| project.join(".github"));
        let files = projects.chain(folder(context)).filter_map(|folder| files_in(&folder.join("hooks"), "json"));
        files.flatten().chain(folder(context).map(|folder| folder.join("settings.json"))).map(Place::Hooks).collect()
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
        let context = &super::sandbox::writable_place(context).unwrap_or_else(|| context.clone());
        context.config_file().warning().into_iter().for_each(tell);
        hook::run(context, NAME, events, answer);
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = find(context)?;
        installation.install(context, |plan, receipt| {
            installation.note_allowed_hints(plan, "a hook");
            sandbox_paths::grant(context, &installation, &folder, plan, receipt)?;
            files::install(&folder, &files, setup.force, receipt, plan)
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = find(context)?;
        installation.uninstall(|plan, receipt| {
            sandbox_paths::withdraw(context, &installation, &folder, plan, receipt)?;
            files::uninstall(&folder, &files, receipt, plan)
        })
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let Ok((installation, folder, files)) = find(context) else { return Ok(Vec::new()) };
        Ok(vec![checkup::examine_own_files(&installation, &folder, &files, |section| {
            hooks_switch(context).into_iter().for_each(|obstacle| section.fail(obstacle));
            let trial = Trial::new(context, 0)?;
            checkup::examine_binary(section, &trial, &installation.binary())?;
            section.try_out("the registered hook", || try_hook(&trial, &installation));
            Ok(())
        })])
    }
}

/// Copilot CLI ignores `systemMessage`, but shows the person such a line before the reply.
fn tell(warning: String) {
    writeln!(std::io::stdout(), "{}", json!({"type": "progress", "message": format!("Squelch: {warning}")})).ok();
}

fn try_hook(trial: &Trial, installation: &Installation) -> anyhow::Result<String> {
    let file = json::read(&text_or_empty(&installation.path).unwrap_or_default(), Dialect::LENIENT)?;
    let line = file["hooks"][HOOKS[0].0][0][SHELL].as_str().with_context(|| format!("{FILE} does not have it"))?;
    let text = format!("{}<shellId: 0 completed with exit code 2>", trial::log());
    let (arguments, result) =
        (json!({"command": trial::COMMAND}), json!({"resultType": "success", "textResultForLlm": text}));
    let event = json!({"cwd": trial.folder(), "toolName": SHELL, "toolArgs": arguments, "toolResult": result});
    trial::judge_reply(&trial.ask(trial.registered(SHELL, line), &event)?)
}

/// Most events do not give their name.
fn answer(event: &Event) -> Option<Value> {
    if event.text("hookName") == "permissionRequest" {
        return hints::allow(event);
    }
    if event.payload["toolResult"].is_object() {
        let reply = output::decode(event).and_then(|decoded| event.compact(decoded, output::encode));
        event.untold_warnings().into_iter().for_each(tell);
        return reply;
    }
    if event.payload["source"].is_string() || event.payload["trigger"].is_string() {
        event.settings.conversations.forget(&event.conversation()?);
    }
    None
}

fn folder(context: &Context) -> Option<PathBuf> {
    host_folder(context, "COPILOT_HOME", ".copilot")
}

fn installation(context: &Context) -> anyhow::Result<Installation> {
    Installation::find(context, NAME, TITLE, folder(context).map(|folder| folder.join(FILE)))
}

fn find(context: &Context) -> anyhow::Result<(Installation, PathBuf, Files)> {
    let installation = installation(context)?;
    let entry = |(event, matcher): (&'static str, Option<&str>)| {
        let mut hook = json!({"type": "command", "bash": installation.hook_command(), "timeoutSec": TIMEOUT_SECONDS});
        if let Some(command) = installation.powershell_command() {
            hook["powershell"] = command.into();
        }
        if let Some(matcher) = matcher {
            hook["matcher"] = matcher.into();
        }
        (event, json!([hook]))
    };
    let text = format!("{:#}\n", json!({"version": 1, "hooks": HOOKS.into_iter().map(entry).collect::<Value>()}));
    Ok((installation, folder(context).unwrap_or_default(), Files::from([(FILE.into(), text)])))
}

/// Names the settings file that switches all hooks off here. The first file that has the key decides.
fn hooks_switch(context: &Context) -> Option<String> {
    let repository = project_folders(context).into_iter().find(|folder| folder.join(".git").exists());
    let project = repository.or_else(|| context.current_dir())?.join(".github/copilot");
    let user = folder(context)?;
    let files = [
        project.join("settings.local.json"),
        project.join("settings.json"),
        user.join("settings.json"),
        user.join("config.json"),
    ];
    let switch = |path: PathBuf| {
        Some((json::read(&text_or_empty(&path)?, Dialect::LENIENT).ok()?["disableAllHooks"].as_bool()?, path))
    };
    let (is_off, path) = files.into_iter().find_map(switch)?;
    is_off.then(|| format!("`disableAllHooks` is true in {}, so no hook runs", path.display()))
}
