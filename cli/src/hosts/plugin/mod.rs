//! What OpenCode and Pi share: a JavaScript plugin that passes each event to one lasting Squelch process.

mod output;
mod record;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::event::{Event, Surround};
use super::event_loop::Events;
use super::hook;
use super::host::{Host, Setup};
use crate::clearing;
use crate::config::context::Context;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::{Installation, Plan};
use crate::recording::Need;
use crate::transcript::Reader;
pub use output::{ShellResult, Shown};

const BRIDGE: &str = include_str!("bridge.js");
/// Both hosts call their shell tool this.
const SHELL: &str = "bash";

pub struct Plugin {
    pub name: &'static str,
    pub title: &'static str,
    /// The host's settings folder.
    pub folder: fn(&Context) -> Option<PathBuf>,
    /// The plugin's path below that.
    pub file: &'static str,
    /// The part that is the host's own, which follows the bridge.
    pub source: &'static str,
    /// Whether that part lets hints run unasked.
    pub allows_hints: bool,
    /// Whether it passes the history of each request to the bridge.
    pub clears: bool,
    pub transcripts: &'static Reader,
    pub split: output::Split,
    pub need: Need,
    /// Why the host would not load the plugin, if it would not.
    pub obstacle: fn(&Context) -> Option<String>,
}

impl Host for Plugin {
    fn name(&self) -> &'static str {
        self.name
    }

    fn transcripts(&self) -> &'static Reader {
        self.transcripts
    }

    fn hook(&self, context: &Context, events: Events) {
        hook::run(context, self.name, events, self.answerer());
    }

    fn has_plugin(&self) -> bool {
        true
    }

    fn why_not_clearing(&self) -> Option<&'static str> {
        (!self.clears).then_some("its plugins cannot change a result once it has been sent")
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = self.find(context)?;
        installation.install(context, |plan, receipt| {
            if self.allows_hints {
                installation.note_allowed_hints(plan, "the plugin");
            }
            files::install(&folder, &files, setup.force, receipt, plan)
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = self.find(context)?;
        installation.uninstall(|plan, receipt| files::uninstall(&folder, &files, receipt, plan))
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let Ok((installation, folder, files)) = self.find(context) else { return Ok(Vec::new()) };
        let sample = |scratch: &str, command: &str, log: &str| json!({"event": "result", "cwd": scratch, "tool": SHELL, "command": command, "text": log, "exit_code": 0});
        Ok(vec![checkup::examine_own_files(&installation, &folder, &files, (self.obstacle)(context), &sample)])
    }
}

impl Plugin {
    fn find(&self, context: &Context) -> anyhow::Result<(Installation, PathBuf, Files)> {
        let folder = (self.folder)(context);
        let path = folder.as_ref().map(|folder| folder.join(self.file));
        let installation = Installation::find(context, self.name, self.title, path)?;
        let binary = installation.binary();
        let from_home = installation.home.as_ref().and_then(|home| binary.strip_prefix(home).ok()).unwrap_or(&binary);
        let installed =
            json!({"host": self.name, "binary": files::as_text(from_home)?, "hints": installation.hint_commands()});
        let text =
            format!("// Written by `squelch install`.\nconst INSTALLED = {installed};\n\n{BRIDGE}\n{}", self.source);
        Ok((installation, folder.unwrap_or_default(), Files::from([(self.file.into(), text)])))
    }

    fn answerer(&self) -> impl hook::Answer {
        let (split, need) = (self.split, self.need);
        move |event: &Event| match event.text("event") {
            "arm" => record::arm(event, need),
            "disarm" => record::finish(event).and(None),
            "result" if event.text("tool") == SHELL => output::replace(event, record::finish(event), split),
            "result" => {
                let decoded = event.of_tool(event.text("tool"), event.text("text"), Surround::default())?;
                // An error, or a result that the host has cut and can page itself, is left alone.
                let is_whole = event.payload["is_error"] != true && event.payload["saved_to"].is_null();
                is_whole.then(|| event.compact(decoded, output::encode))?
            }
            "history" => {
                let request = clearing::Request::deserialize(&event.payload).ok()?;
                request.answer(&event.settings, &event.conversation()?, || event.storage(), || None)
            }
            "forget" => {
                event.settings.conversations.forget(&event.conversation()?);
                None
            }
            _ => None,
        }
    }
}
