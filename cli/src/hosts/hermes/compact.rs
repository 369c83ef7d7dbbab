//! The late hook, the only one that sees a result after Hermes has redacted it.

use serde_json::Value;
use squelch_engine::{Size, Status};

use super::event::{Answer, Event, Level, Ran};
use super::rewrite::{Rewriter, Rewritten};
use super::slash::{Last, LastCompactions};
use super::{conversation, firewall, spill, switch};
use crate::call::{Delivery, ToolCall};
use crate::envelope::{self, Compacted, ToolResult};
use crate::noisegate;
use crate::settings::Settings;

pub fn transform(rewriter: &Rewriter, last: &LastCompactions, settings: &Settings, event: &Event) -> Answer {
    let rewritten = rewriter.finish(event);
    let parsed = rewritten.as_ref().and_then(|_| serde_json::from_str::<Value>(event.text("result")).ok());
    let ran = rewritten.as_ref().zip(parsed.as_ref()).and_then(|(call, result)| unrecorded_run(call, result));
    if event.is_nested_call() || !switch::is_on(settings) {
        return Answer { ran, ..Answer::default() };
    }
    let (context, mut settings) = (&settings.context, settings.clone());
    for name in noisegate::OPTION_NAMES {
        envelope::set_limits(&mut settings, &event.arguments, &format!("{name}_"));
    }
    let mut arguments = event.arguments["args"].clone();
    if let Some(call) = rewritten {
        if let Some(wrapped) = parsed.and_then(|result| compacted_by_wrap(&call, &result, &settings)) {
            last.insert(context.profile.clone(), wrapped.into());
            return Answer { ran, ..Answer::default() };
        }
        // The original ran after all, or other commands on its line printed much.
        arguments["command"] = call.proposal.original.into();
    }
    let result = ToolResult {
        tool: event.text("tool_name"),
        arguments: &arguments,
        text: event.text("result"),
        call: ToolCall { conversation: conversation::id(event), cwd: context.cwd.clone(), ..ToolCall::default() },
        verbosity: event.host.metadata,
    };
    let compacted = firewall::report(&settings, event, &result).or_else(|| {
        let storage = conversation::storage(context, event);
        let delivery =
            Delivery { storage, source: "hermes".into(), host_shows: event.host.shows, ..Delivery::default() };
        envelope::compact_result(&settings, &delivery, &result, &|result| spill::recover(context, result))
    });
    let Some(Compacted { text, subject, warnings }) = compacted else { return Answer { ran, ..Answer::default() } };
    last.insert(context.profile.clone(), Last::of(subject).into());
    let logged =
        (!warnings.is_empty()).then(|| Answer::logging(Level::Warning, format!("Squelch: {}", warnings.join("; "))));
    Answer { result: text.into(), ran, ..logged.unwrap_or_default() }
}

/// The command for Hermes' ledger of test runs, unless it never ran or Hermes knew it in its rewritten form.
fn unrecorded_run(call: &Rewritten, result: &Value) -> Option<Ran> {
    (result["exit_code"].is_i64() && result["error"].is_null() && result["verification_evidence"].is_null())
        .then(|| Ran { command: call.proposal.original.clone(), cwd: call.cwd.clone() })
}

/// Describes an output that is made of `wrap`'s results: it has their markers, and fits their budgets.
fn compacted_by_wrap(call: &Rewritten, result: &Value, settings: &Settings) -> Option<Last> {
    let output = result["output"].as_str()?;
    let is_marked = output.lines().any(|line| line.starts_with("[squelch") || line.starts_with("[noisegate"));
    // One budget more than there are wrappers leaves room for the line's other commands and Hermes' notes.
    let budgets = call.proposal.rewritten.matches(" wrap ").count() as u64 + 1;
    let fits = Size::of(output.as_bytes()).chars <= budgets.saturating_mul(settings.limits.max_chars as u64);
    (is_marked && fits).then(|| {
        let status = result["exit_code"].as_i64().and_then(|code| i32::try_from(code).ok()).map(Status::Exit);
        Last::wrapped(ToolCall { command: call.proposal.original.clone(), status, ..ToolCall::default() }, output)
    })
}
