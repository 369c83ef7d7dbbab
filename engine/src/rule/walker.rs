//! Runs one pattern over lines that start or end alike, and reads only what differs from the line before.
//!
//! On 100,000 lines of passing tests, it halves the instructions of the whole reduction.

use std::panic::{RefUnwindSafe, UnwindSafe};

use regex_automata::Anchored;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::pool::PoolGuard;
use regex_automata::util::start;

pub(super) type MakeCache = Box<dyn Fn() -> Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

pub(crate) struct Walker<'a> {
    dfa: &'a DFA,
    cache: PoolGuard<'a, Cache, MakeCache>,
    /// States mean nothing once the cache has been cleared again.
    clearings: usize,
    is_reversed: bool,
    previous: &'a [u8],
    /// The state at the start, and after each byte of `previous` that was read.
    states: Vec<LazyStateID>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(dfa: &'a DFA, mut cache: PoolGuard<'a, Cache, MakeCache>, is_reversed: bool) -> Option<Self> {
        let start = dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
        Some(Self { dfa, clearings: cache.clear_count(), cache, is_reversed, previous: &[], states: vec![start] })
    }

    /// `None` if it cannot tell.
    #[inline]
    pub fn matches(&mut self, line: &'a [u8]) -> Option<bool> {
        let cache = &mut *self.cache;
        if cache.clear_count() != self.clearings {
            return None;
        }
        let previous = std::mem::replace(&mut self.previous, line);
        self.states.truncate(1 + shared_bytes(previous, line, self.states.len() - 1, self.is_reversed));
        let (mut read, mut state) = (self.states.len() - 1, *self.states.last()?);
        while !state.is_tagged() || !(state.is_match() || state.is_dead() || state.is_quit()) {
            if read == line.len() {
                return Some(self.dfa.next_eoi_state(cache, state).ok()?.is_match());
            }
            let byte = line[if self.is_reversed { line.len() - 1 - read } else { read }];
            state = self.dfa.next_state(cache, state, byte).ok()?;
            self.states.push(state);
            read += 1;
        }
        (!state.is_quit()).then_some(state.is_match())
    }
}

/// How many bytes, up to `most`, both lines start with or end with. Those after the last whole word may be missed.
#[inline]
fn shared_bytes(one: &[u8], other: &[u8], most: usize, at_end: bool) -> usize {
    let word = |line: &[u8], skipped: usize| match at_end {
        true => line[..line.len() - skipped].last_chunk().copied().map(u64::from_be_bytes),
        false => line[skipped..].first_chunk().copied().map(u64::from_le_bytes),
    };
    let mut shared = 0;
    while let (true, Some(left), Some(right)) = (shared < most, word(one, shared), word(other, shared)) {
        shared += (left ^ right).trailing_zeros() as usize / 8;
        if left != right {
            break;
        }
    }
    shared.min(most)
}
