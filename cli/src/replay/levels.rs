//! Puts a result through the hooks' pipeline at each level, as a draft that stores nothing.

use squelch_engine::{Level, Treatment};

use super::PerLevel;
use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::call::{Delivery, Hint, Storage, ToolCall};
use crate::config::keys;
use crate::conversation::{ConversationId, Conversations};
use crate::pipeline;
use crate::transcript::{Shown, ToolKind};

pub const NAMES: PerLevel<&str> = ["careful", "lean"];
const LEVELS: PerLevel<Level> = [Level::Careful, Level::Lean];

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
            (settings.level, settings.conversations) = (level, Conversations::in_memory());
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

    /// `None` for a result that no hook would be given, that a script uses, or whose command is not known.
    pub fn play(&mut self, tool: &str, shown: &Shown) -> Option<PerLevel<Compaction>> {
        let call =
            ToolCall { conversation: self.conversation.clone(), status: shown.status.clone(), ..ToolCall::default() };
        let call = match shown.kind {
            ToolKind::Shell if shown.is_for_script => return None,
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
        // All that `lean` adds is pages and folds. Where it makes neither, a second draft would only double the time.
        let at_lean = play(lean);
        let is_alike =
            at_lean.segments.iter().all(|it| matches!(it.treatment, Treatment::Whole(_) | Treatment::Ranked));
        Some([if is_alike { at_lean.clone() } else { play(careful) }, at_lean])
    }

    pub fn forget(&self) {
        for settings in &self.settings {
            self.conversation.iter().for_each(|id| settings.conversations.forget(id));
        }
    }
}
