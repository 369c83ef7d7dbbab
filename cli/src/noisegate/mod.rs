//! What Squelch does for Noisegate's users: its folder of artifacts, and its metadata.

pub mod metadata;

use std::path::PathBuf;

use crate::config::context::Context;
use crate::config::keys;

/// The names under which an envelope or an event may set its own limits; the later one wins.
pub const OPTION_NAMES: [&str; 2] = ["noisegate", "squelch"];

/// Whether the binary was started under Noisegate's name.
pub fn is_in_use(spelling: squelch_engine::Spelling) -> bool {
    spelling != Default::default()
}

/// Where Noisegate keeps its artifacts by default. `None` if a profile or a setting says where the store is.
pub fn artifact_folder(context: &Context) -> Option<PathBuf> {
    let places = [&keys::ARTIFACT_DIR, &keys::DATA_DIR];
    let is_placed = context.profile.is_some() || places.iter().any(|place| context.path(place).is_some());
    Some(context.home_dir().filter(|_| !is_placed)?.join(".local/share/noisegate/artifacts"))
}

/// The same, if the binary was invoked under Noisegate's name.
pub fn own_artifact_folder(context: &Context) -> Option<PathBuf> {
    artifact_folder(context).filter(|_| is_in_use(context.spelling))
}
