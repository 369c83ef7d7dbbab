//! The responses that are being streamed.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use squelch_engine::degeneracy::{Stream, Verdict};

use super::incident::{Action, Hook, Incident, REDACTED_BYTES};
use crate::config::context::Context;

/// Turns can end without a word. Past this, the stream that has been silent longest is forgotten.
const MAX_STREAMS: usize = 64;

/// The least recently fed comes first.
#[derive(Default)]
pub struct Streams(Mutex<VecDeque<Watched>>);

#[derive(Default)]
struct Watched {
    profile: Option<PathBuf>,
    session: String,
    /// Reasoning and text may arrive interleaved, and are scored apart.
    is_reasoning: bool,
    /// Tells the responses of one session apart.
    response: String,
    stream: Stream,
    characters: usize,
    /// The latest text, with enough before the recorded tail to recognise a secret that reaches into it.
    recent: String,
    /// Whether `transform_llm_output` has already reported this text.
    answered: bool,
}

impl Streams {
    pub fn push(&self, context: &Context, session: &str, is_reasoning: bool, response: &str, delta: &str) {
        let mut streams = self.lock();
        let found = streams.iter().position(|old| old.is_of(context, session) && old.is_reasoning == is_reasoning);
        let mut watched = match found.and_then(|index| streams.remove(index)) {
            Some(current) if current.response == response => current,
            earlier => {
                if let Some(earlier) = earlier {
                    earlier.finish(context, Hook::OnStreamDelta);
                }
                let (profile, session, response) = (context.profile.clone(), session.into(), response.into());
                Watched { profile, session, is_reasoning, response, ..Watched::default() }
            }
        };
        watched.push(context, delta);
        if streams.len() == MAX_STREAMS {
            streams.pop_front();
        }
        streams.push_back(watched);
    }

    pub fn mark_answered(&self, context: &Context, session: &str) {
        for watched in self.lock().iter_mut().filter(|watched| watched.is_of(context, session)) {
            watched.answered = !watched.is_reasoning;
        }
    }

    /// Forgets a session's streams, and records what was flagged in them and never acted on.
    pub fn end_turn(&self, context: &Context, session: &str) {
        let mut streams = self.lock();
        let (ended, others) = streams.drain(..).partition(|watched| watched.is_of(context, session));
        *streams = others;
        drop(streams);
        ended.into_iter().for_each(|watched| watched.finish(context, Hook::PostLlmCall));
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Watched>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watched {
    fn is_of(&self, context: &Context, session: &str) -> bool {
        self.session == session && self.profile == context.profile
    }

    fn push(&mut self, context: &Context, delta: &str) {
        let was_flagged = self.stream.flagged().is_some();
        self.stream.push(delta);
        self.characters += delta.chars().count();
        self.recent += delta;
        if self.recent.len() > 2 * REDACTED_BYTES {
            self.recent = self.recent[self.recent.floor_char_boundary(self.recent.len() - REDACTED_BYTES)..].into();
        }
        if let Some(finding) = self.stream.flagged().filter(|_| !was_flagged && !self.answered) {
            Incident::new(Hook::OnStreamDelta, Action::Observed, &self.session, finding, self.characters)
                .with_tail(context, &self.recent)
                .record(context);
        }
    }

    fn finish(self, context: &Context, hook: Hook) {
        let finding = self.stream.finish().finding;
        if let Some(finding) = finding.filter(|finding| finding.verdict != Verdict::Clean && !self.answered) {
            Incident::new(hook, Action::Unconsumed, &self.session, &finding, self.characters)
                .with_tail(context, &self.recent)
                .record(context);
        }
    }
}
