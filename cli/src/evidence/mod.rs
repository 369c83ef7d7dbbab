//! Keeps the full text of what was cut, and finds lines in it again.

pub mod tools;

use std::path::Path;

use crate::config::{Kind, Setting};
use crate::context::Context;

pub const ARTIFACTS: Setting =
    Setting::new("artifacts", Kind::Flag, "false", "Keep raw output, as --store-artifact does")
        .also(&["NOISEGATE_ARTIFACTS"]);
pub const ARTIFACT_DIR: Setting =
    Setting::new("artifact_dir", Kind::Text, "", "A folder to use as the store").also(&["NOISEGATE_ARTIFACT_DIR"]);
pub const ARTIFACT_SIZE_CAP: Setting =
    Setting::new("artifact_size_cap", Kind::Number, "1000000", "The most bytes in a raw artifact")
        .also(&["NOISEGATE_ARTIFACT_SIZE_CAP"]);

pub const SETTINGS: &[&Setting] = &[&ARTIFACTS, &ARTIFACT_DIR, &ARTIFACT_SIZE_CAP];

/// The context with `folder`, if one is given, as its store.
pub fn in_folder(context: &Context, folder: Option<&Path>) -> Context {
    let mut context = context.clone();
    if let Some(folder) = folder {
        context.vars.insert(ARTIFACT_DIR.variable(), Some(folder.to_string_lossy().into_owned()));
    }
    context
}
