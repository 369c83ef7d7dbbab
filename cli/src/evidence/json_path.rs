//! Answers with the value at a path in a record of JSON, which may be all on one line.

use std::fmt;

use anyhow::{Context as _, bail, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use squelch_engine::plan::Reply;
use squelch_engine::text::json;

use super::inspect::marker;
use super::{Caller, Record};
use crate::config::context::Context;

const SYNTAX: &str = r#"write it like .items[3].name, .items[10:20] or .["odd key"]"#;
/// The keys that an error or a marker lists.
const MAX_KEYS: usize = 60;

enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(i64),
    /// Of an array's elements or a string's characters. It ends a path.
    Slice(Option<i64>, Option<i64>),
}

/// Values are slices of the stored text, so numbers and the order of keys stay as they were printed.
enum Node<'t> {
    Value(&'t str),
    /// Several documents in a row, which count as an array.
    Documents(Vec<&'t str>),
}

/// The value as it was printed, or a string's text. Past `max_bytes` it gives whole parts, and says how to go on.
pub fn inspect_path(
    context: &Context,
    record: &Record,
    path: &str,
    max_bytes: usize,
    caller: &Caller,
) -> anyhow::Result<String> {
    let mut steps = parse(path).with_context(|| format!("bad path {path:?}: {SYNTAX}"))?;
    let slice = steps.pop_if(|step| matches!(step, Step::Slice(..)));
    ensure!(record.extent.missing().next().is_none(), "{} is stored only in part; read it by lines", record.id);
    let bytes: Vec<u8> = record.lines().flat_map(|(_, line)| line).copied().collect();
    let text = String::from_utf8_lossy(&bytes);
    let mut node = documents(&text).with_context(|| format!("{} is not whole JSON; read it by lines", record.id))?;
    let mut walked = String::new();
    for step in &steps {
        node = Node::Value(
            node.child(step).with_context(|| format!("there is no {}", spelt(&format!("{walked}{step}"))))?,
        );
        walked += &step.to_string();
    }

    let command = |step: Step| caller.inspect_path(record.id.as_str(), &spelt(&format!("{walked}{step}")));
    let range = |length: usize| match slice {
        Some(Step::Slice(from, to)) => {
            let start = from.map_or(0, |from| place(from, length));
            start..to.map_or(length, |to| place(to, length)).max(start)
        }
        _ => 0..length,
    };
    let onward = |next: usize, end: usize| Step::Slice(Some(next as i64), Some(end as i64));
    if let Node::Value(value) = node {
        if let Ok(string) = serde_json::from_str::<String>(value) {
            let wanted = range(string.chars().count());
            let part: String = string.chars().skip(wanted.start).take(wanted.len()).collect();
            let shown = &part[..part.floor_char_boundary(max_bytes.max(4))];
            let next = wanted.start + shown.chars().count();
            let more = Reply::MoreCharacters { from: next, command: command(onward(next, wanted.end)) };
            let more = (next < wanted.end).then(|| marker(context, more));
            return Ok(format!("{}\n{}", shown.strip_suffix('\n').unwrap_or(shown), more.unwrap_or_default()));
        }
        if slice.is_none() && (value.len() <= max_bytes || !value.starts_with(['[', '{'])) {
            return Ok(format!("{value}\n"));
        }
    }

    let mut answer = String::new();
    if let (Ok(Members(members)), None) = (node.members(), &slice) {
        let mut left_out = Vec::new();
        for (key, value) in members {
            let line = format!("{}: {}\n", serde_json::Value::from(key.as_str()), value.get());
            if answer.len() + line.len() <= max_bytes { answer += &line } else { left_out.push(key) }
        }
        if let Some(first) = left_out.first() {
            let command = command(Step::Key(first.clone()));
            answer += &marker(context, Reply::LargeMembers { keys: listed(&left_out), command });
        }
        return Ok(answer);
    }
    let elements = node.elements()?;
    let wanted = range(elements.len());
    ensure!(!wanted.is_empty(), "that range is empty: the array has {} elements", elements.len());
    for index in wanted.clone() {
        if answer.len() + elements[index].len() < max_bytes {
            answer.extend([elements[index], "\n"]);
        } else if index == wanted.start {
            let (bytes, command) = (elements[index].len(), command(Step::Index(index as i64)));
            answer += &marker(context, Reply::LargeElement { index, bytes, command });
        } else {
            let command = command(onward(index, wanted.end));
            answer += &marker(context, Reply::MoreElements { from: index, total: elements.len(), command });
            break;
        }
    }
    Ok(answer)
}

/// Values are read with serde, so each document must be one that it accepts.
fn documents(text: &str) -> Option<Node<'_>> {
    let is_strict = |document: &&str| serde_json::from_str::<&RawValue>(document).is_ok();
    let documents = json::documents(text).filter(|all| all.iter().all(is_strict))?;
    match documents[..] {
        [] => None,
        [only] => Some(Node::Value(only)),
        _ => Some(Node::Documents(documents)),
    }
}

impl<'t> Node<'t> {
    fn child(&self, step: &Step) -> anyhow::Result<&'t str> {
        match step {
            Step::Key(wanted) => {
                let Members(members) = self.members()?;
                let keys = || listed(&members.iter().map(|(key, _)| key.clone()).collect::<Vec<_>>());
                let found = members.iter().rfind(|(key, _)| key == wanted).map(|(_, value)| value.get());
                found.with_context(|| format!("the keys are {}", keys()))
            }
            Step::Index(index) => {
                let elements = self.elements()?;
                let index = if *index < 0 { index + elements.len() as i64 } else { *index };
                let found = usize::try_from(index).ok().and_then(|index| elements.get(index).copied());
                found.with_context(|| format!("the array has {} elements, from 0", elements.len()))
            }
            Step::Slice(..) => bail!("a range can only end a path"),
        }
    }

    fn members(&self) -> anyhow::Result<Members<'t>> {
        let Self::Value(value) = self else { bail!("the record is a row of documents; start the path with .[0]") };
        serde_json::from_str(value).ok().context("that is not an object")
    }

    fn elements(&self) -> anyhow::Result<Vec<&'t str>> {
        match self {
            Self::Documents(documents) => Ok(documents.clone()),
            Self::Value(value) => {
                let elements: Vec<&RawValue> = serde_json::from_str(value).ok().context("that is not an array")?;
                Ok(elements.into_iter().map(RawValue::get).collect())
            }
        }
    }
}

/// An object's members in their order.
struct Members<'t>(Vec<(String, &'t RawValue)>);

impl<'t> Deserialize<'t> for Members<'t> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'t> Visitor<'t> for Members<'t> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// The syntax of `jq`. The first dot may be left out, or be JSONPath's `$`.
fn parse(path: &str) -> Option<Vec<Step>> {
    let path = path.trim();
    let mut rest =
        path.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).unwrap_or(path);
    let mut steps = Vec::new();
    while !(rest.is_empty() || (rest == "." && steps.is_empty())) {
        rest = rest.strip_prefix('.').unwrap_or(rest);
        let bracketed = rest.strip_prefix('[');
        let inner = bracketed.unwrap_or(rest);
        let (step, length) = if inner.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(inner).into_iter();
            (Step::Key(strings.next()?.ok()?), strings.byte_offset())
        } else if bracketed.is_some() {
            let inside = &inner[..inner.find(']')?];
            let bound =
                |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
            match inside.split_once(':').or(inside.is_empty().then_some(("", ""))) {
                Some((from, to)) => (Step::Slice(bound(from)?, bound(to)?), inside.len()),
                None => (Step::Index(bound(inside)??), inside.len()),
            }
        } else {
            let length = Some(inner.find(['.', '[']).unwrap_or(inner.len())).filter(|&length| length > 0)?;
            (Step::Key(inner[..length].into()), length)
        };
        rest = if bracketed.is_some() { inner[length..].strip_prefix(']')? } else { &inner[length..] };
        steps.push(step);
    }
    Some(steps)
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bound = |bound: &Option<i64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
        match self {
            Self::Key(key) if !key.is_empty() && key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') => {
                write!(out, ".{key}")
            }
            Self::Key(key) => write!(out, "[{}]", serde_json::Value::from(key.as_str())),
            Self::Index(index) => write!(out, "[{index}]"),
            Self::Slice(from, to) => write!(out, "[{}:{}]", bound(from), bound(to)),
        }
    }
}

fn spelt(steps: &str) -> String {
    if steps.starts_with('.') { steps.into() } else { format!(".{steps}") }
}

/// Where a bound of a slice lies among `length` things.
fn place(bound: i64, length: usize) -> usize {
    let distance = usize::try_from(bound.unsigned_abs()).unwrap_or(usize::MAX);
    if bound < 0 { length.saturating_sub(distance) } else { distance.min(length) }
}

fn listed(keys: &[String]) -> String {
    let named: Vec<_> = keys.iter().take(MAX_KEYS).map(|key| format!("{key:?}")).collect();
    let more = keys.len().checked_sub(MAX_KEYS).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    named.join(", ") + &more.unwrap_or_default()
}
