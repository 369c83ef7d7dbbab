//! The switch that `/squelch off` throws.

use std::path::PathBuf;

use squelch_engine::Mode;

use crate::call::settings::Settings;
use crate::config::context::Context;

/// The file that is left in a profile while the switch is off. It outlasts a restart of Hermes or of the child.
pub fn file(context: &Context) -> Option<PathBuf> {
    Some(context.data_dir()?.join("off"))
}

/// Whether compaction, the firewall and rewriting are on.
pub fn is_on(settings: &Settings) -> bool {
    settings.mode != Mode::Off && !file(&settings.context).is_some_and(|file| file.exists())
}
