//! Finds a few sentences that keep coming back in changing order, however they are broken into lines.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::{Finding, Pattern, RUNAWAY, THRESHOLDS, Verdict, speech};

#[derive(Default)]
pub struct Shuffled {
    /// The sentence that is being read, with single spaces and cut to `kept_line_bytes`.
    sentence: String,
    /// The latest different sentences, the most recent last.
    known: Vec<Known>,
    /// How many sentences in a row were known, and how many of them followed another than the last time.
    returns: usize,
    reorderings: usize,
    first_line: usize,
}

struct Known {
    text: String,
    hash: u64,
    followed_by: Option<u64>,
}

impl Shuffled {
    pub fn read(&mut self, piece: &str, line_number: usize) -> Option<Finding> {
        let mut found = None;
        for word in piece.split_whitespace().flat_map(|word| word.split_inclusive(['。', '！', '？'])) {
            if self.sentence.len() < THRESHOLDS.kept_line_bytes {
                self.sentence.extend([word, " "]);
            }
            if speech::ends_sentence(word) {
                self.end_sentence(line_number);
                found = found.or_else(|| self.finding(line_number));
            }
        }
        found
    }

    /// Takes a whole line as a sentence, for a model that writes no full stops.
    pub fn read_line(&mut self, line: &str, line_number: usize) -> Option<Finding> {
        self.sentence.push_str(line);
        self.end_sentence(line_number);
        self.finding(line_number)
    }

    fn end_sentence(&mut self, line_number: usize) {
        let text = std::mem::take(&mut self.sentence);
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        let hash = hasher.finish();
        let expected = self.known.last_mut().and_then(|last| last.followed_by.replace(hash));
        match self.known.iter().position(|known| known.hash == hash) {
            Some(index) => {
                self.returns += 1;
                self.reorderings += usize::from(expected.is_some_and(|expected| expected != hash));
                self.known[index..].rotate_left(1);
            }
            None => {
                (self.returns, self.reorderings, self.first_line) = (0, 0, line_number);
                self.known.drain(..self.known.len().saturating_sub(RUNAWAY.max_shuffled_sentences - 1));
                self.known.push(Known { text, hash, followed_by: None });
            }
        }
    }

    /// An order that never changes is an exact repeat, which has thresholds of its own.
    fn finding(&self, line_number: usize) -> Option<Finding> {
        let is_due = self.returns > 0 && self.returns.is_multiple_of(RUNAWAY.min_shuffled_returns);
        if !is_due || self.reorderings < RUNAWAY.min_reorderings {
            return None;
        }
        let latest = self.known.iter().rev().take(2).map(|known| known.text.trim());
        let is_exclamation =
            |text: &str| speech::ends_sentence(text) && text.chars().rev().skip(1).all(char::is_alphabetic);
        let is_prose = |text: &str| {
            speech::is_prose(text) && !text.contains(['<', '{', '|']) || text.len() > 2 && is_exclamation(text)
        };
        latest.clone().all(is_prose).then(|| Finding {
            verdict: Verdict::Near,
            pattern: Pattern::Reworded,
            block: latest.map(Into::into).collect(),
            repeats: line_number - self.first_line + 1,
            first_line: self.first_line,
            last_line: line_number,
            bytes: 0..0,
            shape: None,
        })
    }
}
