//! The templates of a sample log, from which a new rule is drafted.

use rustc_hash::FxHashMap;

use crate::read::tone::{Tone, Vocabulary};
use crate::rule::Catalog;
use crate::text::lines::{Splitter, Window};
use crate::text::tokens::{Kind, Tokens};

/// Templates counted. Lines of further ones are passed over.
const MAX_TEMPLATES: usize = 10_000;
/// A pattern spells out at most this much of a line; past it the line is known well enough.
const PATTERN_BYTES: usize = 200;

/// Lines that are worded alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// The first of them.
    pub example: String,
    /// A regular expression for them, which allows other values but no other words.
    pub pattern: String,
    pub count: u64,
    /// Whether any of them sounds like an error or a warning.
    pub alarming: bool,
}

/// The templates of an output, the most frequent first.
pub fn templates(catalog: &Catalog, output: &[u8]) -> Vec<Template> {
    let vocabulary = catalog.derived(Vocabulary::of);
    let mut found: Vec<Template> = Vec::new();
    let mut indices: FxHashMap<u64, usize> = FxHashMap::default();
    let mut read = |window: &mut Window| {
        for line in window.lines() {
            let Some(start) = line.iter().position(|byte| !byte.is_ascii_whitespace()) else { continue };
            let wording = vocabulary.template(line, start).wording;
            if found.len() >= MAX_TEMPLATES && !indices.contains_key(&wording) {
                continue;
            }
            let index = *indices.entry(wording).or_insert_with(|| {
                let example = String::from_utf8_lossy(line).into_owned();
                found.push(Template { pattern: pattern(&example), example, count: 0, alarming: false });
                found.len() - 1
            });
            found[index].count += 1;
            found[index].alarming |= vocabulary.hear(line, 0).tone > Tone::Calm;
        }
    };
    let mut splitter = Splitter::default();
    splitter.push(output, &mut read);
    splitter.finish(&mut read);
    found.sort_by_key(|template| std::cmp::Reverse(template.count));
    found
}

/// The line's words in order. What stands between them may be any values, but no further word: a pattern for noise
/// must not take a line that says more.
fn pattern(line: &str) -> String {
    let shown = &line[..line.floor_char_boundary(PATTERN_BYTES)];
    let mut pattern = String::from(r"^\s*");
    let mut end = 0;
    let mut tokens = Tokens::new(shown.as_bytes()).peekable();
    while let Some(token) = tokens.next() {
        let between = &shown[end..token.start];
        pattern += &literal(if end == 0 { between.trim_start() } else { between });
        if shown.len() < line.len() && tokens.peek().is_none() {
            return pattern;
        }
        let text = &shown[token.start..token.end];
        pattern += &match token.kind {
            Kind::Word => regex::escape(text),
            Kind::Quoted if text.contains(' ') => ".+".into(),
            _ => r"\S+".into(),
        };
        end = token.end;
    }
    let rest = shown[end..].trim_end();
    pattern + &literal(if end == 0 { rest.trim_start() } else { rest }) + r"\s*$"
}

/// Punctuation as it is, and any run of spaces as one of any length, since columns are padded.
fn literal(text: &str) -> String {
    let parts: Vec<String> = text.split(char::is_whitespace).map(regex::escape).collect();
    let mut joined = parts.join(r"\s+");
    while joined.contains(r"\s+\s+") {
        joined = joined.replace(r"\s+\s+", r"\s+");
    }
    joined
}
