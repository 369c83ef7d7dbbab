//! Warns the model when a session has grown long, which is where loops begin.

use serde::{Deserialize, Serialize};

use crate::config::context::Context;
use crate::system::state::{StateFile, Unreadable, Versioned};

const FIRST_WARNING: u64 = 500;
const WARNING_STEP: u64 = 50;
/// A session that drops out of the file is warned once more than it need be.
const MAX_SESSIONS: usize = 256;

/// On disk, so that a resumed session is not warned again.
#[derive(Default, Serialize, Deserialize)]
struct Counter {
    schema: u64,
    /// Each session with the last mark that it passed, oldest first.
    #[serde(default)]
    warned: Vec<(String, u64)>,
}

impl Versioned for Counter {
    const VERSION_KEY: &str = "schema";
    const VERSION: u64 = 1;
}

pub fn warning(context: &Context, session: &str, messages: u64) -> Option<String> {
    let file = StateFile::at(super::home(context)?.join("long-sessions.json"));
    let Counter { mut warned, .. } = match file.load() {
        Err(Unreadable::Newer { .. }) => return None,
        stored => stored.ok().flatten().unwrap_or_default(),
    };
    let mark = messages.checked_sub(FIRST_WARNING).map(|beyond| messages - beyond % WARNING_STEP);
    let last = warned.iter().position(|(id, _)| id == session).map(|index| warned.remove(index).1);
    if mark == last {
        return None;
    }
    // A lower mark is stored too: a compressed history that grows back is warned about anew.
    warned.extend(mark.map(|mark| (session.into(), mark)));
    warned.drain(..warned.len().saturating_sub(MAX_SESSIONS));
    // Without the file the warning merely comes more often.
    file.replace(&serde_json::to_vec(&Counter { schema: Counter::VERSION, warned }).ok()?).ok();
    (mark > last).then(|| squelch_engine::plan::Loop::LongSession { messages }.marker())
}
