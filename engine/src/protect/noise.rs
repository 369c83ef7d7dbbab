//! Tells a report from a log, in the output of a program that no rule knows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::Entry;
use super::shape::{Marks, starts_with_stamp};
use crate::rule::{Catalog, Shape};
use crate::text::lines::Window;
use crate::text::template::Template;
use crate::text::tokens::hash;

/// With more of its bytes in lines of a log than this, an output is a log.
const MAX_NOISE_PERCENT: u64 = 40;
/// The lines after which the check may give up, and the most that it reads.
const SAMPLE_LINES: u64 = 400;
const MAX_LINES: u64 = 20_000;
/// Only the start of a line says what kind of line it is.
const VIEW_BYTES: usize = 300;
/// A line that holds this many values which the last of its kind lacked is a record. A log mostly counts up one.
const MIN_RECORD_VALUES: usize = 2;
/// The kinds of line whose last values are remembered.
const MAX_KINDS: usize = 256;

pub(crate) struct Noise<'c> {
    log_marks: Marks<'c>,
    wordings: FxHashSet<u64>,
    last_verb: Option<u64>,
    /// The values of the last line of each kind, which is a first word and a number of words.
    last_values: FxHashMap<(u64, usize), FxHashSet<u64>>,
    follows_record: bool,
    lines: u64,
    bytes: u64,
    noise_bytes: u64,
}

impl<'c> Noise<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let documents = Entry::exacts(catalog).filter(|entry| entry.protect.shape == Some(Shape::Document));
        let log_marks = Marks(documents.flat_map(|entry| &entry.protect.log_marks).collect());
        let (wordings, last_verb, last_values, follows_record, lines, bytes, noise_bytes) = Default::default();
        Self { log_marks, wordings, last_verb, last_values, follows_record, lines, bytes, noise_bytes }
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

    /// A log stamps or labels its lines, repeats their wording, or starts line after line with the same verb. Records
    /// repeat their wording too.
    fn is_noise(&mut self, line: &str) -> bool {
        let is_value = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit() || "/._".contains(letter));
        let first = line.split_whitespace().find(|word| word.contains(char::is_alphabetic) && !is_value(word));
        let first = first.filter(|_| line.split_whitespace().nth(1).is_some());
        let verb = first.map(|verb| hash(verb.as_bytes()));
        let last_verb = std::mem::replace(&mut self.last_verb, verb);
        let wording = || Template::of(line.trim_start().as_bytes(), 0, |_, _| false).wording;
        let repeats = verb.is_some() && (!self.wordings.insert(wording()) || verb == last_verb);
        self.follows_record = first.is_some_and(|first| self.is_record(line, first, verb != last_verb));
        (repeats && !self.follows_record) || starts_with_stamp(line.as_bytes()) || self.log_marks.found_in(line)
    }

    /// A record's line is one of its fields or holds several. It does not tell of a step, as `Copying` does, nor
    /// bear the label of the line before, as under a task runner.
    fn is_record(&mut self, line: &str, first: &str, is_new_name: bool) -> bool {
        let tokens: Vec<&str> = line.split_whitespace().collect();
        let is_named = (tokens[0] == first && first.ends_with(':')) || matches!(tokens[1], "=" | "=>" | "|");
        let is_field = is_named && is_new_name;
        let is_label = first.ends_with(']') || (first.ends_with(':') && line.matches(": ").count() == 1);
        let is_prefixed = is_label && !is_new_name && !line.starts_with([' ', '\t']);
        if is_prefixed || (!is_field && (first.ends_with("ing") || first.ends_with("ed"))) {
            return false;
        }
        if self.last_values.len() == MAX_KINDS {
            self.last_values.clear();
        }
        let values: FxHashSet<u64> = tokens.iter().copied().map(value).collect();
        let last = self.last_values.entry((hash(first.as_bytes()), tokens.len())).or_default();
        let new = values.difference(last).count();
        *last = values;
        new >= MIN_RECORD_VALUES || (is_field && (new > 0 || self.follows_record))
    }
}

/// A word counts by its digits, so that a counter is one value wherever it stands.
fn value(word: &str) -> u64 {
    let digits = word.trim_matches(|letter: char| !letter.is_ascii_digit()).trim_start_matches('0');
    hash(if digits.is_empty() { word } else { digits }.as_bytes())
}
