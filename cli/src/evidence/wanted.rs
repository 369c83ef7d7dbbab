//! Tells a range, a name and a path into JSON apart, and answers with the one that was asked for.

use anyhow::Context as _;

use super::inspect::{Lines, inspect};
use super::json_path::inspect_path;
use super::named::inspect_named;
use super::{Caller, Record};
use crate::config::context::Context;

/// What a person or a model types after an id.
pub enum Wanted {
    /// `N`, `N M` or `N-M`, or nothing for the start.
    Range(Option<u64>, Option<u64>),
    Name(String),
    /// A path into JSON, such as `.items[3]`.
    Path(String),
}

impl Wanted {
    pub fn parse(words: &[impl AsRef<str>]) -> anyhow::Result<Self> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let is_numeric = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let number =
            |text: &str| text.parse().ok().with_context(|| format!("bad range: {text:?} is not a line number"));
        Ok(match words[..] {
            [] => Self::Range(None, None),
            [range] if is_numeric(range) => match range.split_once('-') {
                Some((first, last)) if !first.is_empty() => Self::Range(Some(number(first)?), Some(number(last)?)),
                _ => Self::Range(Some(number(range)?), None),
            },
            [first, last] if is_numeric(first) => Self::Range(Some(number(first)?), Some(number(last)?)),
            [path] if path.starts_with(['.', '[', '$']) && !path.starts_with("./") => Self::Path(path.into()),
            _ => Self::Name(words.join(" ")),
        })
    }

    /// `form` says how the lines are given.
    pub fn answer(&self, context: &Context, record: &Record, form: Lines, caller: &Caller) -> anyhow::Result<Vec<u8>> {
        Ok(match *self {
            Self::Range(first, last) => inspect(context, record, &Lines { first, last, ..form }, caller)?,
            Self::Name(ref name) => inspect_named(context, record, name, &form, caller)?,
            Self::Path(ref path) => inspect_path(context, record, path, form.max_bytes, caller)?.into(),
        })
    }
}
