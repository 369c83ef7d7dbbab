//! Finds the places in a line at which a shell can note where one command's output ends and the next one's starts.

use std::ops::Range;

use super::flow::{Flow, prepares};
use super::rewrite::Lists;
use super::shell::{self, Body, Compound, Effort, Item, Joint, Redirect, Script, Stage};
use super::{classify, simple_commands_of};
use crate::protect;
use crate::rule::Catalog;

/// The shell's own commands after which a note would be lost, shown or read differently.
const DISTURBANCES: [&str; 8] = ["alias", "coproc", "enable", "exec", "setopt", "shopt", "trap", "unalias"];
/// Without an operand, these print the shell's functions and variables, ours among them.
const LISTERS: [&str; 5] = ["compgen", "declare", "functions", "set", "typeset"];
/// A program that opens one of these anew writes at another offset than the shell's.
const OWN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"];
/// What any command in between would change. `$?` is not among them, since a note can hand it on.
const PIPE_STATUSES: [&str; 2] = ["PIPESTATUS", "pipestatus"];
/// Zsh changes this even where no command runs.
const LAST_ARGUMENT: [&str; 2] = ["$_", "${_}"];

/// The commands of a line that run one after another.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    pub steps: Vec<Step>,
    /// Where the last command of each subshell ends, and that of the line. Its status must be noted there.
    pub ends: Vec<usize>,
    /// Whether a test, check, build or install is among the steps.
    pub has_job: bool,
    /// Whether the result would be better if the steps' outputs and statuses were known apart.
    pub gains_by_parts: bool,
}

/// A pipeline or a compound command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// Its place in the line.
    pub span: Range<usize>,
    /// As a line of its own, with its here-documents.
    pub command: String,
    pub after: After,
    /// Whether no command may come between the step before and this one. It then prints only its own arguments.
    pub looks_back: bool,
    pub pipe: Option<Pipe>,
}

/// When a step runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    Anything,
    Success,
    Failure,
}

/// A job whose output reaches the reader only through filters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pipe {
    pub command: String,
    /// The name of the first filter behind the job.
    pub filter: String,
    /// The place of the first of them in the line.
    pub second_stage: Range<usize>,
}

/// `None` if notes between the commands could change what the line does, or could give a wrong boundary.
pub fn outline(catalog: &Catalog, line: &str) -> Option<Outline> {
    let effort = Effort::default();
    let script = shell::parse(line, &effort).ok()?;
    // It would escape what is put after the last command.
    let ends_in_backslash = line.ends_with('\\');
    let names_own_stream = OWN_STREAMS.iter().any(|path| line.contains(path));
    if ends_in_backslash || names_own_stream || is_disturbed(&script) || protect::by_marker(catalog, line).is_some() {
        return None;
    }
    let mut finder = Finder { catalog, line, effort, outline: Outline::default(), kinds: Vec::new(), shown: 0 };
    finder.script(&script)?;
    let Finder { mut outline, kinds, shown, .. } = finder;

    // One step may print what another has read into a variable. Apart, neither would count as a read.
    let whole = classify(catalog, line);
    if whole.unparsed.is_some() || whole.prints_file || whole.shown.len() != shown || outline.steps.first()?.looks_back
    {
        return None;
    }
    let has = |kind| kinds.contains(&kind);
    let printing = kinds.iter().filter(|kind| **kind != Kind::Idle).count();
    outline.ends.push(script.last()?.span.end);
    outline.has_job = has(Kind::Job);
    outline.gains_by_parts = outline.steps.iter().any(|step| step.pipe.is_some())
        || (has(Kind::Job) && (printing > 1 || kinds.last() != Some(&Kind::Job)))
        || (has(Kind::Exact) && has(Kind::Other));
    Some(outline)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It prints nothing, or only its arguments.
    Idle,
    Exact,
    Job,
    Other,
}

struct Finder<'a> {
    catalog: &'a Catalog,
    line: &'a str,
    effort: Effort,
    outline: Outline,
    kinds: Vec<Kind>,
    /// How many programs' output the steps show, each taken alone.
    shown: usize,
}

impl Finder<'_> {
    fn script(&mut self, script: &Script) -> Option<()> {
        let mut after = After::Anything;
        for item in script {
            match self.group(item) {
                Some(inner) => {
                    self.script(inner)?;
                    if self.line[item.span.clone()].starts_with('(') {
                        self.outline.ends.push(inner.last()?.span.end);
                    }
                }
                None => self.step(item, after)?,
            }
            after = match item.joint {
                Joint::And => After::Success,
                Joint::Or => After::Failure,
                Joint::Then | Joint::Background => After::Anything,
            };
        }
        Some(())
    }

    /// The commands in a plain `{ … }` or `( … )`, if it has several.
    fn group<'s>(&self, item: &'s Item) -> Option<&'s Script> {
        let [stage @ Stage { body: Body::Compound { kind: Compound::Group, scripts, .. }, .. }] = &item.stages[..]
        else {
            return None;
        };
        let has_several = scripts[0].iter().flat_map(|item| &item.stages).count() > 1;
        (has_several && stage.span.start == item.span.start && stage.only_merges_streams()).then_some(&scripts[0])
    }

    fn step(&mut self, item: &Item, after: After) -> Option<()> {
        let command = self.alone(item.span.clone(), &item.stages);
        let only_prepares = item.stages.iter().all(prepares);
        let looks_back = self.mentions(item, PIPE_STATUSES);
        let classified = classify(self.catalog, &command);
        let is_exact = protect::by_command(self.catalog, &command, &classified).is_some();
        if (looks_back && (is_exact || !only_prepares)) || self.mentions(item, LAST_ARGUMENT) {
            return None;
        }
        self.shown += classified.shown.len();
        self.kinds.push(if is_exact {
            Kind::Exact
        } else if only_prepares || classified.invocations.is_empty() {
            Kind::Idle
        } else if Lists::for_runs(self.catalog, &classified.shown).has_job()
            || self.is(&item.stages[0], |lists| lists.has_job())
        {
            Kind::Job
        } else {
            Kind::Other
        });
        let pipe = self.pipe(item);
        self.outline.steps.push(Step { span: item.span.clone(), command, after, looks_back, pipe });
        Some(())
    }

    /// Whether the shell would expand one of these names for the item.
    fn mentions(&self, item: &Item, names: [&str; 2]) -> bool {
        let may_expand = |body: &&shell::Word| body.expands || body.text.contains("${PIPESTATUS");
        let bodies = documents(&item.stages).into_iter().filter(may_expand).map(|body| body.span.clone());
        bodies.chain([item.span.clone()]).any(|span| names.iter().any(|name| self.line[span.clone()].contains(name)))
    }

    fn pipe(&self, item: &Item) -> Option<Pipe> {
        let (job, rest) = item.stages.split_first()?;
        let passes_lines = |stage: &Stage| {
            matches!(stage.body, Body::Simple(_))
                && stage.only_merges_streams()
                && self.is(stage, |lists| lists.has_filter() || lists.has_relay())
        };
        let filter = rest.iter().find(|stage| self.is(stage, |lists| lists.has_filter()))?;
        if !rest.iter().all(passes_lines) || !self.is(job, |lists| lists.has_job()) {
            return None;
        }
        let command = self.alone(job.span.clone(), std::slice::from_ref(job));
        let is_exact = protect::by_command(self.catalog, &command, &classify(self.catalog, &command)).is_some();
        let filter = classify(self.catalog, &self.line[filter.span.clone()]).main_program()?.into();
        (!is_exact).then(|| Pipe { command, filter, second_stage: rest[0].span.clone() })
    }

    fn is(&self, stage: &Stage, test: fn(&Lists) -> bool) -> bool {
        let mut flow = Flow::new(self.catalog, &self.effort);
        flow.command(stage).is_ok() && test(&Lists::for_runs(self.catalog, &flow.runs))
    }

    /// A span of the line, with the here-documents of its stages that stand beyond it.
    fn alone(&self, span: Range<usize>, stages: &[Stage]) -> String {
        let mut text = self.line[span.clone()].trim_end().to_owned();
        for body in documents(stages).into_iter().filter(|body| body.span.start >= span.end) {
            text.push('\n');
            text += self.line[body.span.clone()].trim_end_matches('\n');
        }
        text
    }
}

fn documents(stages: &[Stage]) -> Vec<&shell::Word> {
    let mut found = Vec::new();
    for stage in stages {
        if let Body::Compound { scripts, .. } = &stage.body {
            found.extend(scripts.iter().flatten().flat_map(|item| documents(&item.stages)));
        }
        let redirects = stage.redirects.iter().filter(|redirect| matches!(redirect, Redirect::Document(_)));
        found.extend(redirects.filter_map(Redirect::word));
    }
    found
}

fn is_disturbed(script: &Script) -> bool {
    let disturbs = |argv: &[String]| {
        let Some((program, arguments)) = argv.split_first() else { return false };
        let is_option = |word: &String| word.starts_with(['-', '+']);
        let traces = |word: &String| {
            ["xtrace", "verbose"].contains(&word.as_str()) || (is_option(word) && word.contains(['x', 'v']))
        };
        DISTURBANCES.contains(&program.as_str())
            || (program == "set" && arguments.iter().any(traces))
            || (LISTERS.contains(&program.as_str()) && arguments.iter().all(|word| program != "set" && is_option(word)))
    };
    runs_out_of_turn(script) || simple_commands_of(script).iter().any(|simple| disturbs(&simple.argv))
}

/// A background job prints among later commands' output, and a function under a name that says nothing.
fn runs_out_of_turn(script: &Script) -> bool {
    let is_out_of_turn = |stage: &Stage| {
        let feeds_process = stage.words().any(|word| !word.processes.is_empty() && word.text.starts_with(">("));
        feeds_process
            || matches!(&stage.body, Body::Compound { kind, scripts, .. }
                if *kind == Compound::Function || scripts.iter().any(runs_out_of_turn))
    };
    script.iter().any(|item| item.joint == Joint::Background || item.stages.iter().any(is_out_of_turn))
}
