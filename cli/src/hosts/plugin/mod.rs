//! What OpenCode, Kilo and Pi share: a JavaScript plugin that passes each event to one lasting Squelch process.

mod output;
mod record;
pub mod script;
pub mod trials;

use std::path::PathBuf;

use serde::Deserialize;

use super::event::{Event, Surround};
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use crate::clearing;
use crate::config::context::Context;
use crate::install::checkup::trial::Trial;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::rivals::Place;
use crate::install::{Installation, Plan};
use crate::recording::Need;
use crate::transcript::Reader;
pub use output::{ShellResult, Shown, encode};

/// All these hosts call their shell tool this.
const SHELL: &str = "bash";

pub struct Plugin {
    pub name: &'static str,
    pub about: About,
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
    /// The shell that runs its commands.
    pub shell: fn(&Context) -> PathBuf,
    pub rival_places: fn(&Context) -> Vec<Place>,
    /// Why the host would not load the plugin, if it would not.
    pub obstacle: fn(&Context) -> Option<String>,
}

impl Host for Plugin {
    fn name(&self) -> &'static str {
        self.name
    }

    fn about(&self) -> About {
        self.about
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        (self.folder)(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        (self.rival_places)(context)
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
        Ok(vec![checkup::examine_own_files(&installation, &folder, &files, |section| {
            (self.obstacle)(context).into_iter().for_each(|obstacle| section.fail(obstacle));
            let trial = Trial::new(context, 0)?;
            checkup::examine_binary(section, &trial, &installation.binary())?;
            section.try_out("the plugin", || trials::try_plugin(&trial, &installation, SHELL));
            if cfg!(unix) {
                section.try_out("the shell route", || {
                    trials::try_shell(&trial, &installation, SHELL, &(self.shell)(context))
                });
            }
            Ok(())
        })])
    }
}

impl Plugin {
    fn find(&self, context: &Context) -> anyhow::Result<(Installation, PathBuf, Files)> {
        let folder = (self.folder)(context);
        let path = folder.as_ref().map(|folder| folder.join(self.file));
        let installation = Installation::find(context, self.name, self.about.title, path)?;
        let text = script::text(&installation, self.source)?;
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
