//! Folds a result against what its conversation was shown, and notes what it is shown next.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use squelch_engine::fold::{Folded, RECENT_BYTES, Shown};
use squelch_engine::redact::redact;
use squelch_engine::{Level, may_fold};

use super::job::Job;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::conversation::{ConversationId, Topic};

/// A longer output is neither folded nor remembered.
pub const MAX_BYTES: usize = RECENT_BYTES as usize;
/// Some hosts clear old results once their prompt cache has expired, which takes an hour at the most.
const MAX_PAUSE: Duration = Duration::from_secs(30 * 60);

/// The stored form. `shown` carries the version.
#[derive(Deserialize, Serialize)]
struct State {
    /// In seconds since 1970.
    changed: u64,
    shown: Shown,
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn decode(state: &[u8]) -> Shown {
    let is_recent = |state: &State| now().abs_diff(state.changed) <= MAX_PAUSE.as_secs();
    serde_json::from_slice(state).ok().filter(is_recent).map(|state| state.shown).unwrap_or_default()
}

fn update(settings: &Settings, id: &ConversationId, change: impl FnOnce(&mut Shown)) {
    if settings.level == Level::Lean {
        settings.conversations.update(id, Topic::Seen, |state| {
            let mut shown = decode(state);
            change(&mut shown);
            serde_json::to_vec(&State { changed: now(), shown }).unwrap_or_default()
        });
    } else if !settings.conversations.read(id, Topic::Seen).is_empty() {
        // What passes at another level is not counted, so the record would mislead after a change back.
        settings.conversations.update(id, Topic::Seen, |_| Vec::new());
    }
}

/// Notes a result that did not come through the pipeline. It moves the earlier ones towards the end of the host's view.
pub fn note_other_text(settings: &Settings, id: &ConversationId, bytes: usize) {
    update(settings, id, |shown| shown.pass(bytes as u64));
}

/// An output that holds lines which its conversation was shown.
pub struct Repeats {
    shown: Shown,
    text: String,
    whole: Folded,
}

impl Repeats {
    /// Whether the output must be read whole before anything is decided about it.
    pub fn are_sought(job: &Job) -> bool {
        let has_markers = job.report.is_none() && job.frame().spelling.describes_gaps();
        job.request.level == Level::Lean && job.call.conversation.is_some() && has_markers
    }

    pub fn find(job: &Job, output: &[u8]) -> Option<Self> {
        let text = std::str::from_utf8(output).ok().filter(|text| Folded::could_pay(text))?;
        let id = job.call.conversation.as_ref().filter(|_| Self::are_sought(job) && !job.call.command.is_empty())?;
        let shown = decode(&job.settings.conversations.read(id, Topic::Seen));
        let whole = shown.fold(text, 0)?;
        may_fold(job.settings.catalog(), &job.request, text).then(|| Self { shown, text: text.into(), whole })
    }

    /// The fold of so many lines, which follow `lines_before`.
    pub fn within(&self, lines_before: u64, lines: u64) -> Option<Folded> {
        let length = |text: &str, lines| text.split_inclusive('\n').take(lines as usize).map(str::len).sum::<usize>();
        let rest = &self.text[length(&self.text, lines_before)..];
        let part = &rest[..length(rest, lines)];
        if part.len() == self.text.len() { Some(self.whole.clone()) } else { self.shown.fold(part, lines_before) }
    }
}

/// The start of an output that stands, for as long as it is short enough to be remembered.
#[derive(Default)]
pub struct Passed {
    start: Vec<u8>,
    bytes: usize,
}

impl Passed {
    pub fn skip(&mut self, bytes: u64) {
        self.bytes += bytes as usize;
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len();
        if self.bytes <= MAX_BYTES {
            self.start.extend_from_slice(chunk);
        }
    }
}

/// Notes what the model is given for a call: `result`, or else the output that `passed`.
pub fn remember(
    settings: &Settings,
    call: &ToolCall,
    delivery: &Delivery,
    result: Option<&[u8]>,
    passed: &Passed,
    folds: &[Folded],
) {
    let Some(id) = &call.conversation else { return };
    let (given, bytes) = result.map_or((&passed.start[..], passed.bytes), |result| (result, result.len()));
    update(settings, id, |shown| {
        // The host cuts a longer result in a way that we cannot know. Only a shell's result is given as we see it.
        let is_whole = given.len() == bytes && delivery.host_shows.shows_all(bytes as u64);
        let text = std::str::from_utf8(given).ok().filter(|_| is_whole && !call.command.is_empty()).unwrap_or_default();
        let command =
            if Shown::would_keep(text) { redact(settings.catalog(), &call.command).to_string() } else { String::new() };
        shown.remember(&command, text, folds);
        shown.pass((bytes - text.len()) as u64);
    });
}
