//! Edits one value of a YAML file and keeps every other byte.
//!
//! `yaml-edit` 0.3.6 cannot stand in for this: it edits the first of two equal keys where Hermes reads the last, changes
//! a block scalar that ends the file, and respaces some lists.

mod lines;
mod render;
mod splice;
mod tree;

use serde_json::Value;
use splice::{Source, Splices};
use tree::{Entry, Node, Shape};
pub use tree::{MAX_ALIASED_VALUES, MAX_DEPTH};

use super::edit::{self, Edit, EditError};

/// The document as Hermes would read it.
pub fn read(text: &str) -> Result<Value, EditError> {
    let root = tree::parse(edit::split_bom(text).1)?;
    edit::top_level(root.map_or(Value::Null, |root| root.value))
}

/// The edited text, which is proven to read as the old document with only this change.
pub fn apply(text: &str, edit: &Edit) -> Result<String, EditError> {
    let before = read(text)?;
    let Some(intended) = edit.changed(&before)? else { return Ok(text.into()) };
    let (bom, body) = edit::split_bom(text);
    let (source, root) = (Source(body), tree::parse(body)?);
    proposals(source, root.as_ref(), edit, &before, &intended)?
        .iter()
        .filter_map(|splices| Some(format!("{bom}{}", source.spliced(splices)?)))
        .filter_map(|text| finish_dropping(text, edit, &before))
        .find(|text| read(text).is_ok_and(|after| after == intended))
        .ok_or_else(|| edit.unproven())
}

/// A proposal drops one copy of an item, and a list may hold several.
fn finish_dropping(mut text: String, edit: &Edit, before: &Value) -> Option<String> {
    let Edit::Drop(path, item) = edit else { return Some(text) };
    for _ in edit::items(before, path).iter().filter(|&other| other == item).skip(1) {
        let (bom, body) = edit::split_bom(&text);
        let root = tree::parse(body).ok()??;
        let entry = written_entries(&root, path).pop()?.1;
        text = format!("{bom}{}", Source(body).spliced(&drop_item(Source(body), entry, item)?)?);
    }
    Some(text)
}

fn proposals(
    source: Source,
    root: Option<&Node>,
    edit: &Edit,
    before: &Value,
    intended: &Value,
) -> Result<Vec<Splices>, EditError> {
    let path = edit.path();
    let trail = root.map(|root| written_entries(root, path)).unwrap_or_default();
    let depth = trail.len();
    let shared = |depth: usize| EditError::Shared { key: path[..depth].join(".") };
    let wanted = |depth: usize| edit::lookup(intended, &path[..depth]).ok_or_else(|| edit.unproven());
    let reached = trail.last().map(|(_, entry)| &entry.value).or(root);

    if depth < path.len() && (depth == 0 || reached.is_some_and(|node| matches!(node.shape, Shape::Mapping { .. }))) {
        if edit::lookup(before, &path[..=depth]).is_some() {
            return Err(shared(depth + 1));
        }
        return Ok(source.insert_entry(reached, depth == 0, path[depth], wanted(depth + 1)?));
    }
    let &(parent, entry) = trail.last().ok_or_else(|| edit.unproven())?;
    let splices = match (edit, &entry.value.shape) {
        (_, Shape::Alias) => return Err(shared(depth)),
        (Edit::Add(_, item), Shape::List { .. }) => source.append_item(&entry.value, item),
        (Edit::Drop(_, item), _) => drop_item(source, entry, item).ok_or_else(|| edit.unproven())?,
        (Edit::Remove(_), _) => {
            let owner = depth.checked_sub(2).map(|index| trail[index].1);
            source.delete_child(owner, parent, entry.key.start..entry.value.end)
        }
        _ => source.replace_value(entry, matches!(parent.shape, Shape::Mapping { flow: true, .. }), wanted(depth)?),
    };
    Ok(vec![splices])
}

fn drop_item(source: Source, entry: &Entry, item: &Value) -> Option<Splices> {
    let Shape::List { items, .. } = &entry.value.shape else { return None };
    let found = items.iter().find(|node| node.value == *item)?;
    Some(source.delete_child(Some(entry), &entry.value, found.start..found.end))
}

/// The entries along `path`, each with its mapping, as far as they are written out in place.
fn written_entries<'a>(root: &'a Node, path: &[&str]) -> Vec<(&'a Node, &'a Entry)> {
    let mut node = root;
    let step = |key: &&str| {
        let Shape::Mapping { entries, .. } = &node.shape else { return None };
        let entry = entries.iter().rfind(|entry| entry.key.value == *key)?;
        Some((std::mem::replace(&mut node, &entry.value), entry))
    };
    path.iter().map_while(step).collect()
}
