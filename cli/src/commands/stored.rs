//! Finds a record for a person or an agent in a plain shell, whichever host stored it.

use anyhow::Context as _;

use crate::config::context::Context;
use crate::config::keys;
use crate::evidence::{self, Id, Store};
use crate::{hosts, noisegate};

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
