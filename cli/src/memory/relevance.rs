//! Whether a memory that a search has found has enough to do with a message to be shown unasked.
//!
//! It goes by the two texts alone. A server gives no word counts, and in a small store every word is rare.

use std::collections::HashSet;

use once_cell::sync::Lazy;

use super::record::{Layer, Record};
use super::terms;

/// Words that any conversation has, in English and some other languages. Sharing them is no sign of a shared subject.
static EVERYDAY: Lazy<HashSet<String>> = Lazy::new(|| distinct(include_str!("everyday-words.txt")));
/// One word has many senses, and a second one settles which.
const ENOUGH_WORDS: usize = 2;
/// Long texts share words by chance. For each so many pairs of their words, one more must be shared.
const PAIRS_PER_CHANCE: usize = 200;

pub struct Subject {
    terms: HashSet<String>,
}

impl Subject {
    /// `None` for a message that is about nothing in particular.
    pub fn of(message: &str) -> Option<Self> {
        let terms = distinct(message);
        terms.iter().any(|term| is_telling(term)).then_some(Self { terms })
    }

    pub fn matches(&self, record: &Record) -> bool {
        let labels = record.concepts.iter().chain(&record.files).map(String::as_str);
        let text = labels.chain([record.title.as_str(), &record.content]).collect::<Vec<_>>().join("\n");
        let (held, own) = (HashSet::from_iter(terms::of_record(&text)), distinct(&text));
        let shared = || self.terms.intersection(&held).filter(|term| is_telling(term));
        if self.terms.is_subset(&held) || own.is_subset(&self.terms) {
            return shared().next().is_some();
        }
        // A captured answer has headings and emphasis, whose capitals name nothing.
        let names = if record.layer == Layer::Memory { names(record) } else { HashSet::new() };
        let weight: usize = shared().map(|term| if names.contains(term) { ENOUGH_WORDS } else { 1 }).sum();
        let telling = |terms: &HashSet<String>| terms.iter().filter(|term| is_telling(term)).count();
        let (asked, told) = (telling(&self.terms), telling(&own));
        let by_chance = (asked * told / PAIRS_PER_CHANCE).min(asked.min(told) / 2);
        weight >= ENOUGH_WORDS + by_chance
    }
}

fn distinct(text: &str) -> HashSet<String> {
    let [terms, _] = terms::apart_from_filler(text);
    HashSet::from_iter(terms)
}

/// Small numbers are everywhere, and a pair of hiragana is nearly always grammar.
fn is_telling(term: &str) -> bool {
    let is_slight = term.len() < 3 && term.bytes().all(|byte| byte.is_ascii_digit());
    !is_slight && !term.chars().any(|letter| matches!(letter, 'ぁ'..='ゖ')) && !EVERYDAY.contains(term)
}

/// The terms that have one sense only, as in `Redis` or `x509`, and those that a memory was filed under.
fn names(record: &Record) -> HashSet<String> {
    let mut names: Vec<&str> = Vec::new();
    for sentence in record.content.split(['.', '!', '?', ':', '|', '\n']) {
        let words = sentence.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        for (index, word) in words.enumerate().filter(|(_, word)| word.is_ascii()) {
            let is_coined = word.contains(char::is_alphabetic)
                && word[1..].contains(|letter: char| letter.is_ascii_digit() || letter.is_uppercase());
            let is_proper = index > 0 && word.starts_with(char::is_uppercase);
            names.extend((is_coined || is_proper).then_some(word));
        }
    }
    names.extend(record.concepts.iter().map(String::as_str).filter(|concept| !concept.contains([' ', '-'])));
    distinct(&names.join(" "))
}
