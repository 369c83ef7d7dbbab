//! Notices when the model has lost a result. Hermes announces no compression, but shows each request to a hook.

use std::sync::Arc;

use serde::Deserialize;

use super::conversation;
use super::event::Event;
use super::recent::Recent;
use crate::config::context::Context;
use crate::conversation::{ConversationId, Conversations};

/// Sessions of one process that are followed at once. One more only makes the oldest start afresh.
const MAX_SESSIONS: usize = 256;

/// The call id and the length of each tool result in a request, in order.
type Results = Vec<(String, u64)>;

#[derive(Default)]
pub struct ContextWindows(Recent<ConversationId, Arc<Results>, MAX_SESSIONS>);

impl ContextWindows {
    /// Forgets what a conversation has seen, unless its last request is known and all of that one's results are still whole.
    pub fn observe(&self, context: &Context, event: &Event) {
        let Some(id) = conversation::id(event) else { return };
        let now = Results::deserialize(&event.arguments["results"]).unwrap_or_default();
        let is_whole = |before: Arc<Results>| {
            before.len() <= now.len() && before.iter().zip(&now).all(|(then, now)| then.0 == now.0 && then.1 <= now.1)
        };
        if !self.0.get(&id).is_some_and(is_whole) {
            Conversations::of(context).forget(&id);
        }
        self.0.insert(id, now.into());
    }
}
