//! Finds a few sentences that keep coming back, reordered or in slightly different words.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::history::{History, Line};
use super::repeats::Repeats;
use super::thresholds::at_least_percent;
use super::{Finding, Pattern, THRESHOLDS, Verdict, shape, speech};

/// Weighs the latest window of lines.
pub fn find(history: &History, exact: &Repeats) -> Option<Finding> {
    let limits = &THRESHOLDS.near;
    let size = limits.reworded_window;
    let (first, last) = (history.back(size - 1)?, history.back(0)?);
    let window = history.last(size);
    let self_talk = window.iter().filter(|line| line.self_talk).count();
    let is_suspect = at_least_percent(self_talk, size, limits.min_self_talk_percent) || is_shuffled(window);
    let forms = || window.iter().map(|line| line.hash).collect::<FxHashSet<_>>().len();
    let is_reworded = is_suspect
        && forms() >= limits.min_reworded_forms
        && !exact.explains(size - limits.min_reworded_forms, THRESHOLDS.max_period)
        && is_stale(window);
    is_reworded.then(|| Finding {
        verdict: Verdict::Near,
        pattern: Pattern::Reworded,
        block: window.iter().take(limits.min_reworded_forms).map(|line| line.text.clone()).collect(),
        repeats: size,
        first_line: first.number,
        last_line: last.number,
        bytes: first.bytes.start..last.bytes.end,
        shape: None,
    })
}

/// Nothing but sentences, of which several come back. This needs no knowledge of the language.
fn is_shuffled(window: &[Line]) -> bool {
    if !window.iter().all(|line| speech::ends_sentence(&line.text)) {
        return false;
    }
    let mut counts = FxHashMap::<u64, usize>::with_capacity_and_hasher(window.len(), FxBuildHasher);
    for line in window {
        *counts.entry(line.hash).or_default() += 1;
    }
    counts.len() * 2 <= window.len()
        && counts.values().filter(|&&count| count > 1).count() >= THRESHOLDS.near.min_reworded_forms
        && window.iter().all(|line| speech::is_prose(&line.text) && shape::of_line(&line.text).is_none())
}

/// Whether the lines keep reusing the same pairs of words.
fn is_stale(window: &[Line]) -> bool {
    let pairs: Vec<_> =
        window.iter().flat_map(|line| speech::words(&line.text).zip(speech::words(&line.text).skip(1))).collect();
    let fresh = pairs.iter().collect::<FxHashSet<_>>().len();
    fresh * 100 <= pairs.len() * THRESHOLDS.near.max_fresh_pairs_percent
}
