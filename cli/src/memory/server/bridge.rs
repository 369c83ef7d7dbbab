//! The server's own MCP tools, passed through as they are. No scope applies to them.

use std::time::Duration;

use serde_json::{Value, json};

use super::client::Client;
use super::list;
use crate::context::Context;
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

    /// Tool definitions in MCP's format.
    pub fn tools(self) -> Result<Vec<Value>> {
        list(&self.client.get(&["mcp", "tools"], &[])?, "tools").cloned()
    }

    /// A tool result in MCP's format.
    pub fn call(mut self, name: &str, arguments: &Value) -> Result<Value> {
        self.client.timeout = CALL_TIMEOUT;
        let reply = self.client.post(&["mcp", "call"], &json!({"name": name, "arguments": arguments}))?;
        list(&reply, "content")?;
        Ok(reply)
    }
}
