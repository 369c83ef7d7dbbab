//! A shell line, parsed once, and what its syntax tells without any rule.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::flow::prepares;
use super::shell::{self, Body, Effort, Parsed, Redirect, Script, Stage, Unparsed};

/// The shell's own commands that change the variables of those after them.
const SETTERS: [&str; 4] = [".", "export", "source", "unset"];

/// The text of a shell line. It is parsed when something first asks, and its clones share that parse.
#[derive(Clone, Default)]
pub struct ShellLine(Arc<Shared>);

#[derive(Default)]
struct Shared {
    text: String,
    /// With the work that the parse took.
    script: OnceLock<Parsed<(Script, usize)>>,
}

/// One simple command of a line, for testing against a host's permission rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SimpleCommand {
    /// As written, with its assignments and redirections.
    pub source: String,
    /// The program as it is named, then its arguments, without quotes. Empty if it only assigns or redirects.
    pub argv: Vec<String>,
}

/// What the line has done to the shell by the time that a command starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The operand of each change of folder, as it is written.
    pub moves: Vec<String>,
    /// Each command that sets variables, as it is written.
    pub variables: Vec<String>,
}

impl ShellLine {
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The tree, and an effort that counts its parse, for whatever reads it further.
    pub(crate) fn script(&self) -> Parsed<(&Script, Effort)> {
        let parse = || {
            let effort = Effort::default();
            shell::parse(self, &effort).map(|script| (script, effort.spent()))
        };
        let (script, work) = self.0.script.get_or_init(parse).as_ref().map_err(|unparsed| *unparsed)?;
        Ok((script, Effort::after(*work)))
    }

    /// Every simple command, also those in loops, functions and substitutions. Wrappers are not opened.
    pub fn simple_commands(&self) -> Result<Vec<SimpleCommand>, Unparsed> {
        self.script().map(|(script, _)| simple_commands_of(script))
    }

    /// The arguments of each command that starts a pipeline, without those that only prepare, such as `cd`.
    ///
    /// Two lines that agree in these do the same work, whatever they show of it. `None` if the arguments do not tell,
    /// because the line has a here-document or cannot be parsed.
    pub fn producers(&self) -> Option<Vec<Vec<String>>> {
        let mut found = Vec::new();
        collect_producers(self.script().ok()?.0, &mut found)?;
        Some(found)
    }

    /// `command` is this line or one of its commands. It comes back without the preparations at its start and a last
    /// `2>&1`. `None` if the line runs it in several settings.
    pub fn setting_of<'c>(&self, command: &'c Self) -> Option<(Setting, &'c str)> {
        let mut items = command.script().into_iter().flat_map(|(script, _)| script);
        let Some(first) = items.find(|item| !item.stages.iter().all(prepares)) else {
            return Some((Setting::default(), command));
        };
        let mut search = Search { line: self, wanted: bare(&command[first.stages[0].span.clone()]), found: Vec::new() };
        search.script(self.script().ok()?.0, &mut Setting::default());
        search.found.dedup();
        let [setting] = search.found.try_into().ok()?;
        Some((setting, bare(&command[first.span.start..])))
    }

    /// The line that a host's script runs by its last `eval 'LINE'`, and where that command stands in the script.
    pub fn evaluated_line(&self) -> Option<(String, Range<usize>)> {
        self.script().ok()?.0.iter().rev().find_map(|item| match &item.stages[..] {
            [Stage { body: Body::Simple(simple), .. }] => match &simple.words[..] {
                [eval, line] if eval.text == "eval" && eval.span.start == item.span.start && !line.expands => {
                    Some((line.text.clone(), eval.span.start..line.span.end))
                }
                _ => None,
            },
            _ => None,
        })
    }
}

impl<T: Into<String>> From<T> for ShellLine {
    fn from(text: T) -> Self {
        Self(Arc::new(Shared { text: text.into(), script: OnceLock::new() }))
    }
}

impl Deref for ShellLine {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for ShellLine {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for ShellLine {}

impl fmt::Debug for ShellLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl fmt::Display for ShellLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

pub(crate) fn simple_commands_of(script: &Script) -> Vec<SimpleCommand> {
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

fn collect_producers(script: &Script, found: &mut Vec<Vec<String>>) -> Option<()> {
    for stage in script.iter().filter_map(|item| item.stages.first()) {
        if stage.redirects.iter().any(|redirect| matches!(redirect, Redirect::Document(_))) {
            return None;
        }
        match &stage.body {
            Body::Simple(_) if prepares(stage) => {}
            Body::Simple(simple) => found.push(simple.words.iter().map(|word| word.text.clone()).collect()),
            Body::Compound { scripts, .. } => scripts.iter().try_for_each(|script| collect_producers(script, found))?,
        }
    }
    Some(())
}

fn bare(command: &str) -> &str {
    command.trim_end().trim_end_matches("2>&1").trim_end()
}

struct Search<'a> {
    line: &'a str,
    wanted: &'a str,
    found: Vec<Setting>,
}

impl Search<'_> {
    fn script(&mut self, script: &Script, setting: &mut Setting) {
        for item in script {
            let Some(stage) = item.stages.first() else { continue };
            let text = bare(&self.line[stage.span.clone()]);
            if text == self.wanted {
                self.found.push(setting.clone());
            }
            let is_subshell = item.stages.len() > 1 || text.starts_with('(');
            if is_subshell { self.stage(stage, &mut setting.clone()) } else { self.stage(stage, setting) }
        }
    }

    fn stage(&mut self, stage: &Stage, setting: &mut Setting) {
        match &stage.body {
            Body::Compound { scripts, .. } => scripts.iter().for_each(|script| self.script(script, setting)),
            Body::Simple(simple) => match &simple.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>()[..] {
                ["cd" | "pushd", .., folder] => setting.moves.push(folder.to_string()),
                ["cd"] => setting.moves.push("~".into()),
                ["popd" | "pushd", ..] => setting.moves.push("-".into()),
                [program, ..] if !SETTERS.contains(program) => {}
                _ => setting.variables.push(simple.source.clone()),
            },
        }
    }
}
