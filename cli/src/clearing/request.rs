//! Answers a plugin that is about to send a request: which results are markers, and whether more could be.
//!
//! The plugin first sends only an outline. If the answer says that a clearing is due, it asks again with the texts.

use std::time::SystemTime;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use squelch_engine::Status;
use squelch_engine::redact::redact;

use super::choice::{Held, Moment, choose};
use super::marker::Markers;
use super::policy::{Entry, Policy};
use super::state::{Cleared, MAX_MARKERS, State};
use super::storing::Keeper;
use crate::call::Storage;
use crate::call::settings::Settings;
use crate::config::keys;
use crate::conversation::{ConversationId, fingerprint};
use crate::stats;

/// A longer subject is cut where it is kept for the reader of an expired record.
const SUBJECT_CHARS: usize = 500;

#[derive(Deserialize)]
pub struct Request {
    /// The oldest first.
    pub results: Vec<Outline>,
    #[serde(default)]
    follows_user: bool,
    /// When the model last replied, in seconds since the epoch. It serves until we have seen a request ourselves.
    replied: Option<f64>,
    /// Set in the second question, as the first answer gave it.
    due: Option<Moment>,
}

#[derive(Deserialize)]
pub struct Outline {
    id: String,
    tool: String,
    chars: u64,
    age: u64,
    #[serde(default)]
    arguments: Value,
    /// A result without it stays.
    pub text: Option<String>,
    pub exit_code: Option<i32>,
    #[serde(default)]
    is_error: bool,
}

impl Request {
    /// `None` if clearing is off. `replied` is asked if neither the request nor our state has that time.
    pub fn answer(
        &self,
        settings: &Settings,
        id: &ConversationId,
        storage: impl FnOnce() -> Storage,
        replied: impl FnOnce() -> Option<f64>,
    ) -> Option<Value> {
        let context = &*settings.context;
        if !context.flag(&keys::HISTORY_CLEAR) {
            return None;
        }
        let keys = self.keys();
        if let Some(moment) = self.due {
            let state = self.clear(settings, id, moment, &keys, Keeper::new(settings, storage())?)?;
            return Some(json!({"markers": markers(&state, &keys)}));
        }
        let (now, mut asked) = (SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs_f64(), None);
        let Ok(state) = State::update(context, id, |state| asked = state.asked.replace(now)) else {
            // What cannot be written down could not be repeated, so only the earlier markers stand.
            return Some(json!({"markers": markers(&State::read(context, id).ok()?, &keys)}));
        };
        let (markers, idle) = (markers(&state, &keys), asked.or(self.replied).or_else(replied).map(|then| now - then));
        let is_due = |moment: &Moment| {
            let policy = Policy::of(settings.catalog());
            let has_any = !choose(&policy, *moment, &self.held(&self.entries(settings, &policy), &markers)).is_empty();
            has_any && matches!(storage(), Storage::Evidence { .. })
        };
        Some(json!({"markers": markers, "due": Moment::of(context, idle, self.follows_user).filter(is_due)}))
    }

    /// Some providers give every call the same id. A result that the host has shortened since is another result.
    fn keys(&self) -> Vec<u64> {
        let mut seen = FxHashMap::default();
        let keys = self.results.iter().map(|Outline { id, tool, chars, .. }| {
            let earlier: &mut u64 = seen.entry((id, tool, chars)).or_default();
            *earlier += 1;
            fingerprint(&[id, tool, &chars.to_string(), &earlier.to_string()])
        });
        keys.collect()
    }

    fn entries(&self, settings: &Settings, policy: &Policy) -> Vec<Entry> {
        let entry = |it: &Outline| {
            policy.entry(settings, &it.tool, &it.arguments, it.text.as_deref().unwrap_or_default(), it.chars)
        };
        self.results.iter().map(entry).collect()
    }

    fn held<'e>(&self, entries: &'e [Entry], markers: &[Option<&str>]) -> Vec<Held<'e>> {
        let all = entries.iter().zip(&self.results).zip(markers);
        all.map(|((entry, result), marker)| Held { entry, age: result.age, is_cleared: marker.is_some() }).collect()
    }

    fn clear(
        &self,
        settings: &Settings,
        id: &ConversationId,
        moment: Moment,
        keys: &[u64],
        keeper: Keeper,
    ) -> Option<State> {
        let (context, catalog) = (&*settings.context, settings.catalog());
        let (state, policy) = (State::read(context, id).ok()?, Policy::of(catalog));
        let (earlier, entries) = (markers(&state, keys), self.entries(settings, &policy));
        let chosen = choose(&policy, moment, &self.held(&entries, &earlier)).into_iter();
        let stored = chosen.take(MAX_MARKERS.saturating_sub(earlier.iter().flatten().count())).filter_map(|chosen| {
            let result = &self.results[chosen.index];
            let status = result.exit_code.map(Status::Exit).or(result.is_error.then_some(Status::Failed));
            let kept = keeper.keep(&entries[chosen.index].subject, status.as_ref(), result.text.as_ref()?)?;
            Some((chosen, status, kept))
        });
        let stored: Vec<_> = stored.collect();

        let (mut markers, mut new, mut freed) =
            (Markers::new(settings, &policy, earlier.into_iter().flatten()), Vec::new(), 0);
        for (chosen, status, kept) in stored.into_iter().filter(|(.., kept)| keeper.still_has(kept)) {
            let entry = &entries[chosen.index];
            let marker = markers.make(entry, &kept.text, status, chosen.is_replaced, kept.hint);
            let Some(gain @ 1..) = entry.chars.checked_sub(marker.chars().count() as u64) else { continue };
            let subject = redact(catalog, &entry.subject).chars().take(SUBJECT_CHARS).collect();
            new.push(Cleared { key: keys[chosen.index], record: kept.id.to_string(), subject, marker });
            freed += gain;
        }
        let results = Some(new.len() as u64).filter(|results| *results > 0)?;
        let add = |state: &mut State| {
            state.owner = keeper.owner.as_ref().map(|owner| fingerprint(&[owner]));
            state.cleared.extend(new);
            if state.cleared.len() > MAX_MARKERS {
                state.cleared.retain(|cleared| keys.contains(&cleared.key));
            }
        };
        let state = State::update(context, id, add).ok()?;
        settings.conversations.forget(id);
        stats::count_clearing(context, results, freed);
        Some(state)
    }
}

/// For each result, what stands for it. Of two processes that cleared it at once, the first decides.
fn markers<'s>(state: &'s State, keys: &[u64]) -> Vec<Option<&'s str>> {
    let by_key: FxHashMap<u64, &str> = state.cleared.iter().rev().map(|it| (it.key, it.marker.as_str())).collect();
    keys.iter().map(|key| by_key.get(key).copied()).collect()
}
