//! Puts a result through the hooks' pipeline at each level, as a draft that stores nothing.

use squelch_engine::Level;

use super::PerLevel;
use crate::call::{Delivery, Hint, Storage, ToolCall};
use crate::compaction::Compaction;
use crate::config::keys;
use crate::conversation::{ConversationId, Conversations};
use crate::pipeline;
use crate::settings::Settings;
use crate::transcript::{Shown, ToolKind};

pub const NAMES: PerLevel<&str> = ["careful", "lean"];
const LEVELS: PerLevel<Level> = [Level::Careful, Level::Lean];

/// A smaller output, in bytes, takes less time than a thread takes to start.
const WORTH_A_THREAD: usize = 4_000;

/// The levels, with what one conversation has seen at each.
pub struct Levels {
    settings: PerLevel<Settings>,
    conversation: Option<ConversationId>,
    delivery: Delivery,
    /// What other tools have returned since the last result that was played.
    other_bytes: usize,
}

impl Levels {
    pub fn new(settings: &Settings, host: &str) -> Self {
        let at = |level| {
            let mut settings = settings.clone();
            (settings.options.level, settings.conversations) = (level, Conversations::in_memory());
            settings
        };
        let stores = settings.context.flag(&keys::HOSTS_EVIDENCE);
        let storage = if stores { Storage::Evidence { owner: None, hint: Hint::Shell } } else { Storage::Nothing };
        Self {
            settings: LEVELS.map(at),
            conversation: ConversationId::new(host, "replay", ""),
            delivery: Delivery { storage, source: host.into(), ..Delivery::default() },
            other_bytes: 0,
        }
    }

    /// `None` for a result that no hook would be given, or whose command is not known.
    pub fn play(&mut self, tool: &str, shown: &Shown, has_spare_core: bool) -> Option<PerLevel<Compaction>> {
        let call =
            ToolCall { conversation: self.conversation.clone(), status: shown.status.clone(), ..ToolCall::default() };
        let call = match shown.kind {
            ToolKind::Shell => ToolCall { command: shown.command?.into(), ..call },
            _ if self.settings.iter().any(|settings| settings.pages_tool(tool)) => {
                ToolCall { tool: Some(tool.into()), ..call }
            }
            _ => {
                self.other_bytes += shown.output.len();
                return None;
            }
        };
        let [careful, lean] = &self.settings;
        if let (Some(id), bytes @ 1..) = (&self.conversation, std::mem::take(&mut self.other_bytes)) {
            pipeline::note_other_text(lean, id, bytes);
        }
        let play = |settings| pipeline::draft(settings, &call, &self.delivery, shown.output.as_bytes()).rehearse();
        if !has_spare_core || shown.output.len() < WORTH_A_THREAD {
            return Some([play(careful), play(lean)]);
        }
        std::thread::scope(|scope| {
            let lean = scope.spawn(|| play(lean));
            Some([play(careful), lean.join().ok()?])
        })
    }

    pub fn forget(&self) {
        for settings in &self.settings {
            self.conversation.iter().for_each(|id| settings.conversations.forget(id));
        }
    }
}
