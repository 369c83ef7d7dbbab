//! A pattern's DFA, which can tell where a match ends and nothing more.

use std::panic::{RefUnwindSafe, UnwindSafe};

use regex_automata::dfa::{Automaton as _, dense};
use regex_automata::hybrid::dfa as lazy;
use regex_automata::util::pool::Pool;
use regex_automata::{Anchored, Input, MatchError};
use squelch_gate::Anchor;

/// Bytes of states that one pattern may remember while it runs.
const CACHE_LIMIT: usize = 256 << 10;

type MakeCache = Box<dyn Fn() -> lazy::Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

pub(crate) struct Automaton {
    dfa: Dfa,
    anchor: Anchor,
}

enum Dfa {
    /// Built with the program, and run where it lies.
    Stored(Box<dense::DFA<&'static [u32]>>),
    /// Costs a tenth of a whole `Regex` to build.
    Lazy(Box<lazy::DFA>, Box<Pool<lazy::Cache, MakeCache>>),
}

impl Automaton {
    /// The one that `bytes` start with.
    pub fn stored(bytes: &'static [u8], anchor: Anchor) -> Option<Self> {
        Some(Self { dfa: Dfa::Stored(Box::new(dense::DFA::from_bytes(bytes).ok()?.0)), anchor })
    }

    pub fn lazy(source: &str) -> Option<Self> {
        let (nfa, anchor) = squelch_gate::nfa(source)?;
        let config = lazy::DFA::config().cache_capacity(CACHE_LIMIT);
        let dfa = lazy::DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        let template = dfa.clone();
        let caches = Pool::new(Box::new(move || template.create_cache()) as MakeCache);
        Some(Self { dfa: Dfa::Lazy(Box::new(dfa), Box::new(caches)), anchor })
    }

    #[inline]
    pub fn find_end(&self, line: &[u8], any: bool) -> Result<Option<usize>, MatchError> {
        let is_reversed = self.anchor == Anchor::End;
        let anchored = if self.anchor == Anchor::Neither { Anchored::No } else { Anchored::Yes };
        let input = Input::new(line).anchored(anchored).earliest(any || is_reversed);
        let found = match &self.dfa {
            Dfa::Stored(dfa) if is_reversed => dfa.try_search_rev(&input),
            Dfa::Stored(dfa) => dfa.try_search_fwd(&input),
            Dfa::Lazy(dfa, caches) if is_reversed => dfa.try_search_rev(&mut caches.get(), &input),
            Dfa::Lazy(dfa, caches) => dfa.try_search_fwd(&mut caches.get(), &input),
        };
        Ok(found?.map(|found| if is_reversed { line.len() } else { found.offset() }))
    }
}
