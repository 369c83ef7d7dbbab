//! Strings from a rule file that remember where they stood, and the faults found at them.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use toml::Spanned;

/// A string with its byte range in the file. It cannot stand in an untagged or flattened type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(Spanned<String>);

/// Only TOML has spans; the packed form of a built-in file gets empty ones.
fn spanned<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Spanned<T>, D::Error> {
    match deserializer.is_human_readable() {
        true => Spanned::deserialize(deserializer),
        false => T::deserialize(deserializer).map(|value| Spanned::new(0..0, value)),
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        spanned(deserializer).map(Self)
    }
}

impl Text {
    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }

    pub fn as_str(&self) -> &str {
        self.0.get_ref()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// A fault in a rule file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Bytes of the file's text.
    pub span: Range<usize>,
    pub message: String,
    pub fix: String,
}

impl Problem {
    /// The line on which the fault starts, from 1.
    pub fn line(&self, source: &str) -> usize {
        source.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count() + 1
    }
}

/// Collects every fault of a file, so that an author sees them all at once.
#[derive(Debug, Default)]
pub struct Problems(pub(super) Vec<Problem>);

impl Problems {
    pub fn add(&mut self, at: &Text, message: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Problem { span: at.span(), message: message.into(), fix: fix.into() });
    }
}

/// One string, or a list of them that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts(Vec<Text>);

impl Deref for Texts {
    type Target = [Text];

    fn deref(&self) -> &[Text] {
        &self.0
    }
}

impl JsonSchema for Texts {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Texts".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}, "minItems": 1})
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = spanned::<_, OneOrMany>(deserializer)?;
        let span = written.span();
        Ok(Self(match written.into_inner() {
            OneOrMany::One(text) => vec![Text(Spanned::new(span, text))],
            OneOrMany::Many(texts) => texts,
        }))
    }
}

/// Deserialised by hand, because an untagged enum would lose the spans.
enum OneOrMany {
    One(String),
    Many(Vec<Text>),
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrManyVisitor)
    }
}

struct OneOrManyVisitor;

impl<'de> Visitor<'de> for OneOrManyVisitor {
    type Value = OneOrMany;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string, or a list of one or more strings")
    }

    fn visit_str<E>(self, text: &str) -> Result<OneOrMany, E> {
        Ok(OneOrMany::One(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<OneOrMany, A::Error> {
        let texts: Vec<Text> = std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>()?;
        if texts.is_empty() { Err(serde::de::Error::invalid_length(0, &self)) } else { Ok(OneOrMany::Many(texts)) }
    }
}
