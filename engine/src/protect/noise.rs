//! Tells a report from a log, in the output of a program that no rule knows.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};

use super::entry::{Entry, Shape};
use super::shape::{Marks, starts_with_stamp};
use crate::lines::Window;
use crate::rule::Catalog;

/// With more of its bytes in lines of a log than this, an output is a log.
const MAX_NOISE_PERCENT: u64 = 40;
/// The lines after which the check may give up, and the most that it reads.
const SAMPLE_LINES: u64 = 400;
const MAX_LINES: u64 = 20_000;
/// Only the start of a line says what kind of line it is.
const VIEW_BYTES: usize = 300;

pub(crate) struct Noise<'c> {
    log_marks: Marks<'c>,
    wordings: FxHashSet<u64>,
    last_verb: Option<u64>,
    lines: u64,
    bytes: u64,
    noise_bytes: u64,
}

impl<'c> Noise<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let documents = Entry::exacts(catalog).filter(|entry| entry.protect.shape == Some(Shape::Document));
        let log_marks = Marks(documents.flat_map(|entry| &entry.protect.log_marks).collect());
        Self { log_marks, wordings: FxHashSet::default(), last_verb: None, lines: 0, bytes: 0, noise_bytes: 0 }
    }

    pub fn read(&mut self, window: &Window) {
        for (line, loss) in window.lines_with_losses() {
            if self.is_surely_log() {
                return;
            }
            let is_noise = self.is_noise(&String::from_utf8_lossy(&line[..line.len().min(VIEW_BYTES)]));
            self.lines += 1;
            self.bytes += line.len() as u64;
            self.noise_bytes += if is_noise || loss.is_redrawn { line.len() as u64 } else { 0 };
        }
    }

    pub fn is_log(&self) -> bool {
        self.lines >= MAX_LINES || self.noise_bytes * 100 > self.bytes * MAX_NOISE_PERCENT
    }

    /// No later line changes this.
    pub fn is_surely_log(&self) -> bool {
        self.lines >= SAMPLE_LINES && self.is_log()
    }

    /// A log stamps or labels its lines, repeats their wording, or starts line after line with the same verb.
    fn is_noise(&mut self, line: &str) -> bool {
        let is_value = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit() || "/._".contains(letter));
        let words = || line.split_whitespace().filter(|word| word.contains(char::is_alphabetic) && !is_value(word));
        let verb = words().next().filter(|_| line.split_whitespace().nth(1).is_some()).map(|verb| hash([verb]));
        let last_verb = std::mem::replace(&mut self.last_verb, verb);
        verb.is_some() && (!self.wordings.insert(hash(words())) || verb == last_verb)
            || starts_with_stamp(line.as_bytes())
            || self.log_marks.found_in(line)
    }
}

fn hash<'w>(words: impl IntoIterator<Item = &'w str>) -> u64 {
    let mut hasher = FxHasher::default();
    words.into_iter().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}
