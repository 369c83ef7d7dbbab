//! The loop guard's hooks and incident records.

mod answer;
pub mod incident;
mod prompt;
mod session_length;
mod streams;

use std::path::PathBuf;

use serde_json::{Value, json};
use squelch_engine::degeneracy::{Verdict, check_answer, check_arguments};

use crate::config::context::Context;
use crate::config::keys::{ALLOW_TOOLS, ASK_NEAR, GUARD_HOME};
use incident::{Action, Hook, Incident};
use streams::Streams;

/// The guard's state across the events of one host process.
#[derive(Default)]
pub struct Guard {
    streams: Streams,
}

impl Guard {
    /// Takes a Hermes hook's name and keyword arguments, and gives what that hook should return.
    ///
    /// `pre_llm_call` carries `message_count` in place of the history.
    pub fn handle(&self, context: &Context, hook: &str, arguments: &Value) -> Option<Value> {
        let text = |key: &str| arguments[key].as_str().unwrap_or_default();
        let session = text("session_id");
        match hook {
            _ if context.config_file().is_broken() => None,
            "pre_tool_call" => check_call(context, session, text("tool_name"), &arguments["args"]),
            "on_stream_delta" => {
                let response = format!("{} {}", text("turn_id"), arguments["iteration"]);
                self.streams.push(context, session, text("kind") == "reasoning", &response, text("delta"));
                None
            }
            "transform_llm_output" => self.check_output(context, session, text("response_text")).map(Value::from),
            "post_llm_call" => {
                self.streams.end_turn(context, session);
                None
            }
            "pre_llm_call" => {
                // An interrupted turn has no `post_llm_call`.
                self.streams.end_turn(context, session);
                let warning = session_length::warning(context, session, arguments["message_count"].as_u64()?)?;
                Some(json!({"context": warning}))
            }
            _ => None,
        }
    }

    /// Scores the text itself: the stream may have been absent, late or missing chunks.
    fn check_output(&self, context: &Context, session: &str, text: &str) -> Option<String> {
        let report = check_answer(text);
        let finding = report.finding.filter(|finding| finding.verdict != Verdict::Clean)?;
        let replacement = (finding.verdict == Verdict::Loop).then(|| answer::without_loops(text, &finding));
        let action = if replacement.is_some() { Action::Replaced } else { Action::Observed };
        let flagged = if replacement.is_some() { &text[..finding.bytes.end] } else { text };
        Incident::new(Hook::TransformLlmOutput, action, session, &finding, report.characters)
            .with_tail(context, flagged)
            .record(context);
        self.streams.mark_answered(context, session);
        replacement
    }
}

fn check_call(context: &Context, session: &str, tool: &str, arguments: &Value) -> Option<Value> {
    if context.list(&ALLOW_TOOLS).iter().any(|allowed| allowed == tool) {
        return None;
    }
    let worst = check_arguments(arguments);
    let finding = worst.report.finding.filter(|finding| finding.verdict != Verdict::Clean)?;
    let asks = finding.verdict == Verdict::Loop || context.flag(&ASK_NEAR);
    let action = if asks { Action::Asked } else { Action::Observed };
    let incident = Incident::new(Hook::PreToolCall, action, session, &finding, worst.report.characters);
    incident.with_tool(tool).record(context);
    asks.then(|| {
        // The key of hermes-degeneracy-guard, so that an "always" given to that plugin still holds.
        let rule_key = format!("degeneracy-guard:{tool}");
        json!({"action": "approve", "message": prompt::message(context, tool, &worst.path, &finding), "rule_key": rule_key})
    })
}

/// Holds the incident records and the session counter. It may not exist yet.
fn home(context: &Context) -> Option<PathBuf> {
    context.path(&GUARD_HOME).or_else(|| context.data_dir())
}

fn redact(context: &Context, text: &str) -> String {
    squelch_engine::redact::redact(&crate::library::load(context).catalog, text)
}
