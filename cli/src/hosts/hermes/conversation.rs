//! Who owns a record of evidence, and how they can get at it.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::event::{Event, ToolAccess};
use crate::call::{Hint, Storage};
use crate::config::context::Context;
use crate::config::keys;
use crate::conversation::ConversationId;

/// Hermes' database is in WAL mode, so a reader waits only during its recovery.
const BUSY_TIMEOUT: Duration = Duration::from_millis(200);

/// The first of the sessions that compression chained together. The depth bound ends a cycle in damaged data.
const FIRST_SESSION: &str = "
    WITH RECURSIVE chain(id, depth) AS (
        SELECT ?1, 0
        UNION ALL
        SELECT parent.id, depth + 1 FROM chain
        JOIN sessions child ON child.id = chain.id
        JOIN sessions parent ON parent.id = child.parent_session_id
        WHERE parent.end_reason = 'compression' AND depth < 1000
    )
    SELECT id FROM chain ORDER BY depth DESC LIMIT 1";

/// The conversation of an event. Hermes starts a new session whenever it compresses one, but old hints live on.
fn owner(context: &Context, event: &Event) -> Option<String> {
    let session = Some(event.text("session_id")).filter(|session| !session.is_empty())?;
    let first = context.profile.as_deref().and_then(|home| first_session(home, session).ok());
    Some(first.unwrap_or_else(|| session.into()))
}

/// A subagent has a session of its own, and so does what follows a compression that is not made in place.
pub fn id(event: &Event) -> Option<ConversationId> {
    ConversationId::new("hermes", event.text("session_id"), "")
}

fn first_session(home: &Path, session: &str) -> rusqlite::Result<String> {
    open(home)?.query_row(FIRST_SESSION, [session], |row| row.get(0))
}

/// When the model last replied in the event's session, in seconds since the epoch.
pub fn replied(context: &Context, event: &Event) -> Option<f64> {
    let query = "SELECT max(timestamp) FROM messages WHERE session_id = ?1 AND role = 'assistant'";
    open(context.profile.as_ref()?).ok()?.query_row(query, [event.text("session_id")], |row| row.get(0)).ok()
}

fn open(home: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open_with_flags(home.join("state.db"), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(BUSY_TIMEOUT).map(|()| database)
}

/// The owner whose records the model's tools may read; `None` for all of the profile's.
pub fn scope(context: &Context, event: &Event) -> Option<String> {
    if context.text(&keys::HERMES_EVIDENCE_SCOPE).as_deref() == Some("profile") {
        return None;
    }
    // A call from no known conversation owns nothing, rather than everything.
    Some(owner(context, event).unwrap_or_else(|| "unknown conversation".into()))
}

/// What becomes of the full text of a command's output.
pub fn storage(context: &Context, event: &Event) -> Storage {
    if context.flag(&keys::ARTIFACTS) { Storage::Artifact } else { evidence_storage(context, event) }
}

/// Nothing is stored that the model has no way to read.
pub fn evidence_storage(context: &Context, event: &Event) -> Storage {
    let hint = match event.host.tools {
        _ if !context.flag(&keys::HERMES_EVIDENCE) => return Storage::Nothing,
        ToolAccess::Direct => Hint::Tool,
        ToolAccess::Deferred => Hint::DeferredTool,
        ToolAccess::Absent if event.host.is_local() => Hint::Shell,
        ToolAccess::Absent => return Storage::OutOfReach,
    };
    Storage::Evidence { owner: owner(context, event), hint }
}
