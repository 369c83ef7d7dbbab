//! Patterns for a whole command.

use super::glob::{check_glob, word_matches};
use super::{Problems, Text};

/// Stands for any number of arguments.
const ANY_ARGUMENTS: &str = "**";

/// Globs separated by spaces: the first for the program, the rest for its arguments.
///
/// A glob that starts with `-` matches an option anywhere. Any other matches the next operand. Which options take a
/// value is unknown here, so a word straight after an option may be either its value or an operand.
pub struct ArgvPattern;

impl ArgvPattern {
    pub(crate) fn check(pattern: &Text, problems: &mut Problems) {
        match pattern.split_whitespace().next() {
            None => problems.add(pattern, "the pattern is empty", "name a program, as in \"go test\""),
            Some(program) if program.contains('/') => {
                problems.add(pattern, "a program is matched by its bare name", "drop the folders before the name");
            }
            Some(_) => pattern.split_whitespace().for_each(|glob| check_glob(glob, pattern, problems)),
        }
    }

    pub fn matches(pattern: &str, argv: &[String]) -> bool {
        Self::end(pattern, argv).is_some()
    }

    pub(crate) fn any_matches(patterns: &[Text], argv: &[String]) -> bool {
        patterns.iter().any(|pattern| Self::end(pattern, argv).is_some())
    }

    /// The index after the last operand that the pattern names.
    pub(crate) fn end(pattern: &str, argv: &[String]) -> Option<usize> {
        let pattern = pattern.trim_ascii_start();
        let end = memchr::memchr3(b' ', b'\t', b'\n', pattern.as_bytes()).unwrap_or(pattern.len());
        let (program, globs) = (&pattern[..end], pattern[end..].split_ascii_whitespace());
        if program.is_empty() || !word_matches(program, argv.first()?) {
            return None;
        }
        // Every index at which the next operand may be sought, in rising order.
        let mut starts = vec![1];
        let mut option = None;
        for glob in globs {
            if is_option_glob(glob) {
                if !(1..argv.len()).any(|index| option_matches(glob, &argv[index..])) {
                    return None;
                }
                option = Some(glob);
            } else if glob == ANY_ARGUMENTS {
                starts = (*starts.first()?..argv.len()).collect();
            } else if !option.take().is_some_and(|option| has_value(option, glob, argv)) {
                starts = after_operand(glob, argv, &starts);
            }
        }
        starts.first().copied()
    }
}

fn is_option_glob(glob: &str) -> bool {
    glob.trim_start_matches('{').starts_with('-')
}

pub(crate) fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with(['-', '+'])
}

/// `--name` also matches `--name=value`. `--name=value` also matches `--name value`, and `-n=value` also `-nvalue`.
fn option_matches(glob: &str, words: &[String]) -> bool {
    let word = words[0].as_str();
    if !word.starts_with('-') {
        return false;
    }
    let matches = |word: &str| word_matches(glob, word);
    if matches(word) {
        return true;
    }
    match word.split_once('=') {
        Some((name, _)) if matches(name) => true,
        _ if !glob.contains('=') => false,
        _ => {
            // The `=` of the glob must meet the one after the name, so any in the value is hidden.
            let pair_matches = |name: &str, value: &str| matches(&format!("{name}={}", value.replace('=', " ")));
            let attached = word.split_at_checked(2).filter(|(name, _)| *name != "--");
            attached.is_some_and(|(name, value)| pair_matches(name, value))
                || words.get(1).is_some_and(|value| pair_matches(word, value))
        }
    }
}

fn has_value(option: &str, value: &str, argv: &[String]) -> bool {
    let glob = format!("{option}={value}");
    (1..argv.len()).any(|index| option_matches(&glob, &argv[index..]))
}

/// The index after each word that matches `glob` and may be the first operand from one of `starts` on.
fn after_operand(glob: &str, argv: &[String], starts: &[usize]) -> Vec<usize> {
    let (mut ends, mut starts, mut seeking) = (Vec::new(), starts.iter().peekable(), false);
    for (index, word) in argv.iter().enumerate().skip(1) {
        seeking |= starts.next_if_eq(&&index).is_some();
        if !seeking && starts.peek().is_none() {
            break;
        }
        if !seeking || is_option(word) {
            continue;
        }
        // A script is the same script under any folder.
        let file_name = word.rsplit_once('/').filter(|_| glob.contains('.')).map(|(_, name)| name);
        if word_matches(glob, word) || file_name.is_some_and(|name| word_matches(glob, name)) {
            ends.push(index + 1);
        }
        let before = &argv[index - 1];
        seeking = before.starts_with('-') && before != "--" && !before.contains('=');
    }
    ends
}
