//! Takes records from a JSON file one at a time, and text from a record without building a tree.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Skip;

/// A longer line is left out, which bounds memory. Only records that hold many images come near it.
const MAX_LINE_BYTES: u64 = 24 << 20;

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Skip> {
    serde_json::from_str(json).map_err(|_| Skip::Damaged)
}

pub(super) enum Line {
    Ended,
    /// The last of a file, with no line break after it.
    Unended,
    TooLarge,
}

/// Reads the next line into `buffer`, and says how many bytes it took. `None` at the end of the file.
pub(super) fn next_line(file: &mut impl BufRead, buffer: &mut Vec<u8>) -> io::Result<Option<(Line, usize)>> {
    buffer.clear();
    let length = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', buffer)?;
    Ok(match buffer.last() {
        None => None,
        Some(b'\n') => Some((Line::Ended, length)),
        Some(_) if length as u64 == MAX_LINE_BYTES => Some((Line::TooLarge, length + file.skip_until(b'\n')?)),
        Some(_) => Some((Line::Unended, length)),
    })
}

pub(super) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times faster, and nearly always passes.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Hands over each element of the list under `key` in a file that is one JSON object.
pub(super) fn each_element(file: impl Read, key: &str, take: &mut dyn FnMut(&str)) -> Result<(), Skip> {
    serde_json::Deserializer::from_reader(file).deserialize_map(Elements { key, take }).map_err(skip)
}

/// Hands over each record of a file that a formatter has indented, or gathered into one list.
pub(super) fn each_record(file: impl Read, is_list: bool, take: &mut dyn FnMut(&str)) -> Result<(), Skip> {
    let mut file = serde_json::Deserializer::from_reader(file);
    if is_list {
        return file.deserialize_seq(Elements { key: "", take }).map_err(skip);
    }
    file.into_iter::<Box<RawValue>>().try_for_each(|record| record.map(|record| take(record.get()))).map_err(skip)
}

fn skip(error: serde_json::Error) -> Skip {
    if error.is_eof() { Skip::Cut } else { Skip::Damaged }
}

struct Elements<'a> {
    key: &'a str,
    take: &'a mut dyn FnMut(&str),
}

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "an object with the list `{}`", self.key)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == self.key {
                map.next_value_seed(Elements { key: self.key, take: self.take })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(element) = list.next_element::<Box<RawValue>>()? {
            (self.take)(element.get());
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Elements<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

/// A message's content, which hosts write as a string or as a list of blocks.
pub enum Body<Block> {
    Text(String),
    Blocks(Vec<Block>),
}

impl<'de, Block: Deserialize<'de>> Deserialize<'de> for Body<Block> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // As bytes, since a host written in JavaScript may cut a text in the middle of a surrogate pair.
        deserializer.deserialize_bytes(BodyVisitor(PhantomData))
    }
}

struct BodyVisitor<Block>(PhantomData<Block>);

impl<'de, Block: Deserialize<'de>> Visitor<'de> for BodyVisitor<Block> {
    type Value = Body<Block>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string or a list of blocks")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Body::Text(lossy(bytes).into_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Body::Blocks)
    }
}

/// A count of tokens. One that is missing or no whole number is 0, and must not cost the record that holds it.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(from = "serde_json::Value")]
pub struct Count(pub u64);

impl From<serde_json::Value> for Count {
    fn from(value: serde_json::Value) -> Self {
        Self(value.as_u64().filter(|count| *count <= u32::MAX.into()).unwrap_or_default())
    }
}

/// The text of a string, or of each block in a list that has some. `null` has none.
#[derive(Default, Deserialize)]
#[serde(from = "Option<Body<TextBlock>>")]
pub struct Text(pub Vec<String>);

#[derive(Deserialize)]
struct TextBlock {
    #[serde(default)]
    text: Text,
}

impl From<Option<Body<TextBlock>>> for Text {
    fn from(body: Option<Body<TextBlock>>) -> Self {
        Self(match body {
            None => Vec::new(),
            Some(Body::Text(text)) => vec![text],
            Some(Body::Blocks(blocks)) => blocks.into_iter().flat_map(|block| block.text.0).collect(),
        })
    }
}

impl Text {
    pub fn joined(&self) -> Cow<'_, str> {
        match self.0.as_slice() {
            [only] => only.into(),
            parts => parts.join("\n").into(),
        }
    }
}
