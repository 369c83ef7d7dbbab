//! Edits one value of a TOML settings file and keeps the rest, comments included.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::edit::{self, Edit, EditError};

pub fn read(text: &str) -> Result<Value, EditError> {
    let table: toml::Table = edit::split_bom(text).1.parse().map_err(|error| syntax(text, &error))?;
    serde_json::to_value(table).map_err(|error| EditError::Syntax(error.to_string()))
}

/// The edited text, which is proven to read as the old document with only this change. It sets only strings and flags.
pub fn apply(text: &str, edit: &Edit) -> Result<String, EditError> {
    let before = read(text)?;
    let Some(intended) = edit.changed(&before)? else { return Ok(text.into()) };
    let (bom, body) = edit::split_bom(text);
    let mut document: DocumentMut = body.parse().map_err(|_| edit.unproven())?;
    change(document.as_table_mut(), edit).ok_or_else(|| edit.unproven())?;
    // The document ends every line with LF.
    let body = match document.to_string() {
        new if body.contains("\r\n") => new.replace("\r\n", "\n").replace('\n', "\r\n"),
        new => new,
    };
    // A table that has no header of its own goes with its last key.
    let is_right = |after: Value| without_empty_tables(after) == without_empty_tables(intended);
    if read(&body).is_ok_and(is_right) { Ok(format!("{bom}{body}")) } else { Err(edit.unproven()) }
}

fn change(top: &mut dyn TableLike, edit: &Edit) -> Option<()> {
    let (key, parents) = edit.path().split_last()?;
    let (mut table, mut is_inline, mut is_dotted) = (top, false, false);
    for name in parents {
        let mut missing = Table::new();
        missing.set_implicit(true);
        missing.set_dotted(is_dotted);
        let missing = if is_inline { missing.into_inline_table().into() } else { Item::Table(missing) };
        let item = table.entry(name).or_insert(missing);
        is_inline = item.is_inline_table();
        table = item.as_table_like_mut()?;
        is_dotted = table.is_dotted();
    }
    let mut new: toml_edit::Value = match edit {
        Edit::Set(_, Value::String(text)) => text.into(),
        Edit::Set(_, Value::Bool(flag)) => (*flag).into(),
        Edit::Remove(_) => {
            table.remove(key);
            return Some(());
        }
        _ => return None,
    };
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => _ = table.insert(key, toml_edit::value(new)),
    }
    Some(())
}

fn without_empty_tables(value: Value) -> Value {
    let Value::Object(entries) = value else { return value };
    let entries = entries.into_iter().map(|(key, value)| (key, without_empty_tables(value)));
    Value::Object(entries.filter(|(_, value)| value.as_object().is_none_or(|table| !table.is_empty())).collect())
}

/// Without the line itself, which may hold a key.
fn syntax(text: &str, error: &toml::de::Error) -> EditError {
    let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
    EditError::Syntax(format!("{} at line {}", error.message().trim_end(), line + 1))
}
