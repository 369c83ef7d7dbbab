//! The Hermes plugin: a Python shim that forwards events, and the decisions about them.

mod approval;
mod compact;
mod context_window;
mod conversation;
mod dispatch;
mod event;
mod firewall;
mod history;
pub mod install;
mod last;
mod outcome;
mod plugin_files;
mod protocol;
mod recent;
mod record;
mod rewrite;
mod slash;
mod spill;
mod switch;
mod transcript;

pub use plugin_files::PLUGIN_FILES;

use std::path::PathBuf;

use super::event_loop::Events;
use super::host::{About, Host, Setup};
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::Section;

pub struct Hermes;

impl Host for Hermes {
    fn name(&self) -> &'static str {
        "hermes"
    }

    fn about(&self) -> About {
        About { title: "Hermes", program: "hermes", oldest: "0.19.0" }
    }

    fn folder(&self, context: &Context) -> Option<PathBuf> {
        install::home::find(context, None).ok()
    }

    fn version(&self, context: &Context, setup: &Setup) -> Option<String> {
        install::version(context, setup)
    }

    fn transcripts(&self) -> &'static crate::transcript::Reader {
        &transcript::READER
    }

    fn data_places(&self, context: &Context) -> Vec<Context> {
        let homes = install::home::all(context).unwrap_or_default().into_iter().filter(|home| home.is_dir());
        homes.map(|home| Context { profile: Some(home), ..context.clone() }).collect()
    }

    fn hook(&self, context: &Context, events: Events) {
        protocol::run(context, events);
    }

    fn has_plugin(&self) -> bool {
        true
    }

    fn has_profiles(&self) -> bool {
        true
    }

    fn why_not_clearing(&self) -> Option<&'static str> {
        None
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        install::install(context, setup)
    }

    fn uninstall(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
        install::uninstall(context, setup)
    }

    fn examine(&self, context: &Context, setup: &Setup) -> anyhow::Result<Vec<Section>> {
        install::examine(context, setup)
    }
}
