//! When to clear, and which results.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::policy::{Entry, Policy};
use crate::config::context::Context;
use crate::config::keys;

/// About the size of a marker, which comes off what a clearing frees.
const MARKER_CHARS: u64 = 300;

/// Any edit costs the prompt cache from there on, so there are only these.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// The cache is gone anyway.
    Pause,
    /// More work is to come, over which a new cache can pay.
    Message,
}

impl Moment {
    /// `idle_seconds` have passed since the last request, if that is known.
    pub fn of(context: &Context, idle_seconds: Option<f64>, follows_user: bool) -> Option<Self> {
        let is_pause =
            idle_seconds.zip(context.number(&keys::HISTORY_IDLE)).is_some_and(|(idle, least)| idle >= least as f64);
        if is_pause { Some(Self::Pause) } else { follows_user.then_some(Self::Message) }
    }
}

/// A result in a request.
pub struct Held<'a> {
    pub entry: &'a Entry,
    /// How many requests have carried it.
    pub age: u64,
    pub is_cleared: bool,
}

pub struct Chosen {
    pub index: usize,
    /// Whether a later call did the same.
    pub is_replaced: bool,
}

/// The results to clear now, in order. `results` are all of the request's, the oldest first.
pub fn choose(policy: &Policy, moment: Moment, results: &[Held]) -> Vec<Chosen> {
    let (mut done_later, mut pointed_at, mut chosen) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for (index, &Held { entry, age, is_cleared }) in results.iter().enumerate().rev() {
        if entry.is_pointer {
            pointed_at.insert(entry.topic);
            continue;
        }
        let is_replaced = !done_later.insert(entry.work);
        let is_old = policy.0.keep_requests.is_some_and(|kept| age >= kept);
        let is_needed = !is_replaced && pointed_at.contains(&entry.topic);
        if entry.may_go() && is_old && !is_cleared && !is_needed && entry.chars >= policy.least_chars(is_replaced) {
            chosen.push(Chosen { index, is_replaced });
        }
    }
    let freed: u64 = chosen.iter().map(|it| results[it.index].entry.chars.saturating_sub(MARKER_CHARS)).sum();
    let least = match moment {
        Moment::Pause => policy.0.pause_chars,
        Moment::Message => policy.0.message_chars,
    };
    chosen.retain(|_| least.is_some_and(|least| freed >= least));
    chosen.reverse();
    chosen
}
