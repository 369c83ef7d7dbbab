//! The retrieval tools that a model calls, in any host.

use serde_json::Value;

use crate::context::Context;

/// `{name, description, parameters}` of `squelch_inspect`, `squelch_search` and `squelch_status`.
pub fn schemas() -> Vec<Value> {
    Vec::new()
}

/// Runs a tool. With an `owner`, it sees only that owner's records. An error's text is meant for the model.
pub fn call(_context: &Context, name: &str, _arguments: &Value, _owner: Option<&str>) -> anyhow::Result<String> {
    anyhow::bail!("unknown tool {name}")
}
