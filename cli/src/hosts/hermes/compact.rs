//! The late hook, the only one that sees a result after Hermes has redacted it.

use serde_json::Value;
use squelch_engine::{Limits, Request, Size, Status};

use super::dispatch::Plugin;
use super::event::{Answer, Event, Level, Ran};
use super::rewrite::Rewritten;
use super::slash::Last;
use super::{conversation, firewall, settings, spill};
use crate::context::Context;
use crate::envelope::{self, Call, Compacted};
use crate::pipeline::{self, Job};

pub fn transform(plugin: &Plugin, context: &Context, event: &Event) -> Answer {
    let rewritten = plugin.rewriter.finish(event);
    let parsed = rewritten.as_ref().and_then(|_| serde_json::from_str::<Value>(event.text("result")).ok());
    let ran = rewritten.as_ref().zip(parsed.as_ref()).and_then(|(call, result)| unrecorded_run(call, result));
    if event.is_nested_call() || !settings::is_on(context) {
        return Answer { ran, ..Answer::default() };
    }
    let mut request = pipeline::request(context);
    for prefix in ["noisegate_", "squelch_"] {
        envelope::set_limits(&mut request.limits, &event.arguments, prefix);
    }
    let mut arguments = event.arguments["args"].clone();
    if let Some(call) = rewritten {
        if let Some(last) = parsed.and_then(|result| compacted_by_wrap(&call, &result, &request)) {
            plugin.last.insert(context.profile.clone(), last.into());
            return Answer { ran, ..Answer::default() };
        }
        // The original ran after all, or other commands on its line printed much.
        arguments["command"] = call.proposal.original.into();
    }
    let call = Call { tool: event.text("tool_name"), arguments: &arguments, result: event.text("result") };
    let compacted = firewall::report(context, event, &call).or_else(|| {
        if surely_fits(call.result, &request.limits) {
            return None;
        }
        let keep = conversation::keep(context, event);
        let job = Job { request, keep, source: "hermes".into(), host_shows: event.host.shows, ..Job::default() };
        envelope::compact_result(context, &job, &call, &|result| spill::recover(context, result))
    });
    let Some(Compacted { text, subject, warnings }) = compacted else { return Answer { ran, ..Answer::default() } };
    plugin.last.insert(context.profile.clone(), Last::of(subject).into());
    let logged =
        (!warnings.is_empty()).then(|| Answer::logging(Level::Warning, format!("Squelch: {}", warnings.join("; "))));
    Answer { result: text.into(), ran, ..logged.unwrap_or_default() }
}

/// Spares most results the loading of rules. A line break inside a JSON string takes a backslash.
fn surely_fits(result: &str, limits: &Limits) -> bool {
    result.len() <= limits.max_chars && memchr::memchr2_iter(b'\\', b'\n', result.as_bytes()).count() < limits.max_lines
}

/// The command for Hermes' ledger of test runs, unless it never ran or Hermes knew it in its rewritten form.
fn unrecorded_run(call: &Rewritten, result: &Value) -> Option<Ran> {
    (result["exit_code"].is_i64() && result["error"].is_null() && result["verification_evidence"].is_null())
        .then(|| Ran { command: call.proposal.original.clone(), cwd: call.cwd.clone() })
}

/// Describes an output that is made of `wrap`'s results: it has their markers, and fits their budgets.
fn compacted_by_wrap(call: &Rewritten, result: &Value, request: &Request) -> Option<Last> {
    let output = result["output"].as_str()?;
    let is_marked = output.lines().any(|line| line.starts_with("[squelch") || line.starts_with("[noisegate"));
    // One budget more than there are wrappers leaves room for the line's other commands and Hermes' notes.
    let budgets = call.proposal.rewritten.matches(" wrap ").count() as u64 + 1;
    let fits = Size::of(output.as_bytes()).chars <= budgets.saturating_mul(request.limits.max_chars as u64);
    (is_marked && fits).then(|| {
        let status = result["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok()).map(Status::Exit);
        Last::wrapped(Request { command: call.proposal.original.clone(), status, ..request.clone() }, output)
    })
}
