//! Finds what differs between the messages of one cause.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Tally;
use crate::read::findings::Finding;
use crate::text::lines::ELLIPSIS;
use crate::text::tokens::{Kind, Token, Tokens};

const VALUE_CHARS: usize = 60;
/// A message that is worded otherwise is its own value.
const SENTENCE_CHARS: usize = 110;
/// The messages that are compared. They tell what is common well enough.
const MAX_COMPARED: usize = 256;
/// Values that nearly all differ are ids or measures, and a few show what they are like.
const SAMPLES: usize = 4;

/// The tokens that all messages have.
pub struct Differences<'m>(FxHashSet<&'m [u8]>);

impl<'m> Differences<'m> {
    pub fn between(messages: impl Iterator<Item = &'m str>) -> Self {
        let mut seen = FxHashSet::default();
        let words = |message: &'m str| {
            Tokens::new(message.as_bytes()).map(move |token| &message.as_bytes()[token.start..token.end])
        };
        let each = messages
            .filter(|message| seen.insert(*message))
            .take(MAX_COMPARED)
            .map(|message| words(message).collect::<FxHashSet<_>>());
        Self(each.reduce(|common, own| &common & &own).unwrap_or_default())
    }

    /// The commonest values, at most so many.
    pub fn count(&self, findings: &[&Finding], most: usize) -> Vec<Tally> {
        let messages =
            counted(findings.iter().filter_map(|finding| Some((finding.message.as_deref()?, finding.count))));
        let mut values = counted(messages.iter().take(MAX_COMPARED).map(|&(message, count)| (self.of(message), count)));
        values.retain(|(value, count)| *count > 1 || !value.ends_with(ELLIPSIS) || messages.len() <= SAMPLES);
        // Bare numbers that all differ are counters or times.
        if values.iter().all(|(value, count)| {
            *count == 1 && !value.contains(|it: char| it.is_alphabetic() || "=<>'\"".contains(it))
        }) {
            values.clear();
        }
        let is_all = messages.len() <= MAX_COMPARED;
        let shown = if values.len() > most && values[most / 2].1 == 1 {
            SAMPLES.max(values.partition_point(|(_, count)| *count > 1))
        } else {
            most
        };
        values.into_iter().take(if is_all { shown } else { 0 }).map(|(label, count)| Tally { count, label }).collect()
    }

    /// From its first token that others lack to its last, or only such tokens if they stand far apart.
    fn of(&self, message: &str) -> String {
        let text = |token: &Token| &message.as_bytes()[token.start..token.end];
        let own: Vec<Token> = Tokens::new(message.as_bytes())
            .filter(|token| {
                token.kind != Kind::Time
                    && text(token).iter().any(|byte| !byte.is_ascii_punctuation())
                    && !self.0.contains(text(token))
            })
            .collect();
        let span = |tokens: &[Token]| {
            tokens
                .first()
                .zip(tokens.last())
                .and_then(|(first, last)| message.get(first.start..last.end))
                .unwrap_or_default()
        };
        let words = own.iter().filter(|token| token.kind == Kind::Word).count();
        if own.is_empty() || words > 2 {
            // Without a label such as `error:`.
            let sentence = message
                .split_once(": ")
                .filter(|(label, _)| label.split(' ').count() <= 2)
                .map_or(message, |(_, rest)| rest);
            return clipped(sentence, SENTENCE_CHARS);
        }
        let mut seen = FxHashSet::default();
        let runs = own.chunk_by(|before, next| next.start - before.end <= 6).map(span).filter(|run| seen.insert(*run));
        clipped(&runs.collect::<Vec<_>>().join(&format!(" {ELLIPSIS} ")), VALUE_CHARS)
    }
}

/// Each key with the sum of its counts, the largest first, and else in the order in which they came.
pub fn counted<K: Hash + Eq + Clone>(items: impl Iterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let (mut sums, mut known) = (Vec::<(K, u64)>::new(), FxHashMap::default());
    for (key, count) in items {
        match *known.entry(key.clone()).or_insert(sums.len()) {
            place if place < sums.len() => sums[place].1 += count,
            _ => sums.push((key, count)),
        }
    }
    sums.sort_by_key(|(_, count)| Reverse(*count));
    sums
}

/// On one line, with single spaces, and no longer than so many characters.
pub fn clipped(text: &str, chars: usize) -> String {
    let words: Vec<&str> =
        text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    text.char_indices().nth(chars).map_or_else(|| text.clone(), |(end, _)| format!("{}{ELLIPSIS}", &text[..end]))
}
