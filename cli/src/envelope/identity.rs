//! Which tool a payload is really from.

use serde_json::Value;
use squelch_engine::protect::{ToolPolicy, tool_policy};

use super::hints::unwrap_call;
use crate::call::settings::Settings;

/// The tool that a payload is taken to be from when it names none but has a command or an exit code.
pub const TERMINAL: &str = "terminal";

/// The real tool, its policy and its arguments, if any of its result may be cut.
pub fn identify(settings: &Settings, tool: &str, arguments: &Value) -> Option<(String, ToolPolicy, Value)> {
    let (tool, arguments) = unwrap_call(settings.catalog(), tool, arguments)?;
    let policy = tool_policy(settings.catalog(), &tool);
    let may_be_cut = matches!(policy, ToolPolicy::Compact { .. } | ToolPolicy::Diagnostics { .. });
    (may_be_cut && !settings.excludes(&tool)).then_some((tool, policy, arguments))
}
