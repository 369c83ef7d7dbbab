//! Turns text into search terms. A term has no ASCII character but letters and digits, so it is never FTS5 syntax.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Words that say nothing about a topic. A question is full of them, and every English memory has some.
const FILLER: &str = "a about an and are as at be been but by can could d did do does for from had has have he her \
    his how i if in into is it its ll m me my of on or our please re s she should so t than that the their them then \
    there these they this those to us ve was we were what when where which who why will with would you your";

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Separator,
    Spaced,
    /// A script that puts no spaces between words or, as Korean does, glues particles to them.
    Unspaced,
    Pictograph,
}

/// The terms under which a text is indexed, with repeats.
pub fn of_record(text: &str) -> Vec<String> {
    let text = normalised(text);
    let mut terms = Vec::new();
    for (class, run) in runs(&text) {
        if class == Class::Spaced {
            terms.push(stem(run));
            terms.extend(Some(camel_case_parts(run)).filter(|parts| parts.len() > 1).into_iter().flatten().map(stem));
        } else {
            terms.extend(run.iter().map(char::to_string));
            terms.extend(run.windows(2).filter(|_| class == Class::Unspaced).map(String::from_iter));
        }
    }
    terms
}

/// The distinct terms to look for, in order. Filler counts only in a query that has nothing else.
pub fn of_query(text: &str) -> Vec<String> {
    let [terms, filler] = apart_from_filler(text);
    if terms.is_empty() { filler } else { terms }
}

/// The distinct terms of a text that are not filler, and then those that are.
pub fn apart_from_filler(text: &str) -> [Vec<String>; 2] {
    let text = normalised(text);
    let (mut terms, mut filler) = (Vec::new(), Vec::new());
    for (class, run) in runs(&text) {
        match class {
            Class::Spaced if is_filler(run) => filler.push(stem(run)),
            Class::Spaced => terms.push(stem(run)),
            Class::Unspaced if run.len() > 1 => {
                terms.extend(run.windows(2).map(String::from_iter));
                // An ideograph between kana is a word by itself, and any particle may follow it.
                let groups = run.chunk_by(|&left, &right| is_ideograph(left) == is_ideograph(right));
                terms.extend(groups.filter(|group| group.len() == 1 && is_ideograph(group[0])).map(String::from_iter));
            }
            _ => terms.extend(run.iter().map(char::to_string)),
        }
    }
    [terms, filler].map(|terms| {
        let mut seen = std::collections::HashSet::new();
        terms.into_iter().filter(|term| seen.insert(term.clone())).collect()
    })
}

/// Without accents and variation selectors, and with full-width and other compatibility forms made plain.
fn normalised(text: &str) -> Vec<char> {
    text.nfkd().filter(|mark| !matches!(mark, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}')).nfc().collect()
}

fn runs(text: &[char]) -> impl Iterator<Item = (Class, &[char])> {
    let all = text.chunk_by(|&left, &right| class(left) == class(right)).map(|run| (class(run[0]), run));
    all.filter(|&(class, _)| class != Class::Separator)
}

fn class(character: char) -> Class {
    match character {
        '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' => Class::Pictograph,
        _ if !character.is_alphanumeric() && !is_combining_mark(character) => Class::Separator,
        // Thai and Lao, Myanmar, Khmer, kana, Hangul.
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Class::Unspaced,
        '\u{3040}'..='\u{31ff}' | '\u{ac00}'..='\u{d7af}' => Class::Unspaced,
        _ if is_ideograph(character) => Class::Unspaced,
        _ => Class::Spaced,
    }
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3005}'..='\u{3007}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

fn camel_case_parts(word: &[char]) -> Vec<&[char]> {
    word.chunk_by(|left, right| !(left.is_lowercase() && right.is_uppercase())).collect()
}

fn is_filler(word: &[char]) -> bool {
    let word = String::from_iter(word);
    FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(&word))
}

fn stem(word: &[char]) -> String {
    // By way of upper case, so that ß meets ss.
    let word = String::from_iter(word).to_uppercase().to_lowercase();
    if word.is_ascii() { Stemmer::create(Algorithm::English).stem(&word).into_owned() } else { word }
}
