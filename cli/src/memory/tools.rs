//! The three tools that a model calls, in Hermes or over MCP.

use clap::ValueEnum;
use serde_json::{Value, json};

use super::caller::Caller;
use super::error::{Code, Error, Result};
use super::identity::Scope;
use super::record::{Draft, Layer, MAX_RESULTS, MemoryType, Query, Record, name_of};
use super::store::Store;

pub const SAVE: &str = "memory_save";
pub const RECALL: &str = "memory_recall";
pub const SEARCH: &str = "memory_search";
pub const NAMES: [&str; 3] = [SAVE, RECALL, SEARCH];

/// How much of each match an answer shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    Titles,
}

impl Detail {
    pub fn default_limit(self) -> usize {
        match self {
            Self::Full => 10,
            Self::Titles => 5,
        }
    }
}

/// `{name, description, parameters}` of each tool.
pub fn schemas() -> Vec<Value> {
    let strings = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let save = json!({
        "content": {"type": "string", "description": "One fact that makes sense by itself"},
        "type": {"type": "string", "enum": names::<MemoryType>(), "default": MemoryType::default()},
        "concepts": strings("More keywords to find it by"),
        "files": strings("Paths that it concerns"),
    });
    let lookup = |detail: Detail| {
        json!({
            "query": {"type": "string", "description": "Keywords that the memory would contain"},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_RESULTS, "default": detail.default_limit()},
            "targetLayer": {
                "type": "string",
                "enum": ["all", Layer::Memory, Layer::Observation],
                "description": "memory is what was saved; observation is past conversation",
            },
        })
    };
    vec![
        schema(SAVE, "Save a decision, preference or lesson for later conversations.", "content", save),
        schema(RECALL, "Recall the full text of matching memories and past turns.", "query", lookup(Detail::Full)),
        schema(SEARCH, "List the titles of matching memories and past turns.", "query", lookup(Detail::Titles)),
    ]
}

fn schema(name: &str, description: &str, required: &str, mut properties: Value) -> Value {
    properties["project"] = json!({"type": "string", "description": "Leave out for the current project"});
    properties["agentId"] = json!({"type": "string", "description": "Leave out for the current identity"});
    let parameters = json!({"type": "object", "properties": properties, "required": [required]});
    json!({"name": name, "description": description, "parameters": parameters})
}

pub fn call(store: &Store, caller: &Caller, name: &str, arguments: &Value) -> Result<Value> {
    let arguments = Arguments(arguments);
    let scope = || caller.scope(arguments.text("project")?, arguments.text("agentId")?);
    let detail = match name {
        SAVE => {
            caller.check_write()?;
            let scope = scope()?;
            return Ok(saved(&scope, &store.save(&scope, &arguments.draft()?)?));
        }
        RECALL => Detail::Full,
        SEARCH => Detail::Titles,
        _ => return Err(Code::InvalidArgument.because(format!("there is no memory tool named {name}"))),
    };
    let scope = scope()?;
    let records = store.search(&scope, &arguments.query(detail)?)?;
    let note = if records.is_empty() && caller.may_name_others { store.stranded_note(&scope)? } else { None };
    Ok(found(&scope, &records, detail, note))
}

pub fn saved(scope: &Scope, record: &Record) -> Value {
    let mut memory = json!(record);
    memory["project"] = json!(scope.project);
    memory["agentId"] = json!(scope.agent_id);
    json!({"success": true, "memory": memory})
}

pub fn found(scope: &Scope, records: &[Record], detail: Detail, note: Option<String>) -> Value {
    // A title repeats the start of the content, so an answer has only one of the two.
    let left_out: &[&str] = match detail {
        Detail::Full => &["sessionId", "title"],
        Detail::Titles => &["sessionId", "content", "concepts", "files"],
    };
    let mut results: Vec<Value> = records.iter().map(|record| json!(record)).collect();
    for fields in results.iter_mut().filter_map(Value::as_object_mut) {
        fields.retain(|name, _| !left_out.contains(&name.as_str()));
    }
    let mut answer = json!({"success": true, "project": scope.project, "results": results});
    if let Some(note) = note {
        answer["note"] = note.into();
    }
    answer
}

fn names<T: ValueEnum>() -> Vec<String> {
    T::value_variants().iter().cloned().map(name_of).collect()
}

/// Reads arguments as models really write them: `null` or `""` for none, a number in quotes, a list in one string.
struct Arguments<'a>(&'a Value);

impl Arguments<'_> {
    fn draft(&self) -> Result<Draft> {
        let kind = self.text("type")?.map(|name| MemoryType::from_str(name, true)).transpose();
        let unknown_kind = |_| must_be("type", &format!("one of {}", names::<MemoryType>().join(", ")));
        Ok(Draft {
            content: self.required("content")?,
            kind: kind.map_err(unknown_kind)?.unwrap_or_default(),
            concepts: self.list("concepts")?,
            files: self.list("files")?,
        })
    }

    fn query(&self, detail: Detail) -> Result<Query> {
        let limit = match &self.0["limit"] {
            Value::Null => Some(detail.default_limit()),
            Value::String(digits) => digits.trim().parse().ok(),
            other => other.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as usize),
        };
        let layer = self.text("targetLayer")?.filter(|name| !name.eq_ignore_ascii_case("all"));
        let layer = layer.map(|name| Layer::from_str(name, true)).transpose();
        Ok(Query {
            text: self.required("query")?,
            limit: limit.ok_or_else(|| must_be("limit", "a whole number"))?,
            layer: layer.map_err(|_| must_be("targetLayer", "all, memory or observation"))?,
        })
    }

    fn text(&self, name: &str) -> Result<Option<&str>> {
        match &self.0[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
            _ => Err(must_be(name, "a string")),
        }
    }

    fn required(&self, name: &str) -> Result<String> {
        self.text(name)?.map(String::from).ok_or_else(|| must_be(name, "given, and not empty"))
    }

    fn list(&self, name: &str) -> Result<Vec<String>> {
        match &self.0[name] {
            Value::Null => Ok(Vec::new()),
            Value::String(items) => Ok(items.split(',').map(String::from).collect()),
            other => serde_json::from_value(other.clone()).map_err(|_| must_be(name, "a list of strings")),
        }
    }
}

fn must_be(name: &str, expected: &str) -> Error {
    Code::InvalidArgument.because(format!("{name} must be {expected}"))
}
