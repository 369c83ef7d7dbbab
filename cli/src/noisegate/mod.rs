//! What Squelch does for Noisegate's users: its name, its artifact markers and folder, and its metadata.

pub mod metadata;

use std::path::{Path, PathBuf};

use squelch_engine::Brand;

use crate::call::compaction::Refusal;
use crate::config::context::Context;
use crate::config::keys;

/// The names under which an envelope or an event may set its own limits; the later one wins.
pub const OPTION_NAMES: [&str; 2] = ["noisegate", "squelch"];

/// Under the name `noisegate`, the binary spells its markers as Noisegate did.
pub fn invoked_brand() -> Brand {
    let program = std::env::args_os().next().unwrap_or_default();
    let is_noisegate = Path::new(&program).file_stem().is_some_and(|name| name == Brand::Noisegate.name());
    if is_noisegate { Brand::Noisegate } else { Brand::Squelch }
}

/// Where Noisegate keeps its artifacts by default. `None` if a profile or a setting says where the store is.
pub fn artifact_folder(context: &Context) -> Option<PathBuf> {
    let places = [&keys::ARTIFACT_DIR, &keys::DATA_DIR];
    let is_placed = context.profile.is_some() || places.iter().any(|place| context.path(place).is_some());
    Some(context.home_dir().filter(|_| !is_placed)?.join(".local/share/noisegate/artifacts"))
}

/// The same, if the binary was invoked under Noisegate's name.
pub fn own_artifact_folder(context: &Context) -> Option<PathBuf> {
    artifact_folder(context).filter(|_| context.brand == Brand::Noisegate)
}

pub fn artifact_marker(brand: Brand, id: &str, sha256: &str, cat: &str) -> String {
    format!("[{} artifact: id={id}; sha256={}; {cat}]", brand.name(), &sha256[..16])
}

pub fn no_artifact_marker(brand: Brand, refusal: &Refusal) -> String {
    format!("[{} artifact: not stored; reason={}]", brand.name(), metadata::refusal_code(refusal))
}
