//! Routes each event to the part that answers it, and holds what they remember between events.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;

use super::context_window::ContextWindows;
use super::event::{Answer, Event, PROTOCOL};
use super::last::LastCompactions;
use super::rewrite::Rewriter;
use super::{compact, conversation, history, slash};
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::conversation::Conversations;
use crate::evidence::{self, IdKind, Store};
use crate::guard::Guard;
use crate::library;
use crate::memory::Providers;

pub struct Plugin {
    /// Found once: after an upgrade, the system reports the running file as deleted.
    binary: PathBuf,
    guard: Guard,
    memory: Providers,
    rewriter: Rewriter,
    last: LastCompactions,
    windows: ContextWindows,
}

impl Plugin {
    pub fn new() -> Self {
        Self {
            binary: std::env::current_exe().unwrap_or_else(|_| "squelch".into()),
            guard: Guard::default(),
            memory: Providers::default(),
            rewriter: Rewriter::default(),
            last: LastCompactions::default(),
            windows: ContextWindows::default(),
        }
    }

    pub fn handle(&self, process: &Context, event: &Event) -> anyhow::Result<Answer> {
        let context = &event.context(process);
        let notice = context.config_file().warning().or_else(|| untold_warnings(context, event));
        Ok(Answer { notice, ..self.answer(context, event)? })
    }

    fn answer(&self, context: &Context, event: &Event) -> anyhow::Result<Answer> {
        let settings = || Settings::resolve(context);
        let ask_guard = || self.guard.handle(context, &event.name, &event.arguments);
        Ok(match event.name.as_str() {
            "ping" => Answer::of(json!({"version": env!("CARGO_PKG_VERSION"), "protocol": PROTOCOL})),
            "register" => register(context),
            "pre_tool_call" => {
                ask_guard().map_or_else(|| self.rewriter.propose(&settings(), event, &self.binary), Answer::of)
            }
            "rewrite_check" => self.rewriter.decide(&settings(), event)?,
            "transform_terminal_output" => self.rewriter.recorder.transform(context.profile.clone(), &self.last, event),
            "pre_api_request" => {
                self.windows.observe(context, event);
                Answer::default()
            }
            "history" => history::clear(&settings(), event)?,
            "transform_tool_result" => compact::transform(&self.rewriter, &self.last, &settings(), event),
            "on_stream_delta" | "transform_llm_output" | "post_llm_call" | "pre_llm_call" => Answer::of(ask_guard()),
            "tool" => {
                let scope = conversation::scope(context, event);
                let arguments = &event.arguments["args"];
                Answer::of(evidence::tools::call(context, event.text("name"), arguments, scope.as_deref())?)
            }
            "command" => {
                let plugin = slash::Plugin { binary: &self.binary, rewriter: &self.rewriter, last: &self.last };
                Answer::of(slash::run(&plugin, &settings(), event.text("line"))?)
            }
            "memory" => Answer::of(self.memory.handle(context, &event.arguments)?),
            unknown => bail!("there is no event {unknown:?}"),
        })
    }
}

/// The project's rules that are not loaded, with the first result of a session for which that holds.
fn untold_warnings(context: &Context, event: &Event) -> Option<String> {
    let mut warnings = (event.name == "transform_tool_result").then(|| library::not_loaded_in_project(context))?;
    warnings.retain(|warning| Conversations::of(context).is_news("hermes", event.text("session_id"), warning));
    (!warnings.is_empty()).then(|| warnings.join("; "))
}

fn register(context: &Context) -> Answer {
    // Otherwise records would outlive their time in a profile that stores nothing more.
    Store::of(context, IdKind::Evidence).and_then(|store| store.expire()).ok();
    let tools = if context.flag(&keys::HERMES_EVIDENCE) { evidence::tools::schemas() } else { Vec::new() };
    let timeout = context.duration(&keys::HERMES_TIMEOUT);
    let mut answer = json!({"tools": tools, "timeout_ms": timeout.as_millis() as u64});
    if context.flag(&keys::HISTORY_CLEAR) {
        answer["clears"] = true.into();
    }
    Answer::of(answer)
}
