//! Compacts the texts inside a tool's result, for Hermes' hook and for `reduce-json`.

mod body;
mod cut;
mod hints;
mod identity;
mod json;
mod whole;

use serde_json::Value;

use body::Body;
pub use body::Verbosity;
use cut::{Cutter, Origin};
pub use cut::{Recovered, Subject};
pub use hints::unwrap_call;
use identity::{TERMINAL, identify};
pub use json::parse_strictly;
pub use whole::{Reduced, reduce, set_limits};

use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};

/// A tool's result as a host reports it. Each text in it that may be cut becomes a [`ToolCall`].
pub struct ToolResult<'a> {
    /// May be blank.
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub text: &'a str,
    /// What those calls have in common.
    pub call: ToolCall,
    pub verbosity: Verbosity,
}

pub struct Compacted {
    /// The new result.
    pub text: String,
    pub subject: Subject,
    /// Files that were skipped, and why the full text was not stored.
    pub warnings: Vec<String>,
}

/// `None` if the result stays as it is. `recover` is shown a result that is a JSON object.
pub fn compact_result(
    settings: &Settings,
    delivery: &Delivery,
    result: &ToolResult,
    recover: &dyn Fn(&Value) -> Option<Recovered>,
) -> Option<Compacted> {
    let is_named = !result.tool.trim().is_empty();
    // Most large results come from tools that are never cut, and need not be parsed.
    let named = if is_named { Some(identify(settings, result.tool, result.arguments)?) } else { None };
    let body = Body::new(result.text);
    let (tool, policy, arguments) = match named {
        Some(named) => named,
        None => {
            let inferred = hints::looks_like_terminal(&[&body.object]).then_some(TERMINAL);
            let arguments = if result.arguments.as_object().is_some_and(|members| !members.is_empty()) {
                result.arguments.clone()
            } else {
                hints::only_arguments(&body.object)?
            };
            identify(settings, hints::tool(&body.object).ok()?.or(inferred)?, &arguments)?
        }
    };
    // The host's word about a named call beats the payload's.
    let mut commands = hints::commands(&[&arguments]);
    if commands.is_empty() || !is_named {
        commands = hints::commands_within(&[&serde_json::json!({"args": arguments}), &body.object]);
    }
    let origin = Origin::new(tool, policy, commands, hints::status(&[&body.object]));
    let cutter = Cutter { settings, delivery, call: &result.call, origin: &origin, recovered: recover(&body.object) };
    let render = |[edits, _]: &[Vec<_>; 2]| body.render(settings, result.verbosity, result.text.into(), edits);
    let mut warnings = Vec::new();
    let committed = cutter.commit(cutter.draft(&[&body]), result.text, &mut warnings, render)?;
    Some(Compacted { text: committed.text, subject: committed.subject, warnings })
}
