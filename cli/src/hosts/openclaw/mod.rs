//! OpenClaw lets a plugin's middleware replace any result. It keeps `BASH_ENV` from commands, so nothing is recorded.

mod output;
mod settings;
mod transcript;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::event::Event;
use super::event_loop::Events;
use super::hook;
use super::host::{About, Host, Setup};
use super::plugin::{self, script, trials};
use crate::config::context::Context;
use crate::conversation::Topic;
use crate::install::checkup::trial::Trial;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, Files};
use crate::install::rivals::Place;
use crate::install::{Installation, Plan};
use crate::transcript::Reader;

const NAME: &str = "openclaw";
const TITLE: &str = "OpenClaw";
const SHELL: &str = "exec";
const SCRIPT: &str = "extensions/squelch/index.js";

pub struct OpenClaw;

impl Host for OpenClaw {
    fn name(&self) -> &'static str {
        NAME
    }

    fn about(&self) -> About {
        About { title: TITLE, program: NAME, oldest: "2026.9.6" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        settings::folder(context)
    }

    fn rival_places(&self, context: &Context) -> Vec<Place> {
        settings::path(context).map(|path| Place::Plugins(path, &["plugins", "entries"])).into_iter().collect()
    }

    fn transcripts(&self) -> &'static Reader {
        &transcript::READER
    }

    fn hook(&self, context: &Context, events: Events) {
        hook::run(context, NAME, events, answer);
    }

    fn has_plugin(&self) -> bool {
        true
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = find(context)?;
        installation.install(context, |plan, receipt| {
            files::install(&folder, &files, setup.force, receipt, plan)?;
            settings::enable(context, plan, &mut receipt.settings)
        })
    }

    fn uninstall(&self, context: &Context, _: &Setup) -> anyhow::Result<Plan> {
        let (installation, folder, files) = find(context)?;
        installation.uninstall(|plan, receipt| {
            settings::withdraw(context, plan, &mut receipt.settings)?;
            files::uninstall(&folder, &files, receipt, plan)
        })
    }

    fn examine(&self, context: &Context, _: &Setup) -> anyhow::Result<Vec<Section>> {
        let Ok((installation, folder, files)) = find(context) else { return Ok(Vec::new()) };
        Ok(vec![checkup::examine_own_files(&installation, &folder, &files, |section| {
            settings::examine(context, section)?;
            let trial = Trial::new(context, 0)?;
            checkup::examine_binary(section, &trial, &installation.binary())?;
            section.try_out("the plugin", || trials::try_plugin(&trial, &installation, SHELL));
            Ok(())
        })])
    }
}

fn answer(event: &Event) -> Option<Value> {
    let (conversations, id) = (&event.settings.conversations, event.conversation());
    if event.text("event") == "forget" {
        conversations.forget(&id?);
        return None;
    }
    // No event tells of old results being pruned, so nothing may be folded against them.
    if let Some(id) = id.filter(|_| event.settings.level == squelch_engine::Level::Lean) {
        conversations.update(&id, Topic::Seen, |_| Vec::new());
    }
    event.compact(output::decode(event)?, plugin::encode)
}

fn find(context: &Context) -> anyhow::Result<(Installation, PathBuf, Files)> {
    let folder = settings::folder(context);
    let installation = Installation::find(context, NAME, TITLE, folder.as_ref().map(|folder| folder.join(SCRIPT)))?;
    let manifest = json!({
        "id": settings::ID,
        "name": "Squelch",
        "activation": {"onStartup": true},
        "contracts": {"agentToolResultMiddleware": [NAME]},
        "configSchema": {"type": "object", "additionalProperties": false},
    });
    let package =
        json!({"name": settings::ID, "private": true, "type": "module", NAME: {"extensions": ["./index.js"]}});
    let files = Files::from([
        (SCRIPT.into(), script::text(&installation, include_str!("plugin.js"))?),
        ("extensions/squelch/openclaw.plugin.json".into(), format!("{manifest:#}\n")),
        ("extensions/squelch/package.json".into(), format!("{package:#}\n")),
    ]);
    Ok((installation, folder.unwrap_or_default(), files))
}
