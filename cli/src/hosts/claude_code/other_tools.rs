//! The results of tools other than the shell. The `lean` level pages those of searches and MCP tools.

use serde_json::{Value, json};

use super::output;
use crate::hosts::event::{Event, Surround};

/// `None` if the result stays as it is.
pub fn page(event: &Event) -> Option<Value> {
    let response = &event.payload["tool_response"];
    let (place, text) = text_of(response)?;
    event.compact(event.of_tool(event.text("tool_name"), &text, Surround::default())?, |_, result| {
        let mut response = response.clone();
        let field = response.pointer_mut(&place)?;
        *field = if field.is_array() { json!(result.lines().collect::<Vec<_>>()) } else { result.into() };
        Some(output::replacing(response))
    })
}

/// The longest text of a response, and the pointer to it.
fn text_of(response: &Value) -> Option<(String, String)> {
    let blocks = (0..response.as_array().map_or(0, Vec::len)).map(|index| format!("/{index}/text"));
    let places = ["", "/content", "/filenames", "/file/content"].map(String::from).into_iter().chain(blocks);
    let texts = places.filter_map(|place| {
        let text = match response.pointer(&place)? {
            Value::Array(names) if place == "/filenames" => {
                names.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n")
            }
            text => text.as_str()?.to_owned(),
        };
        Some((place, text))
    });
    texts.max_by_key(|(_, text)| text.len())
}
