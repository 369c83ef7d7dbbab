//! Runs patterns on one line, behind their gates.

use rustc_hash::FxHashSet;
use squelch_gate::{Pairs, is_indent};

use crate::rule::pattern::{GaveUp, Pattern};

/// A line after its prefixes.
#[derive(Clone, Copy)]
pub struct Body<'l> {
    pub text: &'l [u8],
    pub indent: usize,
    /// Its first and last bytes that are no spaces; spaces if it is blank.
    pub first: u8,
    last: u8,
}

impl<'l> Body<'l> {
    pub fn new(text: &'l [u8]) -> Self {
        let indent = text.iter().take_while(|&&byte| is_indent(byte)).count();
        let last = text[indent..].iter().copied().rfind(|&byte| !is_indent(byte)).unwrap_or(b' ');
        Self { text, indent, first: text.get(indent).copied().unwrap_or(b' '), last }
    }
}

#[derive(Default)]
pub struct Matcher {
    pub pairs: Pairs,
    pub gave_up: bool,
    /// The rule and index of each pattern that matched some line, if that is asked for.
    pub reached: Option<FxHashSet<(usize, usize)>>,
}

impl Matcher {
    pub fn find_end(&mut self, rule: usize, pattern: &Pattern, text: &[u8], any: bool) -> Option<usize> {
        let found = pattern.find_end(text, any).unwrap_or_else(|GaveUp| {
            self.gave_up = true;
            None
        });
        if let (Some(reached), Some(_)) = (&mut self.reached, found) {
            reached.insert((rule, pattern.index));
        }
        found
    }

    /// For a pattern that is known to admit the line's first byte.
    #[inline]
    pub fn matches(&mut self, rule: usize, pattern: &Pattern, body: Body<'_>) -> bool {
        pattern.gate.admits_rest(body.text, body.last, &mut self.pairs)
            && self.find_end(rule, pattern, body.text, true).is_some()
    }

    #[inline]
    pub fn any(&mut self, rule: usize, patterns: &[Pattern], body: Body<'_>) -> bool {
        patterns.iter().any(|pattern| pattern.gate.admits_first(body.first) && self.matches(rule, pattern, body))
    }
}
