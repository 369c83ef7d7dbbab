//! How serious a line sounds, by the `[words]` of the rule files.

use rustc_hash::FxHashMap;

use crate::rule::{Catalog, Section};
use crate::text::Place;
use crate::text::template::Template;
use crate::text::tokens::{Kind, Token, Tokens, mix};

const MAX_PHRASE_WORDS: usize = 3;
/// After more words than this, `error:` is only the end of a sentence.
const MAX_LABEL_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    #[default]
    Calm,
    /// No word is alarming, but the line says something about a place in a file, as a linter does.
    Note,
    Warning,
    /// Words of failure inside a sentence, which may be only a test's name.
    Trouble,
    Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Fatal,
    Error,
    Trouble,
    Warning,
    Calm,
    Negation,
}

#[derive(Default)]
pub struct Vocabulary {
    phrases: FxHashMap<u64, Meaning>,
    suffixes: Vec<(String, Tone)>,
}

/// What a line's words say.
#[derive(Clone, Copy, Default)]
pub struct Hearing {
    pub tone: Tone,
    /// Where the word that set the tone starts.
    pub at: usize,
    /// Whether a zero cancelled a word, so that the same wording with other numbers may sound different.
    pub depends_on_values: bool,
}

fn folded(word: &[u8]) -> u64 {
    word.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    })
}

impl Vocabulary {
    pub fn of(catalog: &Catalog) -> Self {
        let mut vocabulary = Self::default();
        for words in catalog.with_section(Section::Words).filter_map(|(_, file)| file.words.as_ref()) {
            for (phrases, meaning) in [
                (&words.fatal, Meaning::Fatal),
                (&words.error, Meaning::Error),
                (&words.trouble, Meaning::Trouble),
                (&words.warning, Meaning::Warning),
                (&words.calm, Meaning::Calm),
                (&words.negation, Meaning::Negation),
            ] {
                let key = |phrase: &String| phrase.split(' ').fold(0, |key, word| mix(key, folded(word.as_bytes())));
                vocabulary.phrases.extend(phrases.iter().map(|phrase| (key(phrase), meaning)));
            }
            for (suffixes, tone) in [(&words.error_suffix, Tone::Error), (&words.warning_suffix, Tone::Warning)] {
                vocabulary.suffixes.extend(suffixes.iter().map(|suffix| (suffix.clone(), tone)));
            }
        }
        vocabulary
    }

    /// The tone of a name such as `KeyError`, if it is the name of such a type.
    pub fn type_tone(&self, name: &[u8]) -> Option<Tone> {
        let last = name.last()?;
        let ends = |suffix: &str| suffix.as_bytes().last() == Some(last) && name.ends_with(suffix.as_bytes());
        self.suffixes.iter().find(|(suffix, _)| ends(suffix)).map(|&(_, tone)| tone)
    }

    /// A line's template, in which the type of an error counts as a word.
    pub fn template(&self, line: &[u8], body: usize) -> Template {
        Template::of(line, body, |kind, text| kind == Kind::Name && self.type_tone(text).is_some())
    }

    /// `body` is where the line's own text starts, after prefixes and indentation.
    pub fn hear(&self, line: &[u8], body: usize) -> Hearing {
        let mut heard = Hearing::default();
        // The first word that labels the line sets how serious the rest of it can be.
        let mut ceiling = Tone::Error;
        let mut phrases = [0; MAX_PHRASE_WORDS];
        let (mut negated, mut after_zero) = (false, false);
        let mut sentence = 0;
        for token in Tokens::new(line) {
            let text = &line[token.start..token.end];
            let goes_on = token.kind == Kind::Word && token.start > 1 && line[token.start - 2].is_ascii_alphanumeric();
            sentence = if goes_on { sentence + 1 } else { 0 };
            let meaning = match token.kind {
                Kind::Word => {
                    let word = folded(text);
                    phrases = [mix(0, word), mix(phrases[0], word), mix(phrases[1], word)];
                    phrases.iter().rev().find_map(|phrase| self.phrases.get(phrase)).copied()
                }
                _ => {
                    phrases = [1; MAX_PHRASE_WORDS];
                    let tone = if token.kind == Kind::Name { self.type_tone(text) } else { None };
                    tone.map(|tone| if tone == Tone::Error { Meaning::Error } else { Meaning::Warning })
                }
            };
            let was_negated = std::mem::replace(&mut negated, meaning == Some(Meaning::Negation));
            let was_after_zero = std::mem::replace(&mut after_zero, text == b"0" && is_count(line, token));
            let Some(meaning) = meaning else { continue };
            if was_after_zero || is_zero(&line[token.end..]) {
                heard.depends_on_values = true;
                continue;
            }
            let labels = labels_line(line, token, body, sentence);
            let tone = match meaning {
                Meaning::Fatal => Tone::Error,
                _ if was_negated => continue,
                Meaning::Error if labels => Tone::Error,
                Meaning::Error | Meaning::Trouble => Tone::Trouble,
                Meaning::Warning => Tone::Warning,
                Meaning::Calm | Meaning::Negation => Tone::Calm,
            };
            if tone.min(ceiling) > heard.tone {
                (heard.tone, heard.at) = (tone.min(ceiling), token.start);
            }
            match meaning {
                Meaning::Warning if labels && heard.tone == Tone::Warning => ceiling = Tone::Warning,
                Meaning::Calm if labels => ceiling = ceiling.min(Tone::Trouble),
                _ => {}
            }
        }
        heard
    }
}

/// Whether a number stands alone before the next word, as in `0 errors`.
fn is_count(line: &[u8], number: Token) -> bool {
    line.get(number.end) == Some(&b' ') && !line[..number.start].trim_ascii_end().ends_with(b"=")
}

/// Whether `rest` gives the word before it the value zero, as in `failures: 0`.
fn is_zero(rest: &[u8]) -> bool {
    let value = rest.iter().position(|byte| !b" :=\"'".contains(byte)).map_or(&[][..], |at| &rest[at..]);
    match value {
        [b'0'] => true,
        [b'0', next, ..] => !next.is_ascii_alphanumeric() && !b".:".contains(next),
        _ => [&b"null"[..], b"nil", b"None", b"false"].iter().any(|none| value.starts_with(none) && rest[0] != b' '),
    }
}

/// Whether a word is a label, such as `error:`, `[error]`, `ERROR` or a first word, and not part of a sentence.
/// `sentence` words run up to it.
fn labels_line(line: &[u8], word: Token, body: usize, sentence: usize) -> bool {
    let (before, text, after) = (&line[..word.start], &line[word.start..word.end], &line[word.end..]);
    let is_first = !before.get(body..).unwrap_or_default().iter().any(u8::is_ascii_alphanumeric);
    let opening = before.get(body..).unwrap_or_default().trim_ascii();
    let is_first = is_first || (!opening.contains(&b' ') && Place::all(opening).next().is_some());
    let is_call = after.starts_with(b"(") || after.starts_with(b"=") || after.starts_with(b" =");
    let is_shouted = text.len() > 1 && text.iter().all(u8::is_ascii_uppercase);
    let is_field = (before.ends_with(b"  ") && after.starts_with(b"  "))
        || before.ends_with(b"=")
        || (before.ends_with(b"\"") && after.starts_with(b"\"") && !after.starts_with(b"\":"))
        || (before.ends_with(b"[") && after.trim_ascii_start().starts_with(b"]"));
    let is_code = after.starts_with(b" ") && {
        let code = after[1..].split(|&byte| byte == b':').next().unwrap_or_default();
        code.len() + 1 < after.len()
            && code.last().is_some_and(u8::is_ascii_digit)
            && code.iter().all(u8::is_ascii_alphanumeric)
    };
    let has_mark = matches!(after.first(), Some(b':' | b'!' | b'['))
        || ["：", "】"].iter().any(|mark| after.starts_with(mark.as_bytes()));
    let is_marked = has_mark && (sentence <= MAX_LABEL_WORDS || after.len() == 1);
    is_marked || is_field || is_code || ((is_first || is_shouted) && !is_call)
}
