//! Reads JSON strictly, and edits it without touching any byte that need not change.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// `None` for anything that two readers could take differently: a key given twice, a lone surrogate, a number
/// out of range, or nesting beyond the parser's 128 levels.
pub fn parse_strictly(text: &str) -> Option<Value> {
    serde_json::from_str::<DistinctKeys>(text).ok()?;
    serde_json::from_str(text).ok()
}

/// Where the value at `path` lies in an object's text.
pub fn span(text: &str, path: &[&str]) -> Option<Range<usize>> {
    let mut value = text;
    for key in path {
        value = serde_json::from_str::<BTreeMap<String, &RawValue>>(value).ok()?.remove(*key)?.get();
    }
    let start = value.as_ptr() as usize - text.as_ptr() as usize;
    Some(start..start + value.len())
}

pub fn replace(text: &mut String, path: &[&str], json: &str) -> Option<()> {
    text.replace_range(span(text, path)?, json);
    Some(())
}

/// Adds a last member to an object that has members, under `name` or the first free form of it with underscores.
pub fn add_member(text: &mut String, name: &str, value: &Value) -> Option<()> {
    let taken = serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok()?;
    let mut key = name.to_string();
    while taken.contains_key(&key) {
        key.insert(0, '_');
    }
    let end = text[..text.rfind('}')?].trim_end().len();
    text.insert_str(end, &format!(",{}:{value}", Value::String(key)));
    Some(())
}

struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON without a repeated key")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut keys = std::collections::BTreeSet::new();
        while let Some((key, Self)) = map.next_entry::<String, Self>()? {
            if !keys.insert(key) {
                return Err(A::Error::custom("a key is repeated"));
            }
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}
