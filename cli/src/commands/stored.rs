//! Finds a record for a person or an agent in a plain shell, whichever host stored it.

use std::path::Path;

use anyhow::Context as _;

use crate::config::context::Context;
use crate::config::keys;
use crate::evidence::{self, Id, Recalled, Store};
use crate::{hosts, library, noisegate};

pub const NO_COMMAND: &str = "give --command the shell line that printed this output, or name a record that has one";

/// The stores to look in. One that the user named is the only one, and so is Noisegate's under that name.
pub fn places(context: &Context) -> Vec<Context> {
    let is_named = noisegate::is_in_use(context.spelling) || context.path(&keys::ARTIFACT_DIR).is_some();
    if is_named { vec![context.clone()] } else { hosts::data_places(context) }
}

/// The id that `name` stands for, and the context whose store has that record, if any has.
pub fn locate(context: &Context, name: &str) -> anyhow::Result<(Context, Id)> {
    let places = places(context).into_iter();
    if name == evidence::LAST {
        let newest = places.filter_map(|place| Some((evidence::newest(&place, None).ok()?, place)));
        let (entry, place) = newest.max_by_key(|(entry, _)| entry.modified).context(evidence::NONE_STORED)?;
        return Ok((place, entry.id));
    }
    let id = name.parse()?;
    let mut holding = places.filter(|place| Store::holding(place, &id).is_ok_and(|store| store.has(&id)));
    Ok((holding.next().unwrap_or_else(|| context.clone()), id))
}

/// The record that `name` stands for, with its results from every store that has it.
pub fn recall(context: &Context, name: &str) -> anyhow::Result<Recalled> {
    let (place, id) = locate(context, name)?;
    let store = Store::holding(&place, &id)?;
    let mut record = store.recall(&id)?;
    let others =
        evidence::stores(&places(context), id.kind())?.into_iter().filter(|other| other.root() != store.root());
    let mut origins = [vec![record.origin], record.earlier].concat();
    for other in others.filter_map(|other| other.recall(&id).ok()) {
        origins.extend([other.origin].into_iter().chain(other.earlier));
    }
    origins.sort_by_key(|origin| std::cmp::Reverse(origin.given.as_ref().map(|given| given.at)));
    (record.origin, record.earlier) = (origins.remove(0), origins);
    Ok(record)
}

/// For an argument that is a file or an id. `None` if it is a file's name, or absent.
pub fn as_id(argument: Option<&Path>) -> Option<&str> {
    let is_id = |name: &&str| *name == evidence::LAST || name.starts_with("ev_") || name.starts_with("ng_");
    argument.filter(|file| !file.exists())?.to_str().filter(is_id)
}

pub fn recall_if_id(context: &Context, argument: Option<&Path>) -> anyhow::Result<Option<Recalled>> {
    as_id(argument).map(|name| recall(context, name)).transpose()
}

/// The context whose rules apply to a record: that of its own project, if it came from one.
pub fn context_of(context: &Context, record: &Recalled) -> Context {
    let is_project = |place: &Context| library::project_folder(place).is_some() || place.repository().is_some();
    record.folder().map(|folder| context.in_folder(folder)).filter(is_project).unwrap_or_else(|| context.clone())
}
