//! Parses a shell line and finds the programs that it runs.

use crate::rule::{Catalog, Problems, Text};

/// One program that a line runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The program's bare name, then its arguments, without quotes.
    pub argv: Vec<String>,
}

/// What a shell line does.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Every program whose output may be in the text, in order. A wrapper comes before what it runs.
    pub invocations: Vec<Invocation>,
    /// Whether the line's status may hide a failure, as behind `| tail` or `|| true`.
    pub masks_status: bool,
}

pub fn classify(_catalog: &Catalog, line: &str) -> Command {
    let argv: Vec<String> = line.split_whitespace().map(String::from).collect();
    Command { invocations: if argv.is_empty() { vec![] } else { vec![Invocation { argv }] }, masks_status: false }
}

/// The line with its safe commands put behind `wrapper`, or `None` if it must run as it is.
pub fn rewrite(_catalog: &Catalog, _line: &str, _wrapper: &[String]) -> Option<String> {
    None
}

/// Quotes arguments so that a POSIX shell reads them back unchanged.
pub fn join(argv: &[String]) -> String {
    argv.iter().map(|word| format!("'{}'", word.replace('\'', "'\\''"))).collect::<Vec<_>>().join(" ")
}

/// Whether one word matches one glob.
pub fn word_matches(glob: &str, word: &str) -> bool {
    glob == word
}

/// Globs separated by spaces: the first for the program, the rest for its arguments.
pub struct ArgvPattern;

impl ArgvPattern {
    pub(crate) fn check(_pattern: &Text, _problems: &mut Problems) {}

    pub fn matches(pattern: &str, invocation: &Invocation) -> bool {
        let mut words = invocation.argv.iter();
        pattern.split_whitespace().all(|glob| words.any(|word| word_matches(glob, word)))
    }
}

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wrapper {}

impl Wrapper {
    pub(crate) fn check(&self, _problems: &mut Problems) {}
}

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {}

impl Rewrite {
    pub(crate) fn check(&self, _problems: &mut Problems) {}
}
