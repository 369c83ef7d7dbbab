//! Parses a shell line and finds the programs that it runs.

mod flow;
mod line;
mod lists;
pub(crate) mod shell;
mod wrapper;

use std::borrow::Cow;

pub(crate) use flow::{Flow, Input, Run, prepares};
pub(crate) use line::simple_commands_of;
pub use line::{Setting, ShellLine, SimpleCommand};
pub(crate) use lists::Lists;
pub use shell::{MAX_COMMAND_BYTES, MAX_COMMAND_DEPTH, MAX_COMMAND_WORK, Unparsed};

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
    /// Every program that it may run, wherever the output goes.
    runs: Vec<Run>,
}

/// How a line runs a test, check, build or install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Direct,
    /// The line also sends something through a pipe.
    Piped,
}

/// Follows a line through the wrappers that the rules know.
pub fn classify(catalog: &Catalog, line: &ShellLine) -> Command {
    let command = line.script().and_then(|(script, effort)| {
        if script.is_empty() {
            return Ok(Command::default());
        }
        let mut flow = Flow::new(catalog, &effort);
        flow.line(script).map(|()| flow.finish())
    });
    command.unwrap_or_else(|unparsed| Command { unparsed: Some(unparsed), ..Command::default() })
}

impl Command {
    /// The program that the line is about: the last one that neither prepares, nor wraps, nor filters a pipe.
    pub fn main_program(&self) -> Option<&str> {
        let working = self.shown.iter().filter(|run| !run.is_guess && !run.is_idle());
        let unpiped = working.clone().rfind(|run| run.input != Input::Pipe);
        unpiped.or_else(|| working.clone().next()).map(|run| run.argv[0].as_str())
    }

    pub fn job(&self, catalog: &Catalog) -> Option<Job> {
        let has_job = self.runs.chunks(1).any(|run| Lists::for_runs(catalog, run).has_job());
        has_job.then(|| if self.runs.iter().any(|run| run.input == Input::Pipe) { Job::Piped } else { Job::Direct })
    }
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
