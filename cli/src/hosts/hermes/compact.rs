//! The late hook, the only one that sees a result after Hermes has redacted it.

use serde_json::Value;
use squelch_engine::{Size, intercept};

use super::event::{Answer, Event, Ran};
use super::last::{Last, LastCompactions};
use super::rewrite::{Rewriter, Rewritten};
use super::{conversation, firewall, spill, switch};
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::envelope::{self, Compacted, ToolResult};
use crate::hosts::wrapping;
use crate::{evidence, noisegate};

/// Hermes and the shell add lines of their own to a result, such as one about a timeout.
const ROOM_FOR_NOTES: u64 = 1_000;

pub fn transform(rewriter: &Rewriter, last: &LastCompactions, settings: &Settings, event: &Event) -> Answer {
    let rewritten = rewriter.finish(event);
    let parsed = rewritten.as_ref().and_then(|_| serde_json::from_str::<Value>(event.text("result")).ok());
    let ran = rewritten.as_ref().zip(parsed.as_ref()).and_then(|(call, result)| unrecorded_run(call, result));
    if rewriter.recorder.finish(settings, event) || event.is_nested_call() || !switch::is_on(settings) {
        return Answer { ran, ..Answer::default() };
    }
    let (context, mut settings) = (&settings.context, settings.clone());
    for name in noisegate::OPTION_NAMES {
        envelope::set_limits(&mut settings, &event.arguments, &format!("{name}_"));
    }
    let mut arguments = event.arguments["args"].clone();
    if let Some(call) = rewritten {
        if parsed.is_some_and(|result| may_be_from_wrap(&call, &result, &settings)) {
            // `wrap` ran in another process, and its record is all that tells of its result.
            if let Some(record) = evidence::newest(context, None).ok().filter(|record| record.modified >= call.time) {
                last.insert(context.profile.clone(), Last::Stored(Some(record.id)).into());
            }
            return Answer { ran, ..Answer::default() };
        }
        // The original ran after all.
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
            Delivery { storage, source: "hermes".into(), host_shows: event.host.view(), ..Delivery::default() };
        envelope::compact_result(&settings, &delivery, &result, &|result| spill::recover(context, result))
    });
    let Some(Compacted { text, subject, warnings }) = compacted else { return Answer { ran, ..Answer::default() } };
    last.insert(context.profile.clone(), Last::Held(subject.into()).into());
    Answer { result: text.into(), ran, ..Answer::warning_of(&warnings) }
}

/// The command for Hermes' ledger of test runs, unless it never ran or Hermes knew it in its rewritten form.
fn unrecorded_run(call: &Rewritten, result: &Value) -> Option<Ran> {
    (result["exit_code"].is_i64() && result["error"].is_null() && result["verification_evidence"].is_null())
        .then(|| Ran { command: call.proposal.original.clone(), cwd: call.cwd.clone() })
}

/// Only for a lone command does a size far over any budget prove that `wrap` did not run.
fn may_be_from_wrap(call: &Rewritten, result: &Value, settings: &Settings) -> bool {
    let budget = settings.limits.max_chars.max(settings.catalog().budgets().answer_chars.unwrap_or_default()) as u64;
    let size = Size::of(result["output"].as_str().unwrap_or_default().as_bytes()).chars;
    let is_lone = || {
        intercept::outline(settings.catalog(), &call.proposal.original.as_str().into())
            .is_some_and(|line| !line.gains_by_parts)
    };
    wrapping::is_wrapped(&call.proposal.rewritten) && (size <= budget.saturating_add(ROOM_FOR_NOTES) || !is_lone())
}
