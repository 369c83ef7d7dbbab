//! Finds the rules' `sniff` literals in an output.
//!
//! An Aho-Corasick automaton over a few hundred literals takes a millisecond to build, which is a third of a whole
//! run. This builds in microseconds, and hashes a few bytes at every second position.

use rustc_hash::FxHashMap;

use crate::rule::Catalog;

/// Shorter runs of bytes, such as `test`, are on every line.
const GRAM_BYTES: usize = 6;
const STRIDE: usize = 2;
const FILTER_BITS: u32 = 17;

pub struct Sniffer {
    /// Each with the index of its rule in the catalog.
    literals: Vec<(usize, Box<str>)>,
    /// Sorted. Wherever a literal stands, one of its two grams starts at an even position.
    grams: Vec<Gram>,
    /// Where each gram first stands in `grams`.
    firsts: FxHashMap<u64, usize>,
    filter: Box<[u64; 1 << (FILTER_BITS - 6)]>,
    /// Literals too short for two grams, which get a search of their own.
    short: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Gram {
    bytes: u64,
    literal: u32,
    offset: u32,
}

fn gram(word: [u8; 8]) -> u64 {
    u64::from_le_bytes(word) << (64 - 8 * GRAM_BYTES)
}

fn gram_at(text: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[..GRAM_BYTES].copy_from_slice(&text[at..at + GRAM_BYTES]);
    gram(word)
}

fn filter_bit(gram: u64) -> (usize, u64) {
    let hash = gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

/// Runs such as `======` and plain words are everywhere, so a literal is found where it changes most.
fn most_telling(literal: &[u8]) -> usize {
    let change = |at: usize| {
        let (left, right) = (literal[at], literal[at + 1]);
        usize::from(left != right) + usize::from(left / 32 != right / 32)
    };
    let pairs = GRAM_BYTES + STRIDE - 2;
    let mut changes: usize = (0..pairs).map(change).sum();
    let mut best = (changes, 0);
    for start in 1..literal.len() - pairs {
        changes = changes + change(start + pairs - 1) - change(start - 1);
        best = best.max((changes, start));
    }
    best.1
}

impl Sniffer {
    pub fn of(catalog: &Catalog) -> Self {
        let rules = catalog.rules().iter().enumerate();
        Self::new(rules.flat_map(|(index, rule)| rule.summary.sniffs().map(move |text| (index, text.into()))).collect())
    }

    fn new(literals: Vec<(usize, Box<str>)>) -> Self {
        let mut filter = Box::new([0; 1 << (FILTER_BITS - 6)]);
        let (mut grams, mut short) = (Vec::with_capacity(literals.len() * STRIDE), Vec::new());
        for (literal, (_, text)) in literals.iter().enumerate() {
            if text.len() < GRAM_BYTES + STRIDE - 1 {
                short.push(literal);
                continue;
            }
            for offset in (most_telling(text.as_bytes())..).take(STRIDE) {
                let bytes = gram_at(text.as_bytes(), offset);
                let (word, bit) = filter_bit(bytes);
                filter[word] |= bit;
                grams.push(Gram { bytes, literal: literal as u32, offset: offset as u32 });
            }
        }
        grams.sort_unstable();
        let firsts = grams.iter().enumerate().rev().map(|(index, gram)| (gram.bytes, index)).collect();
        Self { literals, grams, firsts, filter, short }
    }

    /// Each rule that has a literal in `text`, once, with that literal, in the order found.
    pub fn find(&self, text: &[u8]) -> Vec<(usize, &str)> {
        let mut found = Vec::new();
        let mut at = 0;
        let may_hit = |bytes: &[u8]| {
            let (index, bit) = filter_bit(bytes.first_chunk().copied().map_or(0, gram));
            self.filter[index] & bit != 0
        };
        // Four positions at once, with one branch.
        while let Some(block) = text[at..].first_chunk::<{ 3 * STRIDE + 8 }>() {
            if (0..4).fold(false, |hit, step| hit | may_hit(&block[step * STRIDE..])) {
                let hits = (0..4).map(|step| at + step * STRIDE).filter(|&at| may_hit(&text[at..]));
                hits.for_each(|at| self.examine(text, at, &mut found));
            }
            at += 4 * STRIDE;
        }
        (at..text.len().saturating_sub(GRAM_BYTES - 1)).for_each(|at| self.examine(text, at, &mut found));
        for &literal in &self.short {
            if memchr::memmem::find(text, self.literals[literal].1.as_bytes()).is_some() {
                self.note(literal, &mut found);
            }
        }
        found
    }

    #[inline(never)]
    fn examine<'s>(&'s self, text: &[u8], at: usize, found: &mut Vec<(usize, &'s str)>) {
        let bytes = gram_at(text, at);
        let Some(&first) = self.firsts.get(&bytes) else { return };
        for gram in self.grams[first..].iter().take_while(|gram| gram.bytes == bytes) {
            let literal = self.literals[gram.literal as usize].1.as_bytes();
            let stands = |start: usize| {
                text.get(start..start + literal.len()).is_some_and(|part| part[0] == literal[0] && part == literal)
            };
            if at.checked_sub(gram.offset as usize).is_some_and(stands) {
                self.note(gram.literal as usize, found);
            }
        }
    }

    fn note<'s>(&'s self, literal: usize, found: &mut Vec<(usize, &'s str)>) {
        let (rule, text) = &self.literals[literal];
        if !found.iter().any(|(known, _)| known == rule) {
            found.push((*rule, text));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_what_a_plain_search_finds(literals in prop::collection::vec("[ab]{4,10}", 1..4), text in "[ab]{0,200}") {
            let sniffer = super::Sniffer::new(literals.iter().map(|text| text.as_str().into()).enumerate().collect());
            let mut found: Vec<usize> = sniffer.find(text.as_bytes()).iter().map(|(rule, _)| *rule).collect();
            found.sort_unstable();
            prop_assert_eq!(found, (0..literals.len()).filter(|&rule| text.contains(&literals[rule])).collect::<Vec<_>>());
        }
    }
}
