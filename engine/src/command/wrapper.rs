//! Finds the command among a wrapper's arguments.

use std::collections::BTreeSet;

use crate::rule::{ArgvPattern, Runs, Wrapper, any_matches, is_option};

/// Other readings tried for one wrapper. Each needs an unlisted option with a plain word after it.
const MAX_READINGS: usize = 32;
/// The length of `-Hx`. A longer word with one dash is one option, such as `-regex`.
const MAX_ACTION_CLUSTER: usize = 3;

/// What a wrapper runs.
pub(super) enum Inner {
    Command(Vec<String>),
    Line(String),
    /// The script on its standard input.
    Input,
}

/// One way to read a wrapper's arguments: the next word, the operands still due, and whether a line is due.
type Position = (usize, usize, bool);

impl Wrapper {
    /// Where the wrapper's own options start, if `argv` is this wrapper.
    pub(super) fn start(&self, argv: &[String]) -> Option<usize> {
        let start = self.argv.iter().filter_map(|pattern| ArgvPattern::end(pattern, argv)).max()?;
        (!ArgvPattern::any_matches(&self.unless, argv)).then_some(start)
    }

    /// What it runs, and where else a command would start if an unlisted long option took a value.
    pub(super) fn inner(&self, argv: &[String], start: usize) -> (Vec<Inner>, Vec<Inner>) {
        if self.runs == Runs::Actions {
            return (self.actions(&argv[start..]), Vec::new());
        }
        let (mut seen, mut forks) = (BTreeSet::new(), Vec::new());
        let likely = self.read(argv, (start, self.operands, false), &mut seen, &mut forks);
        let mut possible = Vec::new();

        while let Some(fork) = forks.pop().filter(|_| possible.len() < MAX_READINGS) {
            possible.extend(self.read(argv, fork, &mut seen, &mut forks));
        }
        (Vec::from_iter(likely), possible)
    }

    fn read(
        &self,
        argv: &[String],
        (mut index, mut operands, mut line_due): Position,
        seen: &mut BTreeSet<Position>,
        forks: &mut Vec<Position>,
    ) -> Option<Inner> {
        while let Some(word) = argv.get(index) {
            if !seen.insert((index, operands, line_due)) {
                return None;
            }
            index += 1;
            if !is_option(word) && word != "-" {
                let assigns = self.runs == Runs::Command && word.contains('=');
                match operands {
                    0 if assigns => {}
                    0 if line_due => return Some(Inner::Line(with_arguments(word, &argv[index..]))),
                    0 if self.runs == Runs::Line => return Some(Inner::Line(argv[index - 1..].join(" "))),
                    0 => return Some(Inner::Command(argv[index - 1..].to_vec())),
                    _ => operands -= 1,
                }
                continue;
            }
            for (name, attached) in options_in(word) {
                let value_and_rest = || attached.map(String::from).into_iter().chain(argv[index..].iter().cloned());
                if any_matches(&self.stop_options, &name) {
                    return (self.runs != Runs::Command).then_some(Inner::Input);
                } else if any_matches(&self.command_options, &name) {
                    return Some(Inner::Command(value_and_rest().collect()));
                } else if any_matches(&self.line_options, &name) {
                    if self.runs != Runs::Shell {
                        return Some(Inner::Line(value_and_rest().collect::<Vec<_>>().join(" ")));
                    }
                    line_due = true;
                } else if any_matches(&self.value_options, &name) {
                    index += usize::from(attached.is_none());
                    break;
                } else if name.len() > 2 && attached.is_none() {
                    forks.push((index + 1, operands, line_due));
                }
            }
        }
        (self.runs != Runs::Command && index == argv.len() && operands == 0).then_some(Inner::Input)
    }

    fn actions(&self, words: &[String]) -> Vec<Inner> {
        let (mut actions, mut words) = (Vec::new(), words.iter());
        while let Some(word) = words.next() {
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let short = options_in(word)
                .into_iter()
                .next_back()
                .filter(|_| is_option(word) && word.len() <= MAX_ACTION_CLUSTER);
            if any_matches(&self.command_options, name)
                || short.is_some_and(|(last, _)| any_matches(&self.command_options, &last))
            {
                let rest = words.by_ref().take_while(|word| *word != ";" && *word != "+").cloned();
                actions.push(Inner::Command(attached.map(String::from).into_iter().chain(rest).collect()));
            }
        }
        actions
    }
}

/// The line with its arguments in place of the first `"$@"`. The first of `words` is the script's name.
fn with_arguments(line: &str, words: &[String]) -> String {
    match words.get(1..) {
        Some(arguments @ [_, ..]) => line.replacen("\"$@\"", &super::join(arguments), 1),
        _ => line.into(),
    }
}

/// The options that one word may hold, each with the text that would be its value.
fn options_in(word: &str) -> Vec<(String, Option<&str>)> {
    if word.starts_with("--") || word == "-" {
        return vec![word.split_once('=').map_or((word.into(), None), |(name, value)| (name.into(), Some(value)))];
    }
    let letters = word.char_indices().skip(1);
    let rest = |from: usize| Some(&word[from..]).filter(|rest| !rest.is_empty());
    letters.map(|(index, letter)| (format!("-{letter}"), rest(index + letter.len_utf8()))).collect()
}
