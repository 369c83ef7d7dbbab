//! Where a command of a line runs, and with which variables.

use super::flow::prepares;
use super::shell::{self, Body, Effort, Script, Stage};

/// The shell's own commands that change the variables of those after them.
const SETTERS: [&str; 4] = [".", "export", "source", "unset"];

/// What the line has done to the shell by the time that a command starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The operand of each change of folder, as it is written.
    pub moves: Vec<String>,
    /// Each command that sets variables, as it is written.
    pub variables: Vec<String>,
}

/// `command` is the line or one of its commands. It comes back without the preparations at its start and a last `2>&1`.
///
/// `None` if the line runs it in several settings.
pub fn setting_of<'c>(line: &str, command: &'c str) -> Option<(Setting, &'c str)> {
    let parse = |text| shell::parse(text, &Effort::default()).unwrap_or_default();
    let Some(first) = parse(command).into_iter().find(|item| !item.stages.iter().all(prepares)) else {
        return Some((Setting::default(), command));
    };
    let mut search = Search { line, wanted: bare(&command[first.stages[0].span.clone()]), found: Vec::new() };
    search.script(&parse(line), &mut Setting::default());
    search.found.dedup();
    let [setting] = search.found.try_into().ok()?;
    Some((setting, bare(&command[first.span.start..])))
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
