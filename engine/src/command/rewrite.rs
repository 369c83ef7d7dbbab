//! Puts a wrapper in front of the commands of a line that are safe to wrap.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::flow::{Flow, Run};
use super::shell::{self, Body, Compound, Effort, Joint, Script, Simple, Stage, Unparsed};
use super::{ArgvPattern, join, word_matches};
use crate::protect;
use crate::rule::{Catalog, Layer, Problems, Rule, Section, Text};

/// Which commands may be put behind `squelch wrap`, and whose output is kept when it is piped into a filter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    /// Commands that end by themselves and ask no questions.
    #[serde(default)]
    argv: Vec<Text>,
    /// Further tests, checks, builds and installs. They are recorded but never wrapped, since they may wait or ask.
    #[serde(default)]
    recorded: Vec<Text>,
    /// Commands that no list of any rule's `[rewrite]` means.
    #[serde(default)]
    unless: Vec<Text>,
    /// Wrappers that are as safe as the command that they run.
    #[serde(default)]
    through: Vec<Text>,
    /// Commands that select some of the lines that are piped into them, and change none.
    #[serde(default)]
    filters: Vec<Text>,
    /// Commands that may stand before a filter in a pipe, since they pass every line on as it is.
    #[serde(default)]
    relays: Vec<Text>,
    /// The only options that this rule's filters and relays may have, each with its program. If none is given, any.
    #[serde(default)]
    filter_options: Vec<Text>,
    /// Filters that stop reading once they have enough, which ends the command before them.
    #[serde(default)]
    stop_early: Vec<Text>,
    /// Commands that look at other processes, and so would see a recording. A line with one is not recorded.
    #[serde(default)]
    see_processes: Vec<Text>,
}

impl Rewrite {
    pub(crate) fn check(&self, problems: &mut Problems) {
        let lists = [&self.argv, &self.recorded, &self.unless, &self.through, &self.filters, &self.relays];
        let more = [&self.filter_options, &self.stop_early, &self.see_processes];
        lists.into_iter().chain(more).flatten().for_each(|argv| ArgvPattern::check(argv, problems));
    }
}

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

/// The line with its safe commands put behind `wrapper`, or `None` if it must run as it is.
pub fn rewrite(catalog: &Catalog, line: &str, wrapper: &[String]) -> Option<String> {
    try_rewrite(catalog, line, wrapper).ok()
}

/// Like [`rewrite`], with the reason for a refusal. `wrapper` starts with a path, or a name to look up in `PATH`.
pub fn try_rewrite(catalog: &Catalog, line: &str, wrapper: &[String]) -> Result<String, Refusal> {
    let effort = Effort::default();
    let script = shell::parse(line, &effort).map_err(Refusal::Unparsed)?;
    let mut plain = Vec::new();
    find_plain(&script, &mut plain)?;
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
    match protect::by_command(catalog, line, &super::classify(catalog, line)) {
        Some(exact) => Err(Refusal::Protected(exact.detail)),
        None => Ok(rewritten + &line[copied..]),
    }
}

/// Collects the commands whose output goes straight to the agent, each with the start of its text.
fn find_plain<'s>(script: &'s Script, plain: &mut Vec<(usize, &'s Stage, &'s Simple)>) -> Result<(), Refusal> {
    // `exec >log` redirects all that follows, even from inside a group or a branch.
    if super::simple_commands_of(script).iter().any(|simple| simple.argv == ["exec"]) {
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

/// What the rules' `[rewrite]` sections say about some programs: a command, then what it wraps.
pub(super) struct Lists<'a> {
    sections: Vec<&'a Rewrite>,
    runs: &'a [Run],
}

impl<'a> Lists<'a> {
    pub fn for_runs(catalog: &'a Catalog, runs: &'a [Run]) -> Self {
        // A built-in tool's rule speaks only of that tool, so most of them need not be parsed.
        let may_apply = |rule: &&Rule| {
            let names_program =
                || rule.summary.programs().any(|glob| runs.iter().any(|run| word_matches(glob, &run.argv[0])));
            rule.summary.has(Section::Rewrite)
                && (rule.layer != Layer::BuiltIn || !rule.summary.has(Section::When) || names_program())
        };
        let sections = catalog.rules().iter().filter(may_apply).filter_map(|rule| rule.file()?.rewrite.as_ref());
        Self { sections: sections.collect(), runs }
    }

    fn is_safe(&self) -> bool {
        let is_listed = |run: &Run| self.lists(run, |section| &section.argv);
        let is_passed = |run: &Run| run.wraps && self.lists(run, |section| &section.through);
        self.runs.iter().find(|run| is_listed(run) || !is_passed(run)).is_some_and(is_listed) && !self.has_exception()
    }

    /// Whether a test, check, build or install is among them, behind whatever wrapper.
    pub fn has_job(&self) -> bool {
        self.has(|section| &section.argv) || self.has(|section| &section.recorded)
    }

    pub fn has_filter(&self) -> bool {
        self.has_with_known_options(|section| &section.filters)
    }

    pub fn has_relay(&self) -> bool {
        self.has_with_known_options(|section| &section.relays)
    }

    pub fn stops_early(&self) -> bool {
        self.runs.iter().any(|run| self.lists(run, |section| &section.stop_early))
    }

    pub fn sees_processes(&self) -> bool {
        self.runs.iter().any(|run| self.lists(run, |section| &section.see_processes))
    }

    /// Any other option might rewrite lines or throw some out on purpose, as `grep -o` and `grep -v` do.
    fn has_with_known_options(&self, list: fn(&Rewrite) -> &[Text]) -> bool {
        let [Run { argv, .. }] = self.runs else { return false };
        let knows_options = |section: &Rewrite| {
            let is_known =
                |option: &String| ArgvPattern::any_matches(&section.filter_options, &[argv[0].clone(), option.clone()]);
            section.filter_options.is_empty() || argv.iter().filter(|word| word.starts_with('-')).all(is_known)
        };
        self.sections.iter().any(|section| ArgvPattern::any_matches(list(section), argv) && knows_options(section))
            && !self.has_exception()
    }

    fn has(&self, list: fn(&Rewrite) -> &[Text]) -> bool {
        self.runs.iter().any(|run| self.lists(run, list)) && !self.has_exception()
    }

    fn has_exception(&self) -> bool {
        let is_switched_off = |word: &&String| word.starts_with("--") && word.ends_with("=false");
        self.runs.iter().any(|run| {
            let argv: Vec<String> = run.argv.iter().filter(|word| !is_switched_off(word)).cloned().collect();
            self.sections.iter().any(|section| ArgvPattern::any_matches(&section.unless, &argv))
        })
    }

    fn lists(&self, run: &Run, list: fn(&Rewrite) -> &[Text]) -> bool {
        self.sections.iter().any(|section| ArgvPattern::any_matches(list(section), &run.argv))
    }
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
