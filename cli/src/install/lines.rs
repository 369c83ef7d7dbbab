//! A shell's start-up file, as a document with one list: its lines.

use serde_json::{Value, json};

use super::edit::{Edit, EditError, KeyPath};

pub const LINES: KeyPath = &["lines"];

pub fn read(text: &str) -> Value {
    json!({LINES[0]: text.lines().collect::<Vec<_>>()})
}

/// A new line goes first, where nothing in the file can have returned before it.
pub fn apply(text: &str, edit: &Edit) -> Result<String, EditError> {
    match edit {
        Edit::Add(_, Value::String(line)) if text.lines().any(|found| found == line) => Ok(text.into()),
        Edit::Add(_, Value::String(line)) => Ok(format!("{line}\n{text}")),
        Edit::Drop(_, Value::String(line)) => {
            Ok(text.split_inclusive('\n').filter(|found| found.lines().next() != Some(line)).collect())
        }
        _ => Err(edit.unproven()),
    }
}
