//! Judges repeats so long that neither a data shape nor the lack of line breaks excuses them.

use std::sync::LazyLock;

use regex::Regex;

use super::shape::{self, Shape};
use super::{RUNAWAY, Verdict, speech};

/// Tags that frame a model's own output, and mean nothing in a document.
const CONTROL_TAGS: [&str; 7] = ["think", "thinking", "thought", "reasoning", "answer", "tool_call", "function_calls"];
/// What a run of equal bytes becomes in hex or base64.
const ENCODED_FILL: [&str; 3] = ["f", "q", "/"];
/// Common words that a hex dump could hold too.
const HEX_WORDS: [&str; 6] = ["a", "e", "be", "da", "de", "add"];

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<(/?)([a-zA-Z][a-zA-Z0-9_:-]*)>").expect("the pattern is valid"));

/// The verdict on a block of lines that has a data shape.
pub fn of_data(block: &[String], copies: usize) -> Verdict {
    if copies < RUNAWAY.min_repeats {
        Verdict::Clean
    } else if is_stray_tags(&block.concat()) {
        Verdict::Loop
    } else if copies * block.len() >= RUNAWAY.min_data_repeats {
        Verdict::Near
    } else {
        Verdict::Clean
    }
}

/// The verdict on a phrase that stands `repeats` times in a row within a line.
pub fn of_phrase(phrase: &str, repeats: usize, is_speech: bool) -> Verdict {
    let bytes = phrase.len() * repeats;
    let is_long = repeats >= RUNAWAY.min_repeats && bytes >= RUNAWAY.min_phrase_bytes
        || repeats >= RUNAWAY.min_long_phrase_repeats && bytes >= RUNAWAY.min_long_phrase_bytes;
    if !is_long {
        return Verdict::Clean;
    }
    let (is_enough, verdict) = match if is_speech { Kind::Words } else { Kind::of(phrase) } {
        Kind::Words => (true, Verdict::Loop),
        Kind::Marks => (phrase.chars().count() * repeats >= RUNAWAY.min_mark_chars, Verdict::Loop),
        Kind::Elements => (repeats >= RUNAWAY.min_data_repeats, Verdict::Near),
        Kind::Numbers => (bytes >= RUNAWAY.min_number_bytes, Verdict::Near),
        Kind::Encoded => (false, Verdict::Clean),
    };
    if is_enough { verdict } else { Verdict::Clean }
}

enum Kind {
    /// Speech, commands or stray tags.
    Words,
    /// White space, signs, single letters and syllables, of which a short run is a rule or padding.
    Marks,
    /// Cells, or the elements of a list.
    Elements,
    Numbers,
    Encoded,
}

impl Kind {
    fn of(phrase: &str) -> Self {
        let text = phrase.trim();
        let is_unbroken = phrase.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
        // Base64 has capitals too, but a short period.
        let capitals = phrase.bytes().filter(u8::is_ascii_uppercase).count();
        let is_syllable =
            phrase.bytes().all(|byte| byte.is_ascii_alphabetic()) && capitals <= usize::from(phrase.len() > 4);
        let is_command = phrase.contains("&&") || phrase.contains("||") || has_option(phrase);
        let is_spaced = text.contains(' ');
        let is_listed = text.contains([',', '|']) && !has_sentence(text) || text.contains(';') && !is_spaced;
        let is_markup = text.contains("</") || text.contains("/>");
        if ENCODED_FILL.contains(&phrase) {
            Self::Encoded
        } else if !text.contains(char::is_alphanumeric) || is_syllable {
            Self::Marks
        } else if is_stray_tags(text) || text.starts_with("<|") || text.contains("nbsp") || is_command && !is_markup {
            Self::Words
        } else if shape::of_line(text) == Some(Shape::Numbers) && !HEX_WORDS.contains(&text) {
            Self::Numbers
        } else if is_unbroken {
            Self::Encoded
        } else if is_listed || is_markup || phrase.contains('\t') {
            Self::Elements
        } else if text.chars().filter(|character| character.is_alphabetic()).count() < 2 {
            Self::Marks
        } else {
            Self::Words
        }
    }
}

fn has_option(phrase: &str) -> bool {
    phrase.split(" -").skip(1).any(|rest| rest.starts_with(|first: char| first == '-' || first.is_ascii_alphabetic()))
}

fn has_sentence(text: &str) -> bool {
    !text.contains(['"', '{', '|']) && text.split_inclusive(['.', '!', '?']).any(speech::is_sentence)
}

/// Nothing but bare tags, which do not pair up or are a model's own.
fn is_stray_tags(text: &str) -> bool {
    let depth = || TAG.captures_iter(text).map(|tag| if tag[1].is_empty() { 1 } else { -1 }).sum::<i32>();
    let has_control = || TAG.captures_iter(text).any(|tag| CONTROL_TAGS.contains(&&tag[2]));
    text.contains('<') && TAG.split(text).all(|between| between.trim().is_empty()) && (depth() != 0 || has_control())
}
