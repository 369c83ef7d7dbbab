//! One event of a host that starts a command for each, and its way through the pipeline.

use std::io::Read;
use std::path::PathBuf;

use serde_json::Value;
use squelch_engine::{Size, Status};

use crate::call::host_view::HostView;
use crate::call::settings::Settings;
use crate::call::{Delivery, Hint, Storage, ToolCall};
use crate::config::context::Context;
use crate::config::keys;
use crate::conversation::ConversationId;
use crate::library;
use crate::pipeline::{self, Draft};

pub struct Event {
    pub host: &'static str,
    pub settings: Settings,
    pub payload: Value,
}

/// A finished call, as a host's `decode` finds it in an event.
pub struct Decoded<'e> {
    pub call: ToolCall,
    pub output: Box<dyn Read + 'e>,
    pub host_shows: HostView,
    pub surround: Surround,
}

/// The lines that a host puts around an output.
#[derive(Default)]
pub struct Surround {
    pub head: String,
    pub foot: String,
}

impl Surround {
    pub fn around(&self, result: &str) -> String {
        format!("{}{}{}", self.head, result.strip_suffix('\n').unwrap_or(result), self.foot)
    }

    fn size(&self) -> Size {
        let text = self.around("");
        Size { chars: text.chars().count() as u64, lines: text.matches('\n').count() as u64 }
    }
}

impl Event {
    /// `None` while Squelch is switched off.
    pub fn new(host: &'static str, mut context: Context, payload: Value) -> Option<Self> {
        context.cwd = payload["cwd"].as_str().map(PathBuf::from);
        let settings = Settings::resolve(&context);
        (!settings.is_switched_off).then_some(Self { host, settings, payload })
    }

    pub fn context(&self) -> &Context {
        &self.settings.context
    }

    /// A string at the top of the payload; empty if there is none.
    pub fn text(&self, key: &str) -> &str {
        self.payload[key].as_str().unwrap_or_default()
    }

    /// The shell line, in the layout that Claude Code, Codex and Gemini CLI share. `None` for any other tool.
    pub fn command_of(&self, tool: &str) -> Option<&str> {
        self.payload["tool_input"]["command"].as_str().filter(|_| self.text("tool_name") == tool)
    }

    /// In that same layout, or in Copilot CLI's, where a subagent has a session of its own.
    pub fn conversation(&self) -> Option<ConversationId> {
        ConversationId::new(self.host, self.session(), self.text("agent_id"))
    }

    fn session(&self) -> &str {
        self.payload["sessionId"].as_str().unwrap_or(self.text("session_id"))
    }

    /// The rules that are not loaded, as far as the person has yet to hear of them in this session.
    ///
    /// Hosts show a message at the start of a session or with a result, so other events have none.
    pub fn untold_warnings(&self) -> Vec<String> {
        let shows_messages = ["SessionStart", "PostToolUse", "PostToolUseFailure", "AfterTool"]
            .contains(&self.text("hook_event_name"))
            || self.text("event") == "result"
            || self.payload["toolResult"].is_object();
        if !shows_messages {
            return Vec::new();
        }
        let loaded = Some(self.settings.warnings()).filter(|warnings| !warnings.is_empty());
        let mut warnings = loaded.unwrap_or_else(|| library::not_loaded_in_project(self.context()));
        let is_news = |warning: &String| self.settings.conversations.is_news(self.host, self.session(), warning);
        warnings.retain(|warning| self.session().is_empty() || is_news(warning));
        warnings
    }

    pub fn call(&self, command: &str, status: Option<Status>) -> ToolCall {
        let (conversation, cwd) = (self.conversation(), self.context().cwd.clone());
        ToolCall { conversation, command: command.into(), cwd, status, ..ToolCall::default() }
    }

    /// The result of a tool other than the shell, if it is one whose results are paged.
    pub fn of_tool<'e>(&self, tool: &str, text: &'e str, surround: Surround) -> Option<Decoded<'e>> {
        if !self.settings.pages_tool(tool) {
            pipeline::note_other_text(&self.settings, &self.conversation()?, text.len());
            return None;
        }
        let call = ToolCall { tool: Some(tool.into()), ..self.call("", None) };
        Some(Decoded { call, output: Box::new(text.as_bytes()), host_shows: HostView::default(), surround })
    }

    /// Compacts a call, and gives the reply that `encode` makes of its result. `None` if the original stands.
    pub fn compact<T>(&self, decoded: Decoded, encode: impl Fn(&Surround, &str) -> Option<T>) -> Option<T> {
        let (draft, surround) = self.draft(decoded);
        pipeline::deliver(vec![draft], |results| encode(&surround, &results[0].text()?))
    }

    /// A plugin says so if the model could not run a hint.
    pub fn storage(&self) -> Storage {
        match self.context().flag(&keys::HOSTS_EVIDENCE) {
            true if self.payload["is_out_of_reach"] == true => Storage::OutOfReach,
            true => Storage::Evidence { owner: None, hint: Hint::Shell },
            false => Storage::Nothing,
        }
    }

    pub fn draft(&self, decoded: Decoded) -> (Draft, Surround) {
        let Decoded { call, output, host_shows, surround } = decoded;
        let delivery = Delivery {
            storage: self.storage(),
            source: self.host.into(),
            host_shows,
            surround: surround.size(),
            ..Delivery::default()
        };
        let mut draft = pipeline::draft(&self.settings, &call, &delivery, output);
        draft.surround = (surround.head.clone(), surround.foot.clone());
        (draft, surround)
    }
}
