//! The results of searches and MCP tools, which the `lean` level pages.

use serde_json::{Value, json};

use super::output;
use crate::hosts::event::{Event, Surround};

/// `None` if the result stays as it is.
pub fn page(event: &Event) -> Option<Value> {
    let (tool, response) = (event.text("tool_name"), &event.payload["tool_response"]);
    if !event.settings.pages_tool(tool) {
        return None;
    }
    let (place, text) = if let Some(content) = response["content"].as_str() {
        ("/content", content.to_owned())
    } else if let Some(names) = response["filenames"].as_array() {
        ("/filenames", names.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n"))
    } else {
        let [block] = &response.as_array()?[..] else { return None };
        ("/0/text", block["text"].as_str()?.to_owned())
    };
    event.compact(event.of_tool(tool, &text, Surround::default())?, |_, result| {
        let mut response = response.clone();
        let field = response.pointer_mut(place)?;
        *field = if field.is_array() { json!(result.lines().collect::<Vec<_>>()) } else { result.into() };
        Some(output::replacing(response))
    })
}
