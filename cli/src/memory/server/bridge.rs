//! The server's own MCP tools, passed through as they are. No scope applies to them.

use std::time::Duration;

use rmcp::model::{CallToolResult, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, invalid_response};
use super::list;
use crate::config::context::Context;
use crate::memory::error::Result;
use crate::memory::profile::Profile;

/// Some of these tools wait for a model on the server's side.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Bridge {
    client: Client,
}

impl Bridge {
    pub fn new(context: &Context, profile: &Profile) -> Result<Self> {
        Ok(Self { client: Client::new(context, profile)? })
    }

    /// A malformed definition is left out, since a client would refuse the whole list.
    pub fn tools(self) -> Result<Vec<Tool>> {
        Ok(list(&self.client.get(&["mcp", "tools"], &[])?, "tools")?.iter().flat_map(Tool::deserialize).collect())
    }

    pub fn call(mut self, name: &str, arguments: &Value) -> Result<CallToolResult> {
        self.client.timeout = CALL_TIMEOUT;
        let reply = self.client.post(&["mcp", "call"], &json!({"name": name, "arguments": arguments}))?;
        // The SDK would take a reply without content for an empty result.
        list(&reply, "content")?;
        serde_json::from_value(reply).map_err(|_| invalid_response("it is no MCP result"))
    }
}
