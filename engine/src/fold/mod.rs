//! Leaves out long runs of lines that a conversation has been shown already, byte for byte.
//!
//! ```
//! use squelch_engine::fold::Shown;
//!
//! let file: String = (1..=80).map(|number| format!("let value_{number} = compute({number});\n")).collect();
//! let mut shown = Shown::default();
//! shown.remember("cat a.rs", &file, &[]);
//!
//! let folded = shown.fold(&file, 0).expect("all of it was shown");
//! assert_eq!(folded.pieces.len(), 3);
//!
//! // Asking again gives everything.
//! shown.remember("cat a.rs", "…", &[folded]);
//! assert!(shown.fold(&file, 0).is_none());
//! ```

mod fingerprints;

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use self::fingerprints::{Fingerprints, fingerprint, pair};
use crate::plan::{Gap, KeptLine, Piece, Role, Tally};

/// Hosts drop old results without a word, the most eager of them past the last 40,000 tokens or so. Only results
/// within this many bytes, and this many calls, are taken to be still in view.
pub const RECENT_BYTES: u64 = 140_000;
pub const RECENT_CALLS: usize = 80;
/// Bounds the stored value where lines are very short.
const MAX_LINES: usize = 6_000;
/// A shorter run costs the reader more to look up than to read again.
const MIN_RUN_LINES: usize = 6;
const MIN_RUN_BYTES: usize = 300;
/// A smaller saving does not pay for the hint and for the risk of a second call.
const MIN_SAVED_BYTES: usize = 750;
/// Within this many calls of a fold, asking for its lines means that they are wanted.
const ASK_AGAIN_CALLS: usize = 4;
/// Two lines with less text than this stand in many places, so they do not show that the same lines were asked for.
const MIN_TELLING_BYTES: usize = 24;
/// The places that are tried for one run, from the latest.
const MAX_STARTS: usize = 8;
const COMMAND_CHARS: usize = 80;

/// Fingerprints of the recent results of one conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    version: Version,
    /// The oldest first.
    results: VecDeque<Earlier>,
}

/// A value of any other version is refused, and so forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Version {
    #[default]
    #[serde(rename = "1")]
    First,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Earlier {
    command: String,
    bytes: u64,
    lines: Fingerprints,
    /// The pairs of lines that were folded in this result, and not shown since. Only the last few results have any.
    withheld: Fingerprints,
}

/// A result in which runs of lines have become markers.
#[derive(Clone, Debug)]
pub struct Folded {
    pub pieces: Vec<Piece>,
    withheld: Vec<u64>,
}

impl Folded {
    /// Whether a text is long enough to be folded, whatever was shown. It spares most results the reading of the state.
    pub fn could_pay(text: &str) -> bool {
        text.len() >= MIN_SAVED_BYTES && Shown::would_keep(text)
    }
}

/// The lines between the ends of a run, by their index.
struct Repeat<'s> {
    inside: Range<usize>,
    earlier: &'s Earlier,
}

impl Shown {
    /// Notes what the reader was given for a command, and the folds in it. The command is stored, so it must
    /// hold no secret. For a result that the reader may not have in full, give an empty text and call [`Self::pass`].
    pub fn remember(&mut self, command: &str, result: &str, folds: &[Folded]) {
        let is_held = result.len() as u64 <= RECENT_BYTES;
        let lines: Vec<u64> = result.split_terminator('\n').filter(|_| is_held).map(fingerprint).collect();
        if self.results.iter().any(|earlier| !earlier.withheld.0.is_empty()) {
            let pairs: FxHashSet<u64> = lines.windows(2).map(pair).collect();
            self.results.iter_mut().for_each(|earlier| earlier.withheld.0.retain(|pair| !pairs.contains(pair)));
        }
        if let Some(index) = self.results.len().checked_sub(ASK_AGAIN_CALLS) {
            self.results[index].withheld.0.clear();
        }
        let is_long = Self::would_keep(result);
        self.results.push_back(Earlier {
            command: if is_long { one_line(command) } else { String::new() },
            bytes: 0,
            lines: Fingerprints(if is_long { lines } else { Vec::new() }),
            withheld: Fingerprints(folds.iter().flat_map(|folded| &folded.withheld).copied().collect()),
        });
        self.pass(result.len() as u64);
    }

    /// Notes that this much other text has entered the conversation, which moves the earlier results out of view.
    pub fn pass(&mut self, bytes: u64) {
        if let Some(last) = self.results.back_mut() {
            last.bytes = last.bytes.saturating_add(bytes);
        }
        let (mut bytes, mut lines) = (0u64, 0);
        let recent = self.results.iter().rev().take(RECENT_CALLS).take_while(|earlier| {
            bytes = bytes.saturating_add(earlier.bytes);
            lines += earlier.lines.0.len() + earlier.withheld.0.len();
            bytes <= RECENT_BYTES && lines <= 2 * MAX_LINES
        });
        let old = self.results.len() - recent.count();
        self.results.drain(..old);
    }

    /// Whether [`Self::remember`] would keep the lines of this result, and with them its command.
    pub fn would_keep(result: &str) -> bool {
        (MIN_RUN_BYTES..=RECENT_BYTES as usize).contains(&result.len())
            && result.split('\n').nth(MIN_RUN_LINES - 1).is_some()
    }

    /// `None` if too little of `text` was shown, or if it asks again for lines that were just folded.
    pub fn fold(&self, text: &str, lines_before: u64) -> Option<Folded> {
        let lines: Vec<&str> = text.split_terminator('\n').collect();
        let prints: Vec<u64> = lines.iter().map(|line| fingerprint(line)).collect();
        let repeats = self.repeats(&lines, &prints);
        if repeats.iter().map(|repeat| bytes(&lines[repeat.inside.clone()])).sum::<usize>() < MIN_SAVED_BYTES {
            return None;
        }
        let is_telling =
            |index: &usize| lines[*index].trim().len() + lines[index + 1].trim().len() >= MIN_TELLING_BYTES;
        let starts = repeats.iter().flat_map(|repeat| repeat.inside.start..repeat.inside.end - 1);
        let mut withheld: Vec<u64> = starts.clone().filter(is_telling).map(|index| pair(&prints[index..])).collect();
        if withheld.is_empty() {
            withheld.extend(starts.map(|index| pair(&prints[index..])));
        }
        withheld.sort_unstable();
        withheld.dedup();
        let mut earlier_withheld = self.results.iter().flat_map(|earlier| &earlier.withheld.0);
        if withheld.len() > MAX_LINES || earlier_withheld.any(|pair| withheld.binary_search(pair).is_ok()) {
            return None;
        }

        let number = |index: usize| lines_before + index as u64 + 1;
        let piece =
            |index| Piece::Line(KeptLine { number: number(index), text: lines[index].into(), role: Role::Other });
        let (mut pieces, mut next) = (Vec::new(), 0);
        for Repeat { inside, earlier } in repeats {
            pieces.extend((next..inside.start).map(piece));
            let label = format!("lines exactly as shown earlier by `{}`", earlier.command);
            let tallies = vec![Tally { count: inside.len() as u64, label }];
            pieces.push(Piece::Gap(Gap { first: number(inside.start), last: number(inside.end - 1), tallies }));
            next = inside.end;
        }
        pieces.extend((next..lines.len()).map(piece));
        Some(Folded { pieces, withheld })
    }

    /// From the top, the longest run that starts at each line and stands unbroken in one earlier result.
    fn repeats(&self, lines: &[&str], prints: &[u64]) -> Vec<Repeat<'_>> {
        // For each pair of lines its latest place, and for each place the one before it with the same pair.
        let mut places: Vec<(&Earlier, usize, Option<usize>)> = Vec::new();
        let held = self.results.iter().map(|earlier| earlier.lines.0.len()).sum();
        let mut latest = FxHashMap::with_capacity_and_hasher(held, Default::default());
        for earlier in &self.results {
            for (at, lines) in earlier.lines.0.windows(2).enumerate() {
                places.push((earlier, at, latest.insert(pair(lines), places.len())));
            }
        }
        let (mut repeats, mut start) = (Vec::new(), 0);
        while start + MIN_RUN_LINES <= lines.len() {
            let first = latest.get(&pair(&prints[start..])).map(|&index| places[index]);
            let runs =
                std::iter::successors(first, |place| place.2.map(|index| places[index])).map(|(earlier, at, _)| {
                    let same = earlier.lines.0[at..].iter().zip(&prints[start..]).take_while(|(old, new)| old == new);
                    (same.count(), earlier)
                });
            match runs.take(MAX_STARTS).min_by_key(|(length, _)| std::cmp::Reverse(*length)) {
                Some((length, earlier)) if length >= MIN_RUN_LINES => {
                    let inside = start + 1..start + length - 1;
                    repeats
                        .extend((bytes(&lines[inside.clone()]) >= MIN_RUN_BYTES).then_some(Repeat { inside, earlier }));
                    start += length;
                }
                _ => start += 1,
            }
        }
        repeats
    }
}

fn bytes(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len() + 1).sum()
}

/// A marker is one line, and the end of a command tells more about it than the `cd` at its start.
fn one_line(command: &str) -> String {
    let words: Vec<_> = command
        .split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    let letters: Vec<char> = words.join(" ").chars().collect();
    if letters.len() <= COMMAND_CHARS {
        return letters.into_iter().collect();
    }
    let (start, end) = (&letters[..COMMAND_CHARS / 3], &letters[letters.len() - COMMAND_CHARS * 2 / 3..]);
    start.iter().chain(&['…']).chain(end).collect()
}
