//! Puts a wrapper in front of the commands of a line that are safe to wrap.

use std::fmt;

use crate::command::shell::{Body, Compound, Joint, Script, Simple, Stage};
use crate::command::{Flow, Lists, ShellLine, Unparsed, classify, join, simple_commands_of};
use crate::protect;
use crate::rule::Catalog;

/// Why a line must run as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unparsed(Unparsed),
    /// Its output stays exact; this is the sentence that says why.
    Protected(String),
    Background,
    /// No command writes straight to the agent, with its arguments written out.
    NothingPlain,
    NothingSafe,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unparsed(unparsed) => unparsed.fmt(out),
            Self::Protected(detail) => write!(out, "its output stays exact: {detail}"),
            Self::Background => write!(out, "part of it runs in the background"),
            Self::NothingPlain => write!(out, "no command stands outside pipes, redirections, substitutions and loops"),
            Self::NothingSafe => write!(out, "no rule marks it as safe to wrap"),
        }
    }
}

/// The line with its safe commands put behind `wrapper`, which starts with a path, or a name to look up in `PATH`.
pub fn rewrite(catalog: &Catalog, line: &ShellLine, wrapper: &[String]) -> Result<String, Refusal> {
    let (script, effort) = line.script().map_err(Refusal::Unparsed)?;
    let mut plain = Vec::new();
    find_plain(script, &mut plain)?;
    if plain.is_empty() || wrapper.is_empty() {
        return Err(Refusal::NothingPlain);
    }

    let (mut rewritten, mut copied) = (String::new(), 0);
    for (start, stage, simple) in plain {
        let mut flow = Flow::new(catalog, &effort);
        flow.command(stage).map_err(Refusal::Unparsed)?;
        if !flow.has_inline_script && Lists::for_runs(catalog, &flow.runs).is_safe() {
            rewritten += &line[copied..start];
            rewritten += &guarded(line, start, simple, wrapper);
            copied = simple.end;
        }
    }
    if rewritten.is_empty() {
        return Err(Refusal::NothingSafe);
    }
    match protect::by_command(catalog, line, &classify(catalog, line)) {
        Some(exact) => Err(Refusal::Protected(exact.detail)),
        None => Ok(rewritten + &line[copied..]),
    }
}

/// Collects the commands whose output goes straight to the agent, each with the start of its text.
fn find_plain<'s>(script: &'s Script, plain: &mut Vec<(usize, &'s Stage, &'s Simple)>) -> Result<(), Refusal> {
    // `exec >log` redirects all that follows, even from inside a group or a branch.
    if simple_commands_of(script).iter().any(|simple| simple.argv == ["exec"]) {
        return Err(Refusal::NothingPlain);
    }
    for item in script {
        if item.joint == Joint::Background {
            return Err(Refusal::Background);
        }
        let [stage] = &item.stages[..] else { continue };
        if !stage.only_merges_streams() {
            continue;
        }
        match &stage.body {
            Body::Compound { kind: Compound::Group, scripts, .. } => find_plain(&scripts[0], plain)?,
            Body::Simple(simple) if is_written_out(stage, simple) => plain.push((item.start, stage, simple)),
            _ => {}
        }
    }
    Ok(())
}

fn is_written_out(stage: &Stage, simple: &Simple) -> bool {
    // The test in front of the command would change the last status and the last argument.
    let looks_back =
        ["$?", "${?", "$_", "${_", "PIPESTATUS", "pipestatus"].iter().any(|name| simple.source.contains(name));
    // A backslash at the very end would escape what is put after it.
    !looks_back
        && !simple.source.ends_with('\\')
        && simple.words.first().is_some_and(|program| !program.expands && !program.text.contains(['*', '?', '[', '{']))
        && stage.words().all(|word| word.substitutions.is_empty() && word.processes.is_empty())
}

/// The wrapped command if the wrapper works and the program is a file, or else the original, so that a function or an alias still runs.
fn guarded(line: &str, start: usize, simple: &Simple, wrapper: &[String]) -> String {
    let word = &simple.words[0];
    let (original, program, binary) = (&line[start..simple.end], &line[word.span.clone()], join(&wrapper[..1]));
    let wrapped = format!("{}{} {}", &line[start..word.span.start], join(wrapper), &line[word.span.start..simple.end]);
    // A file that is empty or cut short is executable too, and would run nothing.
    let is_there = format!("[ -n \"$({{ {binary} --version; }} 2>/dev/null)\" ]");
    if word.text.contains('/') {
        format!("if {is_there} && [ -x {program} ]; then {wrapped}; else {original}; fi")
    } else {
        format!("case $({is_there} && command -v {program}) in /*) {wrapped};; *) {original};; esac")
    }
}
