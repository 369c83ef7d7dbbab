//! Where a process in the sandbox of Codex, Copilot CLI or Gemini CLI can keep data.
//!
//! The user's data folder is not among the writable ones, and must not become one: it holds the binary that hooks run
//! outside the sandbox. So such a process has a second data folder, which `inspect` and `stats` read too.

use std::path::{Path, PathBuf};

use crate::config::context::Context;
use crate::config::keys;
use crate::conversation::fingerprint;
use crate::recording;
use crate::system::private_fs;

/// Writable by default, and the same for every command.
const SHARED: &str = "/tmp";
/// Below the home. In Gemini CLI's sandbox on macOS, nothing else that lasts can be written.
const CACHE: &str = ".cache";
/// On Linux even a read-only sandbox has this, but each command has its own.
const PER_COMMAND: &str = "/dev/shm";

/// The context whose data folder can be written. `None` in a read-only sandbox.
pub fn writable_place(context: &Context) -> Option<Context> {
    if is_writable(context.data_dir()?.ancestors().find(|folder| folder.exists())?) {
        return Some(context.clone());
    }
    with_data_in(context, &roots(context).find_map(|root| create(context, &root))?)
}

pub fn existing_places(context: &Context) -> Vec<Context> {
    let folders = roots(context).filter_map(|root| folder(context, &root));
    folders.filter(|it| recording::is_private_folder(it)).filter_map(|folder| with_data_in(context, &folder)).collect()
}

/// For a recording, when no data folder can be written.
pub fn passing_folder(context: &Context) -> Option<PathBuf> {
    create(context, PER_COMMAND.as_ref())
}

fn roots(context: &Context) -> impl Iterator<Item = PathBuf> {
    std::iter::once(SHARED.into()).chain(context.home_dir().map(|home| home.join(CACHE)))
}

fn folder(context: &Context, root: &Path) -> Option<PathBuf> {
    let (user, data) = (rustix::process::geteuid().as_raw(), context.user_data_dir()?);
    // The hook and the shell may reach the same folder through different links.
    let data = data.canonicalize().unwrap_or(data);
    Some(root.join(format!("squelch-{user}-{:08x}", fingerprint(&[&data.to_string_lossy()]) as u32)))
}

fn create(context: &Context, root: &Path) -> Option<PathBuf> {
    let folder = folder(context, root).filter(|_| root.is_dir())?;
    private_fs::create_dir(&folder).ok()?;
    (recording::is_private_folder(&folder) && is_writable(&folder)).then_some(folder)
}

/// Only a try tells, since a sandbox need not show in a folder's mode.
fn is_writable(folder: &Path) -> bool {
    tempfile::tempfile_in(folder).is_ok()
}

fn with_data_in(context: &Context, folder: &Path) -> Option<Context> {
    let mut context = context.clone();
    context.vars.insert(keys::DATA_DIR.variable(), Some(folder.to_str()?.into()));
    Some(context)
}
