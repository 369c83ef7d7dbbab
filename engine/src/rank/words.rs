//! Compares errors by the words of their messages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Ranker;
use super::diagnostics::Anchor;
use super::weights::diagnostic::ODD_CAUSE;
use crate::read::tone::Tone;

/// With fewer causes than this, there is room for one of each.
const MANY_CAUSES: usize = 20;
/// Below this mean share of the causes that have a cause's word, they have no common theme.
const THEME: f32 = 0.25;
/// A cause is odd if its words are this many times rarer than is usual.
const ODD_TIMES: f32 = 3.0;
const MESSAGES: usize = 2;
const WORDS: usize = 24;

impl<'s> Ranker<'s, '_> {
    /// One fault can fail hundreds of checks, each with its own wording. The cause that shares no words with those
    /// is another fault, and must not queue behind them.
    pub(super) fn favour_odd_causes(&self, anchors: &mut [Anchor]) {
        let is_cause = |anchor: &&mut Anchor| anchor.diagnostic.tone == Tone::Error && anchor.diagnostic.ordinal == 1;
        let mut causes: Vec<_> = anchors.iter_mut().filter(is_cause).collect();
        if causes.len() < MANY_CAUSES {
            return;
        }
        let words: Vec<_> = causes.iter().map(|anchor| self.message_words(anchor)).collect();
        let mut spread: FxHashMap<&[u8], usize> = FxHashMap::default();
        words.iter().flatten().for_each(|word| *spread.entry(word).or_default() += 1);
        let commonness = |own: &FxHashSet<&[u8]>| {
            let total: usize = own.iter().map(|word| spread[word]).sum();
            if own.is_empty() { 1.0 } else { total as f32 / (own.len() * words.len()) as f32 }
        };
        let usual = words.iter().map(commonness).sum::<f32>() / words.len() as f32;
        for (anchor, own) in causes.iter_mut().zip(&words) {
            if usual >= THEME && commonness(own) < usual / ODD_TIMES {
                anchor.value *= ODD_CAUSE;
            }
        }
    }

    /// A title often names only the test, so it counts only if there is no other message.
    fn message_words(&self, anchor: &Anchor) -> FxHashSet<&'s [u8]> {
        let below = anchor.lines[1..].iter().copied().filter(|&index| self.line(index).is_message());
        let messages: Vec<usize> = below.take(MESSAGES).collect();
        let lines = if messages.is_empty() { vec![anchor.title] } else { messages };
        let words = lines.into_iter().flat_map(|index| self.body(index).split(|byte| !byte.is_ascii_alphabetic()));
        words.filter(|word| word.len() >= 3).take(WORDS).collect()
    }
}
