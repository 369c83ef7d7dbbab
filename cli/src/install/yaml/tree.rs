//! A YAML document as values that know where in the text they are.

use std::collections::HashMap;

use serde_json::{Map, Value};
use yaml_rust2::Event;
use yaml_rust2::parser::Parser;
use yaml_rust2::scanner::TScalarStyle;

use super::lines::{Lines, quoted_length};
use crate::install::edit::EditError;

/// The reader recurses, and no settings file nests nearly this deep.
pub const MAX_DEPTH: usize = 64;
/// Aliases of aliases multiply, so a small file could fill memory.
pub const MAX_ALIASED_VALUES: usize = 100_000;

pub struct Node {
    /// Byte offsets. A block collection runs from its first child to its last.
    pub start: usize,
    pub end: usize,
    pub value: Value,
    pub shape: Shape,
}

pub enum Shape {
    Scalar,
    Alias,
    List { flow: bool, items: Vec<Node> },
    Mapping { flow: bool, entries: Vec<Entry> },
}

pub struct Entry {
    pub key: Node,
    /// Just past the colon.
    pub colon: usize,
    pub value: Node,
}

/// `None` if the text holds no document.
pub fn parse(text: &str) -> Result<Option<Node>, EditError> {
    let lines = Lines::of(text);
    let parser = Parser::new_from_str(&lines.padded_text);
    let mut reader = Reader { text, lines: &lines, parser, anchors: HashMap::new(), aliased_values: 0 };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            _ if root.is_some() => return Err(EditError::Syntax("it holds more than one document".into())),
            (event, at) => root = Some(reader.node(event, at, 0)?),
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<std::str::Chars<'a>>,
    lines: &'a Lines<'a>,
    anchors: HashMap<usize, Value>,
    aliased_values: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<(Event, usize), EditError> {
        let (event, marker) = self
            .parser
            .next_token()
            .map_err(|error| EditError::Syntax(format!("line {}: {}", error.marker().line(), error.info())))?;
        Ok((event, self.lines.offset(marker)))
    }

    fn node(&mut self, event: Event, start: usize, depth: usize) -> Result<Node, EditError> {
        if depth > MAX_DEPTH {
            return Err(EditError::Syntax(format!("it nests more than {MAX_DEPTH} levels deep")));
        }
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => (self.scalar(text, style, start), anchor),
            Event::SequenceStart(anchor, _) => (self.list(start, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(start, depth)?, anchor),
            Event::Alias(anchor) => (self.alias(anchor, start)?, 0),
            _ => return Err(EditError::Syntax("it ends inside a value".into())),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.value.clone());
        }
        Ok(node)
    }

    fn scalar(&self, text: String, style: TScalarStyle, start: usize) -> Node {
        let source = &self.text[start..];
        let length = match style {
            TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => quoted_length(source),
            // Folding changes only white space, so the scalar ends with its last word.
            _ => text
                .split_whitespace()
                .fold(0, |at, word| source[at..].find(word).map_or(at, |to| at + to + word.len())),
        };
        let value = match style {
            TScalarStyle::Plain => plain_value(text),
            TScalarStyle::Literal | TScalarStyle::Folded => self.block_text(text, start, start + length).into(),
            _ => text.into(),
        };
        Node { start, end: start + length, value, shape: Shape::Scalar }
    }

    /// At the end of the file, the parser supplies a line end that PyYAML does not. An appended line must not add one.
    fn block_text(&self, mut text: String, start: usize, end: usize) -> String {
        let column = |at: usize| at - self.text[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1);
        let rest = &self.text[end..];
        let is_supplied = if start == end && rest.starts_with(['|', '>']) {
            // It is empty, and placed at its header, whose line end is not its own.
            rest.replace("\r\n", "\n").matches(['\r', '\n']).count() == 1
                || !rest.split_whitespace().take(1).any(|header| header.contains('+'))
        } else {
            rest.trim_start().is_empty() && column(self.text.len()) >= column(start).max(1)
        };
        if is_supplied && text.ends_with('\n') {
            text.pop();
        }
        text
    }

    fn alias(&mut self, anchor: usize, start: usize) -> Result<Node, EditError> {
        let value = self.anchors.get(&anchor).ok_or(EditError::Syntax("an alias refers to its own parent".into()))?;
        self.aliased_values += count(value);
        if self.aliased_values > MAX_ALIASED_VALUES {
            return Err(EditError::Syntax(format!("its aliases expand to over {MAX_ALIASED_VALUES} values")));
        }
        let source = &self.text[start..];
        let length = source.find([' ', '\t', '\r', '\n', ',', ']', '}']).unwrap_or(source.len());
        Ok(Node { start, end: start + length, value: value.clone(), shape: Shape::Alias })
    }

    /// The children up to the collection's end, and the offset of that end.
    fn children(&mut self, depth: usize) -> Result<(Vec<Node>, usize), EditError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, at) => return Ok((children, at)),
                (event, at) => children.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    fn list(&mut self, open: usize, depth: usize) -> Result<Node, EditError> {
        let (items, close) = self.children(depth)?;
        let flow = self.text[open..].starts_with('[') && self.text[close..].starts_with(']');
        let (start, end) = match (items.first(), items.last()) {
            (Some(first), Some(last)) if !flow => (first.start, last.end),
            _ => (open, close + usize::from(flow)),
        };
        let value = items.iter().map(|item| item.value.clone()).collect();
        Ok(Node { start, end, value, shape: Shape::List { flow, items } })
    }

    fn mapping(&mut self, open: usize, depth: usize) -> Result<Node, EditError> {
        let (children, close) = self.children(depth)?;
        let mut children = children.into_iter();
        let entries: Vec<Entry> = std::iter::from_fn(|| Some(self.entry(children.next()?, children.next()?))).collect();
        let flow = self.text[open..].starts_with('{') && self.text[close..].starts_with('}');
        let (start, end) = match (entries.first(), entries.last()) {
            (Some(first), Some(last)) if !flow => (first.key.start, last.value.end),
            _ => (open, close + usize::from(flow)),
        };
        Ok(Node { start, end, value: mapping_value(&entries), shape: Shape::Mapping { flow, entries } })
    }

    fn entry(&self, key: Node, mut value: Node) -> Entry {
        let after_key = self.text[key.end..].trim_start_matches([' ', '\t']);
        let colon = after_key.strip_prefix(':').map_or(key.end, |rest| self.text.len() - rest.len());
        // The parser puts an omitted value at the next token, which may be lines away.
        if value.start == value.end && value.value.is_null() {
            (value.start, value.end) = (colon, colon);
        }
        Entry { key, colon, value }
    }
}

/// As PyYAML reads it: the last of two equal keys wins, and own keys win over merged ones.
fn mapping_value(entries: &[Entry]) -> Value {
    let (merges, own): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.key.value == "<<");
    let mut values = Map::new();
    for merge in merges {
        let sources = merge.value.value.as_array().map_or(std::slice::from_ref(&merge.value.value), Vec::as_slice);
        values.extend(sources.iter().rev().filter_map(Value::as_object).flat_map(Map::clone));
    }
    for Entry { key, value, .. } in own {
        values.insert(key.value.as_str().map_or_else(|| key.value.to_string(), String::from), value.value.clone());
    }
    Value::Object(values)
}

/// By YAML 1.1, which Hermes reads.
pub fn plain_value(text: String) -> Value {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ => text.parse().map_or(Value::String(text), Value::Number),
    }
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(entries) => entries.values().map(count).sum(),
        _ => 0,
    }
}
