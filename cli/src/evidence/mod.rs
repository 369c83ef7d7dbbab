//! Keeps the full text of what was cut, and finds lines in it again.

mod caller;
mod id;
mod inspect;
mod json_path;
mod record;
mod retention;
mod search;
mod selection;
mod store;
pub mod tools;
mod verify;

use std::path::Path;

pub use caller::Caller;
pub use id::{Id, IdKind};
pub use inspect::{Lines, cat, inspect, parse_range};
pub use json_path::inspect_path;
pub use record::{Content, Excerpt, Origin, Record};
pub use retention::Purged;
pub use search::{Case, Found, Query, search};
pub use selection::Selection;
pub use store::{Entry, Store, Usage};
pub use verify::{Finding, Health};

use crate::config::keys;
use crate::context::Context;
use crate::wording::{counted, grouped};

/// The most bytes of lines that a retrieval command prints. Claude Code cuts a result at 30,000 characters.
pub const SHELL_ANSWER_BYTES: usize = 28_000;
/// How many of the newest records [`status`] names.
const RECENT: usize = 10;

/// The flag with which the retrieval commands name a store.
#[derive(Clone, Debug, clap::Args)]
pub struct Folder {
    /// Use this folder as the store
    #[arg(long, global = true, value_name = "DIR")]
    artifact_dir: Option<std::path::PathBuf>,
}

impl Folder {
    pub fn context(&self, context: &Context) -> Context {
        in_folder(context, self.artifact_dir.as_deref())
    }
}

/// The context with `folder`, if one is given, as its store.
pub fn in_folder(context: &Context, folder: Option<&Path>) -> Context {
    let mut context = context.clone();
    if let Some(folder) = folder {
        context.vars.insert(keys::ARTIFACT_DIR.variable(), Some(folder.to_string_lossy().into_owned()));
    }
    context
}

/// What is stored, for a person or a model. With an `owner`, only that owner's records count.
pub fn status(context: &Context, owner: Option<&str>) -> anyhow::Result<String> {
    let store = Store::of(context, IdKind::Evidence)?;
    let entries = store.entries_of(owner)?;
    let bytes: u64 = entries.iter().map(|entry| entry.bytes).sum();
    let mut text = format!(
        "Evidence: {}, {} bytes, {}.\n",
        counted(entries.len() as u64, "record"),
        grouped(bytes),
        store.policy()
    );
    for entry in entries.iter().rev().take(RECENT) {
        text += &match store.describe(&entry.id) {
            Some((lines, origin)) => format!("{}  {}  {}\n", entry.id, counted(lines, "line"), origin.label()),
            None => format!("{}  {} bytes\n", entry.id, grouped(entry.bytes)),
        };
    }
    if entries.len() > RECENT {
        text += &format!("and {} older\n", entries.len() - RECENT);
    }
    Ok(text)
}
