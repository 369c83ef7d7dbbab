//! Keeps the full text of what was cut, and finds lines in it again.

mod caller;
mod given;
mod history;
mod id;
mod inspect;
mod journal;
mod json_path;
mod named;
mod recalled;
mod record;
mod retention;
mod search;
mod selection;
mod store;
pub mod tools;
mod verify;
mod wanted;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use squelch_engine::Status;

pub use caller::Caller;
pub use given::Given;
pub use history::{Filter, Listed, Project, history};
pub use id::{Id, IdKind};
pub use inspect::{Lines, cat, inspect};
pub use recalled::Recalled;
pub use record::{Content, Excerpt, Origin, Record};
pub use retention::Purged;
pub use search::{Case, Query, search};
pub use selection::Selection;
pub use store::{Entry, Store, Usage};
pub use verify::Health;
pub use wanted::Wanted;

use crate::call::ToolCall;
use crate::call::compaction::Delivered;
use crate::config::context::Context;
use crate::config::keys;
use crate::display::wording::{counted, grouped};

/// The most bytes of lines that a retrieval command prints. Claude Code cuts a result at 30,000 characters.
pub const SHELL_ANSWER_BYTES: usize = 28_000;
/// Stands for the id of the newest record.
pub const LAST: &str = "last";
pub const NONE_STORED: &str = "no output is stored yet";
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

pub fn stores(places: &[Context], kind: IdKind) -> io::Result<Vec<Store>> {
    let mut stores = places.iter().map(|place| Store::of(place, kind)).collect::<io::Result<Vec<_>>>()?;
    let mut roots = BTreeSet::new();
    stores.retain(|store| roots.insert(store.root().to_owned()));
    Ok(stores)
}

/// The records of several stores, the oldest first.
pub fn entries<'s>(stores: &'s [Store], owner: Option<&str>) -> io::Result<Vec<(&'s Store, Entry)>> {
    let mut entries = Vec::new();
    for store in stores {
        entries.extend(store.entries_of(owner)?.into_iter().map(|entry| (store, entry)));
    }
    entries.sort_by_key(|(_, entry)| entry.modified);
    Ok(entries)
}

/// The record that was stored last. With an `owner`, only that owner's records count.
pub fn newest(context: &Context, owner: Option<&str>) -> anyhow::Result<Entry> {
    Store::of(context, IdKind::Evidence)?.entries_of(owner)?.pop().ok_or_else(|| anyhow::anyhow!(NONE_STORED))
}

/// The id that a caller gave, which may be [`LAST`].
pub fn id_named(context: &Context, name: &str, owner: Option<&str>) -> anyhow::Result<Id> {
    if name == LAST { Ok(newest(context, owner)?.id) } else { name.parse() }
}

/// A record's text, in which a line that was not stored is empty, and the result that it had.
/// Where `call` does not say what ran and how it ended, the record does.
pub fn recall(context: &Context, id: &Id, call: &mut ToolCall) -> anyhow::Result<(Vec<u8>, Option<Delivered>)> {
    let Recalled { text, origin, .. } = Store::holding(context, id)?.recall(id)?;
    if call.command.is_empty() {
        call.command = origin.command.into();
    }
    call.status = call.status.take().or(origin.exit_code.map(Status::Exit));
    Ok((text, origin.delivered))
}

/// Notes, for `log`, that an agent has read a record. That is never worth a failure.
pub fn note_return(context: &Context, id: &Id) {
    let store =
        Store::of(context, IdKind::Evidence).ok().filter(|store| id.kind() == IdKind::Evidence && store.has(id));
    store.inspect(|store| _ = store.note_return(id));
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
