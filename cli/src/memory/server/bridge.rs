//! The server's own MCP tools, passed through as they are. No scope applies to them.

use std::time::Duration;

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

    /// Tool definitions in MCP's format. A malformed one is left out, since a client would refuse the whole list.
    pub fn tools(self) -> Result<Vec<Value>> {
        let is_tool = |tool: &&Value| tool["name"].is_string() && tool["inputSchema"].is_object();
        Ok(list(&self.client.get(&["mcp", "tools"], &[])?, "tools")?.iter().filter(is_tool).cloned().collect())
    }

    /// A tool result in MCP's format.
    pub fn call(mut self, name: &str, arguments: &Value) -> Result<Value> {
        self.client.timeout = CALL_TIMEOUT;
        let reply = self.client.post(&["mcp", "call"], &json!({"name": name, "arguments": arguments}))?;
        if !list(&reply, "content")?.iter().all(|block| block["type"].is_string()) {
            return Err(invalid_response("it is no MCP result"));
        }
        Ok(reply)
    }
}
