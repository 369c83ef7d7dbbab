//! Parses a shell line and finds the programs that it runs.

mod flow;
mod glob;
mod outline;
mod pattern;
mod plain;
mod producers;
mod rewrite;
mod setting;
mod shell;
mod wrapper;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use flow::{Input, Run};
pub use glob::word_matches;
pub(crate) use glob::{any_matches, check_glob};
pub use outline::{Outline, Pipe, Start, Step, outline};
pub use pattern::ArgvPattern;
pub(crate) use pattern::is_option;
pub use producers::{Job, job_of, producers};
pub use rewrite::{Refusal, Rewrite, rewrite, try_rewrite};
pub use setting::{Setting, setting_of};
use shell::{Body, Effort, Script, Stage};
pub use shell::{MAX_COMMAND_BYTES, MAX_COMMAND_DEPTH, MAX_COMMAND_WORK, Unparsed};
pub use wrapper::Wrapper;

use crate::rule::Catalog;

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
    /// Set if the line could not be understood; it then has no invocations.
    pub unparsed: Option<Unparsed>,
    /// The programs whose standard output may be in the text, under any reading of the wrappers.
    pub(crate) shown: Vec<Run>,
    /// Whether the shell itself may read a file and print it.
    pub(crate) prints_file: bool,
}

pub fn classify(catalog: &Catalog, line: &str) -> Command {
    let effort = Effort::default();
    let command = shell::parse(line, &effort).and_then(|script| {
        if script.is_empty() {
            return Ok(Command::default());
        }
        let mut flow = flow::Flow::new(catalog, &effort);
        flow.line(&script).map(|()| flow.finish())
    });
    command.unwrap_or_else(|unparsed| Command { unparsed: Some(unparsed), ..Command::default() })
}

/// One simple command of a line, for testing against a host's permission rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SimpleCommand {
    /// As written, with its assignments and redirections.
    pub source: String,
    /// The program as it is named, then its arguments, without quotes. Empty if it only assigns or redirects.
    pub argv: Vec<String>,
}

/// Every simple command of a line, also those in loops, functions and substitutions. Wrappers are not opened.
pub fn simple_commands(line: &str) -> Result<Vec<SimpleCommand>, Unparsed> {
    shell::parse(line, &Effort::default()).map(|script| simple_commands_of(&script))
}

fn simple_commands_of(script: &Script) -> Vec<SimpleCommand> {
    let mut found = Vec::new();
    for stage in script.iter().flat_map(|item| &item.stages) {
        match &stage.body {
            Body::Simple(simple) => found.push(SimpleCommand {
                source: simple.source.clone(),
                argv: simple.words.iter().map(|word| word.text.clone()).collect(),
            }),
            Body::Compound { scripts, .. } => found.extend(scripts.iter().flat_map(simple_commands_of)),
        }
        let inner = stage.words().flat_map(|word| word.substitutions.iter().chain(&word.processes));
        found.extend(inner.flat_map(simple_commands_of));
    }
    found
}

/// The line that a host's script runs by its last `eval 'LINE'`, and where that command stands in the script.
pub fn evaluated_line(script: &str) -> Option<(String, Range<usize>)> {
    let items = shell::parse(script, &Effort::default()).ok()?;
    items.iter().rev().find_map(|item| match &item.stages[..] {
        [Stage { body: Body::Simple(simple), .. }] => match &simple.words[..] {
            [eval, line] if eval.text == "eval" && eval.span.start == item.span.start && !line.expands => {
                Some((line.text.clone(), eval.span.start..line.span.end))
            }
            _ => None,
        },
        _ => None,
    })
}

/// Quotes arguments so that a POSIX shell reads them back unchanged.
pub fn join(argv: &[String]) -> String {
    let quoted = argv.iter().enumerate().map(|(index, word)| {
        let is_plain = !word.is_empty()
            && !word.starts_with('=')
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(&byte))
            && (index > 0 || !(word.contains('=') || shell::is_reserved(word)));
        if is_plain { Cow::from(word) } else { format!("'{}'", word.replace('\'', "'\\''")).into() }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
