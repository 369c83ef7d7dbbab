//! Finds the rules' `sniff` literals in an output.
//!
//! An Aho-Corasick automaton over a few hundred literals takes a millisecond to build, which is a third of a whole
//! run. This builds in microseconds, and looks at every fourth position only.

use crate::rule::{Catalog, MIN_SNIFF_BYTES};

const GRAM: usize = MIN_SNIFF_BYTES;
const MAX_STRIDE: usize = 4;
const FILTER_BITS: u32 = 16;

pub struct Sniffer {
    /// Each with the index of its rule in the catalog.
    literals: Vec<(usize, Box<str>)>,
    /// Sorted. Wherever a literal stands, one of its `stride` grams starts at a multiple of `stride`.
    grams: Vec<Gram>,
    filter: Vec<u64>,
    stride: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Gram {
    bytes: u32,
    literal: u32,
    offset: u32,
}

fn gram_at(text: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(text[at..at + GRAM].try_into().expect("a gram has four bytes"))
}

fn filter_bit(gram: u32) -> (usize, u64) {
    let hash = gram.wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

/// Runs such as `====` or four spaces are everywhere, so a literal is found by its most varied part.
fn most_varied(literal: &[u8], width: usize) -> usize {
    let variety = |part: &[u8]| part.windows(2).filter(|pair| pair[0] != pair[1]).count();
    literal.windows(width).enumerate().min_by_key(|(_, part)| width - variety(part)).map_or(0, |(at, _)| at)
}

impl Sniffer {
    pub fn of(catalog: &Catalog) -> Self {
        let rules = catalog.rules().iter().enumerate();
        Self::new(rules.flat_map(|(index, rule)| rule.summary.sniffs().map(move |text| (index, text.into()))).collect())
    }

    fn new(mut literals: Vec<(usize, Box<str>)>) -> Self {
        literals.retain(|(_, text)| text.len() >= GRAM);
        let stride = literals.iter().map(|(_, text)| text.len() + 1 - GRAM).fold(MAX_STRIDE, usize::min);
        let mut filter = vec![0; 1 << (FILTER_BITS - 6)];
        let mut grams = Vec::with_capacity(literals.len() * stride);
        for (literal, (_, text)) in literals.iter().enumerate() {
            let first = most_varied(text.as_bytes(), stride + GRAM - 1);
            for offset in first..first + stride {
                let bytes = gram_at(text.as_bytes(), offset);
                let (word, bit) = filter_bit(bytes);
                filter[word] |= bit;
                grams.push(Gram { bytes, literal: literal as u32, offset: offset as u32 });
            }
        }
        grams.sort_unstable();
        Self { literals, grams, filter, stride }
    }

    /// Each rule that has a literal in `text`, once, with that literal, in the order found.
    pub fn find(&self, text: &[u8]) -> Vec<(usize, &str)> {
        let mut found: Vec<(usize, &str)> = Vec::new();
        for at in (0..text.len().saturating_sub(GRAM - 1)).step_by(self.stride) {
            let bytes = gram_at(text, at);
            let (word, bit) = filter_bit(bytes);
            if self.filter[word] & bit == 0 {
                continue;
            }
            let first = self.grams.partition_point(|gram| gram.bytes < bytes);
            for gram in self.grams[first..].iter().take_while(|gram| gram.bytes == bytes) {
                let (rule, literal) = &self.literals[gram.literal as usize];
                let start = at.checked_sub(gram.offset as usize);
                if start.is_some_and(|start| text[start..].starts_with(literal.as_bytes()))
                    && !found.iter().any(|(known, _)| known == rule)
                {
                    found.push((*rule, literal));
                }
            }
        }
        found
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
