//! One change to a settings document, whatever its syntax.

use std::fmt;

use serde_json::{Map, Value};

/// Keys from the top of the document down.
pub type KeyPath<'a> = &'a [&'a str];

#[derive(Clone, Debug)]
pub enum Edit<'a> {
    /// Appends an item to a list, unless it is there.
    Add(KeyPath<'a>, Value),
    /// Takes every copy of an item out of a list.
    Drop(KeyPath<'a>, Value),
    Set(KeyPath<'a>, Value),
    Remove(KeyPath<'a>),
}

/// Why a document is left alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditError {
    Syntax(String),
    /// Some readers of JSON accept it, but not this file's.
    Rejected {
        liberty: Liberty,
        line: usize,
    },
    WrongType {
        key: String,
        expected: &'static str,
    },
    /// The value is written elsewhere, behind a YAML alias or merge key.
    Shared {
        key: String,
    },
    /// The edited text did not read back as the old document with only the intended change.
    Unproven {
        key: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liberty {
    Comment,
    TrailingComma,
}

impl fmt::Display for EditError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(message) => write!(out, "it cannot be parsed: {message}"),
            Self::Rejected { liberty, line } => {
                let found = match liberty {
                    Liberty::Comment => "a comment",
                    Liberty::TrailingComma => "a trailing comma",
                };
                write!(
                    out,
                    "it cannot be parsed: line {line} has {found}, which the host does not accept either. Take that out"
                )
            }
            Self::WrongType { key, expected } if key.is_empty() => write!(out, "its top level is not {expected}"),
            Self::WrongType { key, expected } => write!(out, "`{key}` is not {expected}"),
            Self::Shared { key } => write!(out, "`{key}` comes from an alias or a merge key"),
            Self::Unproven { key } => write!(out, "`{key}` cannot be edited without changing other values"),
        }
    }
}

impl std::error::Error for EditError {}

impl<'a> Edit<'a> {
    pub fn path(&self) -> KeyPath<'a> {
        match self {
            Self::Add(path, _) | Self::Drop(path, _) | Self::Set(path, _) | Self::Remove(path) => path,
        }
    }

    /// The intended document, or `None` if `document` already reads so.
    pub(super) fn changed(&self, document: &Value) -> Result<Option<Value>, EditError> {
        Ok(Some(self.intended(document)?).filter(|after| after != document))
    }

    /// What `document` should read as afterwards.
    pub fn intended(&self, document: &Value) -> Result<Value, EditError> {
        let mut after = document.clone();
        match self {
            Self::Add(path, item) => {
                let list = slot(&mut after, path)?;
                if list.is_null() {
                    *list = Value::Array(Vec::new());
                }
                let wrong_type = || EditError::WrongType { key: path.join("."), expected: "a list" };
                let items = list.as_array_mut().ok_or_else(wrong_type)?;
                if !items.contains(item) {
                    items.push(item.clone());
                }
            }
            Self::Drop(path, item) => {
                if let Some(Value::Array(items)) = lookup_mut(&mut after, path) {
                    items.retain(|other| other != item);
                }
            }
            Self::Set(path, value) => *slot(&mut after, path)? = value.clone(),
            Self::Remove(path) => {
                if let Some((key, parent)) = path.split_last()
                    && let Some(Value::Object(entries)) = lookup_mut(&mut after, parent)
                {
                    entries.shift_remove(*key);
                }
            }
        }
        Ok(after)
    }

    pub(super) fn unproven(&self) -> EditError {
        EditError::Unproven { key: self.path().join(".") }
    }
}

impl fmt::Display for Edit<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.path().join(".");
        match self {
            Self::Add(_, item) => write!(out, "add {item} to the list `{key}`"),
            Self::Drop(_, item) => write!(out, "take {item} out of the list `{key}`"),
            Self::Set(_, value) => write!(out, "set `{key}` to {value}"),
            Self::Remove(_) => write!(out, "remove `{key}`"),
        }
    }
}

pub fn lookup<'a>(document: &'a Value, path: KeyPath) -> Option<&'a Value> {
    path.iter().try_fold(document, |value, key| value.get(key))
}

/// The items of the list at `path`; none if there is no list.
pub fn items<'a>(document: &'a Value, path: KeyPath) -> &'a [Value] {
    lookup(document, path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn lookup_mut<'a>(document: &'a mut Value, path: KeyPath) -> Option<&'a mut Value> {
    path.iter().try_fold(document, |value, key| value.get_mut(key))
}

/// The value at `path`, created as null if it is missing.
fn slot<'a>(document: &'a mut Value, path: KeyPath) -> Result<&'a mut Value, EditError> {
    path.iter().enumerate().try_fold(document, |value, (depth, key)| {
        if value.is_null() {
            *value = Value::Object(Map::new());
        }
        let wrong_type = || EditError::WrongType { key: path[..depth].join("."), expected: "a mapping" };
        Ok(value.as_object_mut().ok_or_else(wrong_type)?.entry(*key).or_insert(Value::Null))
    })
}

/// A document must be a mapping. An empty one counts.
pub(super) fn top_level(value: Value) -> Result<Value, EditError> {
    match value {
        Value::Null => Ok(Value::Object(Map::new())),
        Value::Object(_) => Ok(value),
        _ => Err(EditError::WrongType { key: String::new(), expected: "a mapping" }),
    }
}

/// The byte order mark, if any, and the text after it.
pub(super) fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 })
}
