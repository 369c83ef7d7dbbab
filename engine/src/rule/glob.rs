//! Globs for one word. Every start tries hundreds, so the usual ones are matched as written, with nothing compiled.

use std::sync::{LazyLock, Mutex, PoisonError};

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

use super::{Problems, Text};

/// Alternatives are tried one by one, so more sets of them than this go to a compiled matcher.
const MAX_PLAIN_SETS: usize = 3;

/// Whether one word matches one glob: `*`, `?`, `[a-z]` and `{a,b}`. A `*` also matches `/`.
pub fn word_matches(glob: &str, word: &str) -> bool {
    let literal = glob.bytes().position(|byte| b"*?{[\\".contains(&byte)).unwrap_or(glob.len());
    if !word.starts_with(&glob[..literal]) || !may_start(glob.as_bytes(), word.as_bytes()) {
        return false;
    }
    if literal == glob.len() {
        word.len() == literal
    } else if is_plain(glob) {
        alternatives_match(&mut Vec::new(), glob, word.as_bytes())
    } else {
        // Most words differ before the first class, and then nothing need be compiled.
        let start = glob.split_once('[').map(|(start, _)| format!("{start}*")).filter(|start| is_plain(start));
        start.is_none_or(|start| word_matches(&start, word)) && compiled_matches(glob, word)
    }
}

pub(crate) fn any_matches(globs: &[Text], word: &str) -> bool {
    globs.iter().any(|glob| word_matches(glob, word))
}

pub(crate) fn check_glob(glob: &str, at: &Text, problems: &mut Problems) {
    if let Err(error) = builder(glob).build() {
        let fix = "close each `{` and `[`, with no space inside; put a `\\` before one that is meant literally";
        problems.add(at, format!("`{glob}` is not a glob: {}", error.kind()), fix);
    }
}

/// Most globs are a set of programs' names, none of which starts as the word does.
fn may_start(glob: &[u8], word: &[u8]) -> bool {
    let ([b'{', ..], [first, ..]) = (glob, word) else { return true };
    let is_open = |next: &u8| next == first || b"*?{}[,\\".contains(next);
    memchr::memchr2_iter(b'{', b',', glob).any(|at| glob.get(at + 1).is_none_or(is_open))
}

fn is_plain(glob: &str) -> bool {
    let (mut open, mut sets) = (false, 0);
    for byte in glob.bytes() {
        match (byte, open) {
            (b'[' | b'\\', _) | (b'{', true) | (b'}', false) => return false,
            (b'{', false) => (open, sets) = (true, sets + 1),
            (b'}', true) => open = false,
            _ => {}
        }
    }
    !open && sets <= MAX_PLAIN_SETS
}

/// `chosen` is the start of the glob, with one alternative picked from each of its sets.
fn alternatives_match(chosen: &mut Vec<u8>, rest: &str, word: &[u8]) -> bool {
    let Some((before, (set, after))) =
        rest.split_once('{').and_then(|(before, set)| Some((before, set.split_once('}')?)))
    else {
        if chosen.is_empty() {
            return wildcards_match(rest.as_bytes(), word);
        }
        chosen.extend(rest.bytes());
        return wildcards_match(chosen, word);
    };
    chosen.extend(before.bytes());
    let length = chosen.len();
    set.split(',').any(|alternative| {
        chosen.truncate(length);
        chosen.extend(alternative.bytes());
        let mut literal = chosen.iter().take_while(|byte| !b"*?".contains(byte)).enumerate();
        literal.all(|(index, byte)| word.get(index) == Some(byte)) && alternatives_match(chosen, after, word)
    })
}

fn wildcards_match(glob: &[u8], word: &[u8]) -> bool {
    let (mut in_glob, mut in_word, mut last_star) = (0, 0, None);
    while in_word < word.len() {
        match (glob.get(in_glob), last_star) {
            (Some(b'*'), _) if in_glob + 1 == glob.len() => return true,
            (Some(b'*'), _) => (in_glob, last_star) = (in_glob + 1, Some((in_glob + 1, in_word))),
            (Some(&byte), _) if byte == b'?' || byte == word[in_word] => {
                (in_glob, in_word) = (in_glob + 1, in_word + 1)
            }
            (_, Some((after, tried))) => (in_glob, in_word, last_star) = (after, tried + 1, Some((after, tried + 1))),
            (_, None) => return false,
        }
    }
    glob[in_glob..].iter().all(|&byte| byte == b'*')
}

fn builder(glob: &str) -> GlobBuilder<'_> {
    let mut builder = GlobBuilder::new(glob);
    builder.backslash_escape(true).empty_alternates(true);
    builder
}

fn compiled_matches(glob: &str, word: &str) -> bool {
    static COMPILED: LazyLock<Mutex<FxHashMap<String, Option<GlobMatcher>>>> = LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let matcher = compiled.entry(glob.into()).or_insert_with(|| Some(builder(glob).build().ok()?.compile_matcher()));
    matcher.as_ref().is_some_and(|matcher| matcher.is_match(word))
}
