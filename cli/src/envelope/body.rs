//! One tool result, and the texts in it that may be cut.

use serde_json::{Map, Value, json};
use squelch_engine::Size;
use squelch_engine::protect::ToolPolicy;

use super::json;
use crate::call::settings::Settings;
use crate::noisegate::metadata::{Metadata, mode_name};

/// The key under which a linter's verdict, such as `lint`, holds its text.
const NESTED_TEXT: &str = "output";

/// How much a compacted result says about itself. The model pays for every key.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verbosity {
    Brief,
    /// Noisegate's keys.
    #[default]
    #[serde(other)]
    Full,
}

pub struct Body<'a> {
    pub text: &'a str,
    /// Null unless the text is a JSON object.
    pub object: Value,
    form: Form,
}

enum Form {
    Object,
    /// Not JSON at all.
    Plain,
    /// A JSON string, which must still be one afterwards.
    Quoted(String),
    Other,
}

/// A text in a body. The path is empty where the text is the whole body.
pub struct Field<'a> {
    pub path: Vec<&'a str>,
    pub text: &'a str,
}

/// A field's new text.
pub struct Edit {
    pub name: String,
    pub text: String,
    pub metadata: Metadata,
}

impl<'a> Body<'a> {
    pub fn new(text: &'a str) -> Self {
        match json::parse_strictly(text) {
            Some(object @ Value::Object(_)) => Self::of_object(text, object),
            Some(Value::String(inner)) => Self { text, object: Value::Null, form: Form::Quoted(inner) },
            None if !opens_like_json(text) => Self { text, object: Value::Null, form: Form::Plain },
            _ => Self { text, object: Value::Null, form: Form::Other },
        }
    }

    pub fn of_object(text: &'a str, object: Value) -> Self {
        Self { text, object, form: Form::Object }
    }

    pub fn fields<'b>(&'b self, policy: &'b ToolPolicy) -> Vec<Field<'b>> {
        let (names, is_diagnostics) = match policy {
            ToolPolicy::Compact { fields } => (fields, false),
            ToolPolicy::Diagnostics { fields } => (fields, true),
            _ => return Vec::new(),
        };
        let mut fields: Vec<Field> = Vec::new();
        match &self.form {
            Form::Plain if !is_diagnostics => fields.push(Field { path: Vec::new(), text: self.text }),
            Form::Quoted(text) if !is_diagnostics => fields.push(Field { path: Vec::new(), text }),
            _ => {}
        }
        for name in names {
            let mut path: Vec<&str> = name.split('.').collect();
            let mut value = path.iter().fold(&self.object, |value, &key| &value[key]);
            if is_diagnostics && value.is_object() {
                path.push(NESTED_TEXT);
                value = &value[NESTED_TEXT];
            }
            if let Some(text) = value.as_str().filter(|_| fields.iter().all(|field| field.path != path)) {
                fields.push(Field { path, text });
            }
        }
        fields
    }

    /// `text`, which is this body's with at most other members changed, after the edits.
    pub fn render(
        &self,
        settings: &Settings,
        verbosity: Verbosity,
        mut text: String,
        edits: &[Edit],
    ) -> Option<String> {
        let Some(first) = edits.first() else { return Some(text) };
        match self.form {
            Form::Plain => return Some(first.text.clone()),
            Form::Quoted(_) => return Some(json!(first.text).to_string()),
            Form::Object | Form::Other => {}
        }
        let mut fields = Map::new();
        for edit in edits {
            json::replace(&mut text, &edit.name.split('.').collect::<Vec<_>>(), &json!(edit.text).to_string())?;
            let mut metadata = edit.metadata.clone();
            // These follow from the other sizes.
            metadata.retain(|key, _| !key.starts_with("output_") && !key.starts_with("saved_"));
            fields.insert(edit.name.clone(), metadata.into());
        }
        let full = || {
            json!({
                "version": env!("CARGO_PKG_VERSION"),
                "compacted": true,
                "mode": mode_name(settings.mode),
                "original_result_chars": Size::of(self.text.as_bytes()).chars,
                "fields": fields,
            })
        };
        let metadata = if verbosity == Verbosity::Brief { json!({"compacted": true}) } else { full() };
        json::add_member(&mut text, settings.context.program(), &metadata)?;
        Some(text)
    }
}

/// Tells broken or ambiguous JSON, which stays exact, from a log that opens with `[INFO]`.
fn opens_like_json(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    text.starts_with('{') || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[', '"']))
}
