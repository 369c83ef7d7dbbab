//! Sends a turn of conversation so that all of it can be recalled, which on AgentMemory 0.9.29 takes some care.

use serde_json::{Value, json};

use super::{Server, list, scoped};
use crate::memory::error::Result;
use crate::memory::identity::digest;
use crate::memory::record::{Backend, Session, Turn, first_chars, now};

/// The tool name under which a turn is observed.
pub const LABEL: &str = "conversation";
/// The server keeps this many UTF-16 units of an observation, the last being `…` if there were more.
const KEPT_UNITS: usize = 400;
/// How the server joins the two sides of a turn.
const JOINT: &str = " | ";
/// The start of the question goes with each further piece of a turn, to say what it is about.
const CUE_CHARS: usize = 40;
/// How the server says that a session takes no more turns.
const FULL: &str = "observation limit reached";
/// Bounds the search for a session with room: 10,000 observations at the server's default of 500.
const MAX_SESSION_PARTS: usize = 20;

impl Server {
    pub(super) fn capture_turn(&self, session: &mut Session, turn: &Turn) -> Result<()> {
        let mut reply = self.observe(session, LABEL, turn)?;
        let whole = format!("{}{JOINT}{}", turn.user, turn.assistant);
        // The server takes a repeated label and question for a duplicate, whatever the answer.
        let distinct_label = format!("{LABEL} {}", &digest(&[&whole])[..8]);
        if reply["deduplicated"] == true {
            reply = self.observe(session, &distinct_label, turn)?;
        }
        let mut rest = &whole[fitting(&whole, KEPT_UNITS - 1).len()..];
        if whole.encode_utf16().count() <= KEPT_UNITS || !self.was_cut(session, &reply["observationId"])? {
            return Ok(());
        }
        let cue = format!("{}…", first_chars(&turn.user, CUE_CHARS));
        let room = KEPT_UNITS - JOINT.len() - cue.encode_utf16().count();
        while !rest.is_empty() {
            let piece = fitting(rest, room);
            let label = format!("{distinct_label}/{}", rest.len());
            self.observe(session, &label, &Turn { user: cue.clone(), assistant: piece.trim().into() })?;
            rest = &rest[piece.len()..];
        }
        Ok(())
    }

    /// A full session is continued in another, whose id has `-2`, `-3` and so on added.
    fn observe(&self, session: &mut Session, label: &str, turn: &Turn) -> Result<Value> {
        let part_of = |id: &String| id.strip_prefix(&format!("{}-", session.id))?.parse().ok();
        let mut part: usize = session.open_as.as_ref().and_then(part_of).unwrap_or(1);
        loop {
            let id = if part == 1 { session.id.clone() } else { format!("{}-{part}", session.id) };
            let mut body = scoped(&session.scope, json!({"sessionId": id, "cwd": session.workspace}));
            // A turn takes its identity from its session, so it is never sent to one that was not started.
            if session.open_as.is_none() {
                self.client.post(&["session", "start"], &body)?;
                session.open_as = Some(id);
            }
            body["hookType"] = "post_tool_use".into();
            body["timestamp"] = now().into();
            body["data"] = json!({"tool_name": label, "tool_input": turn.user, "tool_output": turn.assistant});
            match self.client.post(&["observe"], &body) {
                Err(error) if error.message.contains(FULL) && part < MAX_SESSION_PARTS => self.end(session)?,
                outcome => return outcome,
            }
            session.open_as = None;
            part += 1;
        }
    }

    fn was_cut(&self, session: &Session, observation: &Value) -> Result<bool> {
        let session_id = session.open_as.as_deref().unwrap_or(&session.id);
        let query = [("sessionId", session_id), ("agentId", &session.scope.agent_id)];
        let reply = self.client.get(&["observations"], &query)?;
        let stored = list(&reply, "observations")?.iter().find(|item| item["id"] == *observation);
        let narrative = stored.and_then(|item| item["narrative"].as_str()).unwrap_or_default();
        Ok(narrative.ends_with('…') && narrative.encode_utf16().count() <= KEPT_UNITS)
    }
}

/// The longest start of `text` within `units` UTF-16 units, ending between words if there is a gap in its later half.
fn fitting(text: &str, units: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += character.len_utf16();
        used > units
    });
    let Some((end, _)) = overflow else { return text };
    &text[..text[..end].rfind(char::is_whitespace).filter(|&gap| gap > end / 2).unwrap_or(end)]
}
