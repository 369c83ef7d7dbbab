//! Keeps the full text of what was cut, and finds lines in it again.

mod caller;
mod id;
mod inspect;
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
pub use record::{Content, Excerpt, Origin, Record};
pub use retention::Purged;
pub use search::{Case, Found, Query, search};
pub use selection::Selection;
pub use store::{Entry, Store, Usage};
pub use verify::{Finding, Health};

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
const RETENTION_DAYS: Setting =
    Setting::new("evidence.retention_days", Kind::Number, "30", "Older records expire; with 0, none does");
const MAX_STORE_MB: Setting =
    Setting::new("evidence.max_store_mb", Kind::Number, "100", "Past this size of the store, the oldest records go");
const MAX_RECORD_MB: Setting =
    Setting::new("evidence.max_record_mb", Kind::Number, "20", "Of a larger output, only parts are stored");

pub const SETTINGS: &[&Setting] =
    &[&ARTIFACTS, &ARTIFACT_DIR, &ARTIFACT_SIZE_CAP, &RETENTION_DAYS, &MAX_STORE_MB, &MAX_RECORD_MB];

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
        context.vars.insert(ARTIFACT_DIR.variable(), Some(folder.to_string_lossy().into_owned()));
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

/// `18042` as `18,042`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 line`, `2 lines`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
