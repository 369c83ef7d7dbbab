//! The tools on offer: evidence always, memory when enabled, and a memory server's own on request.

use std::io::Write;

use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations};
use serde_json::Value;

use crate::config::context::Context;
use crate::config::keys::{ALLOW_OTHER_IDENTITIES, MCP_BRIDGE};
use crate::evidence;
use crate::memory;
use crate::memory::caller::Caller;
use crate::memory::error::Result;
use crate::memory::profile::Profile;
use crate::memory::server::Bridge;
use crate::memory::setup::{self, BackendKind};
use crate::memory::store::Store;

pub struct Toolbox {
    context: Context,
    memory: bool,
    bridge: bool,
}

impl Toolbox {
    /// `memory` is the user's explicit wish. Without one, a profile that was named and has memory set up enables it.
    pub fn new(context: &Context, memory: Option<bool>, bridge: bool) -> Self {
        let profile = Profile::outside_hermes(context);
        let is_named = context.profile.is_some() || context.var("HERMES_HOME").is_some();
        // A broken set-up counts, so that the tools are there to say what is wrong.
        let is_set_up = profile.as_ref().is_ok_and(|profile| !matches!(setup::recorded(profile), Ok(None)));
        let memory = memory.unwrap_or(bridge || (is_named && is_set_up));

        let store = profile.ok().filter(|_| memory).and_then(|profile| Store::open(context, &profile).ok());
        if let Some(warning) = store.as_ref().and_then(|store| store.warning.as_ref()) {
            warn(warning);
        }
        let has_server = store.is_some_and(|store| store.kind() == BackendKind::Server);
        if bridge && !has_server {
            warn("there is nothing to bridge, because this profile has no usable AgentMemory server");
        }
        Self { context: context.clone(), memory, bridge: has_server && (bridge || context.flag(&MCP_BRIDGE)) }
    }

    pub(super) fn list(&self) -> Vec<Tool> {
        let mut schemas = evidence::tools::schemas();
        if self.memory {
            schemas.extend(memory::tools::schemas());
        }
        let mut tools: Vec<Tool> = schemas.iter().map(own_tool).collect();
        if self.bridge {
            // A dead server must not take the evidence tools with it.
            let definitions = self.bridge().and_then(Bridge::tools).unwrap_or_else(|error| {
                warn(&format!("the server's own tools are not listed: {error}"));
                Vec::new()
            });
            let is_new = |tool: &Tool| !schemas.iter().any(|own| own["name"] == *tool.name);
            tools.extend(definitions.into_iter().filter(is_new));
        }
        tools
    }

    /// `None` if there is no such tool.
    pub(super) fn call(&self, name: &str, arguments: &Value) -> Option<CallToolResult> {
        let outcome = if evidence::tools::schemas().iter().any(|schema| schema["name"] == name) {
            let text = evidence::tools::call(&self.context, name, arguments, None);
            text.map(success).map_err(|error| format!("{error:#}"))
        } else if self.memory && memory::tools::NAMES.contains(&name) {
            self.call_memory(name, arguments).map_err(|error| error.to_json().to_string())
        } else if self.bridge {
            self.bridge().and_then(|bridge| bridge.call(name, arguments)).map_err(|error| error.to_json().to_string())
        } else {
            return None;
        };
        Some(outcome.unwrap_or_else(|text| CallToolResult::error(vec![ContentBlock::text(text)])))
    }

    fn call_memory(&self, name: &str, arguments: &Value) -> Result<CallToolResult> {
        let profile = Profile::outside_hermes(&self.context)?;
        let mut caller = Caller::owner(&self.context, &profile)?;
        // MCP does not say who is asking, and behind a gateway it could be anyone.
        caller.may_name_others = self.context.flag(&ALLOW_OTHER_IDENTITIES);
        let answer = memory::tools::call(&Store::open(&self.context, &profile)?, &caller, name, arguments)?;
        Ok(success(answer.to_string()))
    }

    fn bridge(&self) -> Result<Bridge> {
        Bridge::new(&self.context, &Profile::outside_hermes(&self.context)?)
    }
}

fn own_tool(schema: &Value) -> Tool {
    let text = |field: &str| schema[field].as_str().unwrap_or_default().to_owned();
    let parameters = schema["parameters"].as_object().cloned().unwrap_or_default();
    let hints = ToolAnnotations::new().read_only(schema["name"] != memory::tools::SAVE);
    Tool::new(text("name"), text("description"), parameters).annotate(hints.destructive(false).open_world(false))
}

fn success(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

/// Hosts keep a server's stderr as its log.
fn warn(message: &str) {
    writeln!(std::io::stderr(), "squelch: {message}").ok();
}
