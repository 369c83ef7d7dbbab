//! Compacts the texts inside a tool's result, for Hermes' hook and for `reduce-json`.

mod body;
mod cut;
mod hints;
mod json;
mod whole;

use serde_json::Value;
use squelch_engine::Request;
use squelch_engine::protect::{ToolPolicy, tool_policy};

use body::Body;
use cut::{Cutter, Origin};
pub use hints::unwrap_call;
pub use json::parse_strictly;
pub use whole::{Reduced, reduce, set_limits};

use crate::context::Context;
use crate::pipeline::{self, Job};

/// The tool that a payload is taken to be from when it names none but has a command or an exit code.
const TERMINAL: &str = "terminal";

/// A tool call as a host reports it.
pub struct Call<'a> {
    /// May be blank.
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub result: &'a str,
}

/// What a host knows about a field that it has cut itself.
pub struct Recovered {
    pub field: &'static str,
    /// The text to compact in place of the field's.
    pub text: Option<String>,
    /// A marker line about what is lost for good.
    pub loss: Option<String>,
}

pub struct Compacted {
    /// The new result.
    pub text: String,
    pub subject: Subject,
    /// Files that were skipped, and why the full text was not stored.
    pub warnings: Vec<String>,
}

/// The longest text that was cut, and the request that it was cut under.
pub struct Subject {
    pub request: Request,
    pub text: String,
}

/// `None` if the result stays as it is. `recover` is shown a result that is a JSON object.
pub fn compact_result(
    context: &Context,
    job: &Job,
    call: &Call,
    recover: &dyn Fn(&Value) -> Option<Recovered>,
) -> Option<Compacted> {
    let is_named = !call.tool.trim().is_empty();
    // Most large results come from tools that are never cut, and need not be parsed.
    let named = if is_named { Some(identify(context, call.tool, call.arguments)?) } else { None };
    let body = Body::new(call.result);
    let (tool, policy, arguments) = match named {
        Some(named) => named,
        None => {
            let inferred = hints::looks_like_terminal(&[&body.object]).then_some(TERMINAL);
            let arguments = if call.arguments.as_object().is_some_and(|members| !members.is_empty()) {
                call.arguments.clone()
            } else {
                hints::only_arguments(&body.object)?
            };
            identify(context, hints::tool(&body.object).ok()?.or(inferred)?, &arguments)?
        }
    };
    // The host's word about a named call beats the payload's.
    let mut commands = hints::commands(&[&arguments]);
    if commands.is_empty() || !is_named {
        commands = hints::commands_within(&[&serde_json::json!({"args": arguments}), &body.object]);
    }
    let origin = Origin::new(tool, policy, commands, hints::status(&[&body.object]));
    let cutter = Cutter { context, job, origin: &origin, recovered: recover(&body.object) };
    let render = |[edits, _]: &[Vec<_>; 2]| body.render(context, job.request.mode, call.result.into(), edits);
    let committed = cutter.commit(cutter.draft(&[&body]), call.result, render)?;
    Some(Compacted { text: committed.text, subject: committed.subject, warnings: committed.warnings })
}

/// The real tool, its policy and its arguments, if any of its result may be cut.
fn identify(context: &Context, tool: &str, arguments: &Value) -> Option<(String, ToolPolicy, Value)> {
    let catalog = crate::library::load(context).catalog;
    let (tool, arguments) = unwrap_call(&catalog, tool, arguments)?;
    let policy = tool_policy(&catalog, &tool);
    let may_be_cut = matches!(policy, ToolPolicy::Compact { .. } | ToolPolicy::Diagnostics { .. });
    (may_be_cut && !pipeline::is_excluded(context, &tool)).then_some((tool, policy, arguments))
}
