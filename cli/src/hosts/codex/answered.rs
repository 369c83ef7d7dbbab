//! Tells the hook that the shell has compacted a direct call's output, so that it is not compacted twice.

use std::path::PathBuf;
#[cfg(unix)]
use std::time::Duration;

use super::Codex;
use crate::config::context::Context;
use crate::hosts::host::Host;
use crate::recording;

/// A note that no hook has taken by then is removed.
#[cfg(unix)]
const MAX_AGE: Duration = Duration::from_hours(24);

#[cfg(unix)]
pub fn note(place: &Context, call_id: &str) -> Option<()> {
    let path = path(place, call_id)?;
    recording::open_private_folder(path.parent()?, MAX_AGE).ok()?;
    std::fs::create_dir(path).ok()
}

pub fn take(context: &Context, call_id: &str) -> bool {
    let mut places = Codex.data_places(context).into_iter().chain([context.clone()]);
    places.any(|place| path(&place, call_id).is_some_and(|path| std::fs::remove_dir(path).is_ok()))
}

fn path(place: &Context, call_id: &str) -> Option<PathBuf> {
    Some(place.data_dir()?.join("codex-calls").join(recording::digest(call_id)))
}
