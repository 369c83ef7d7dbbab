//! Finds the places in a line at which a shell can note where one command's output ends and the next one's starts.

use std::ops::Range;

use super::plain::{self, PIPE_STATUSES};
use crate::command::shell::{self, Body, Compound, Effort, Item, Joint, Redirect, Script, Stage};
use crate::command::{Flow, Lists, ShellLine, classify, prepares, simple_commands_of};
use crate::protect;
use crate::rule::Catalog;

/// The commands that may read a pipeline's statuses. Each expands all its words before it does anything.
const STATUS_READERS: [&str; 5] = ["echo", "exit", "printf", "test", "["];

/// The commands of a line that run one after another. A test, check, build or install is among them.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub steps: Vec<Step>,
    /// Where a filtered job ends a subshell or the line. Its status must be noted there, since no step follows.
    pub ends: Vec<usize>,
    /// The word that starts each command, any of which the shell may know as an alias.
    pub programs: Vec<String>,
    /// Whether the result would be better if the steps' outputs and statuses were known apart.
    pub gains_by_parts: bool,
}

/// A pipeline or a compound command.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its place in the line.
    pub span: Range<usize>,
    /// As a line of its own, with its here-documents.
    pub command: String,
    pub start: Start,
    pub pipe: Option<Pipe>,
}

/// How a step follows the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Always,
    OnSuccess,
    OnFailure,
    /// It reads that step's statuses, so no command may come in between. It is a simple command.
    Directly,
}

/// A job whose output reaches the reader only through filters that select lines.
#[derive(Clone, Debug)]
pub struct Pipe {
    pub command: String,
    /// The name of the first filter behind the job.
    pub filter: String,
    /// The place in the line of the stage behind the job. It has no line end, and needs no expansion.
    pub second_stage: Range<usize>,
    /// Whether a filter may stop reading before the job has ended.
    pub stops_early: bool,
}

/// `None` unless the line has a plain form and runs a job.
pub fn outline(catalog: &Catalog, line: &ShellLine) -> Option<Outline> {
    let (script, effort) = line.script().ok()?;
    if !plain::is_plain(line, script) || protect::by_marker(catalog, line).is_some() {
        return None;
    }
    let mut finder = Finder { catalog, line, effort, outline: Outline::default(), kinds: Vec::new(), shown: 0 };
    finder.script(script)?;
    finder.end();
    let Finder { mut outline, kinds, shown, .. } = finder;

    // One step may print what another has read into a variable. Apart, neither would count as a read.
    let whole = classify(catalog, line);
    if !kinds.contains(&Kind::Job) || whole.unparsed.is_some() || whole.prints_file || whole.shown.len() != shown {
        return None;
    }
    // In zsh an assignment leaves the statuses of the pipeline before it, which its mark would not.
    let commands = simple_commands_of(script);
    if outline.steps.iter().any(|it| it.start == Start::Directly) && commands.iter().any(|it| it.argv.is_empty()) {
        return None;
    }
    let programs = commands.into_iter().filter_map(|simple| simple.argv.into_iter().next());
    outline.programs = programs.filter(|program| !program.contains('/')).collect();
    outline.gains_by_parts = outline.steps.iter().any(|step| step.pipe.is_some())
        || kinds.iter().filter(|kind| **kind != Kind::Idle).count() > 1
        || kinds.last() != Some(&Kind::Job);
    Some(outline)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It prints nothing, or only its arguments.
    Idle,
    Job,
    Other,
}

struct Finder<'a> {
    catalog: &'a Catalog,
    line: &'a ShellLine,
    effort: Effort,
    outline: Outline,
    kinds: Vec<Kind>,
    /// How many programs' output the steps show, each taken alone.
    shown: usize,
}

impl Finder<'_> {
    fn script(&mut self, script: &Script) -> Option<()> {
        // The line starts with a status of success.
        let (mut start, mut before) = (if self.kinds.is_empty() { Start::OnSuccess } else { Start::Always }, None);
        for item in script {
            match self.group(item) {
                Some(inner) => {
                    self.script(inner)?;
                    if self.line[item.span.clone()].starts_with('(') {
                        self.end();
                    }
                }
                None if self.reads_statuses(item) => self.step_that_reads_statuses(item, before?)?,
                None => self.step(item, start)?,
            }
            before = Some(item);
            start = match item.joint {
                Joint::And => Start::OnSuccess,
                Joint::Or => Start::OnFailure,
                Joint::Then | Joint::Background => Start::Always,
            };
        }
        Some(())
    }

    fn end(&mut self) {
        let end = self.outline.steps.last().filter(|step| step.pipe.is_some()).map(|step| step.span.end);
        self.outline.ends.extend(end.filter(|end| self.outline.ends.last() != Some(end)));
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

    fn step(&mut self, item: &Item, start: Start) -> Option<()> {
        if item.stages.iter().any(|stage| self.is(stage, |lists| lists.sees_processes())) {
            return None;
        }
        let command = self.alone(item.span.clone(), &item.stages);
        let classified = classify(self.catalog, &command);
        let is_exact = protect::by_command(self.catalog, &command, &classified).is_some();
        self.shown += classified.shown.len();
        let pipe = self.pipe(item);
        self.kinds.push(if pipe.is_some() {
            Kind::Job
        } else if is_exact {
            Kind::Other
        } else if item.stages.iter().all(prepares) || classified.invocations.is_empty() {
            Kind::Idle
        } else if Lists::for_runs(self.catalog, &classified.shown).has_job()
            || self.is(&item.stages[0], |lists| lists.has_job())
        {
            Kind::Job
        } else {
            Kind::Other
        });
        self.outline.steps.push(Step { span: item.span.clone(), command: command.to_string(), start, pipe });
        Some(())
    }

    fn reads_statuses(&self, item: &Item) -> bool {
        let text = &self.line[item.span.clone()];
        let in_documents = documents(&item.stages).into_iter().flat_map(|body| &body.parameters);
        in_documents.map(String::as_str).chain([text]).any(|text| PIPE_STATUSES.iter().any(|it| text.contains(it)))
    }

    fn step_that_reads_statuses(&mut self, item: &Item, before: &Item) -> Option<()> {
        let [stage @ Stage { body: Body::Simple(simple), .. }] = &item.stages[..] else { return None };
        let is_reader = STATUS_READERS.contains(&simple.words.first()?.text.as_str())
            && stage.span == item.span
            && stage.redirects.is_empty()
            && stage.words().all(|word| word.substitutions.is_empty());
        // Its mark is a substitution, which bash misreads while a here-document is still to come.
        if !is_reader || self.group(before).is_some() || self.line[..item.span.start].contains("<<") {
            return None;
        }
        // Whether the job lost its reader would show in its status, and a copy in between could tip that.
        self.outline.steps.iter_mut().for_each(|step| _ = step.pipe.take_if(|pipe| pipe.stops_early));
        self.step(item, Start::Directly)
    }

    fn pipe(&self, item: &Item) -> Option<Pipe> {
        let (job, rest) = item.stages.split_first()?;
        let only_selects = |stage: &Stage| {
            matches!(&stage.body, Body::Simple(simple) if plain::is_literal(self.line, simple))
                && stage.only_merges_streams()
                && self.is(stage, |lists| lists.has_filter() || lists.has_relay())
        };
        let is_filter = |stage: &&Stage| self.is(stage, |lists| lists.has_filter());
        let filter = rest.last().filter(is_filter).and(rest.iter().find(is_filter))?;
        if !rest.iter().all(only_selects) || !self.is(job, |lists| lists.has_job()) {
            return None;
        }
        // After a subshell in the middle of a pipeline, Bash miscounts the lines of a command that has several.
        let is_last = self.line[rest.last()?.span.end..].trim().is_empty();
        if rest.len() > 1 && !is_last && self.line.trim_end().contains('\n') {
            return None;
        }
        let command = self.alone(job.span.clone(), std::slice::from_ref(job));
        let is_exact = protect::by_command(self.catalog, &command, &classify(self.catalog, &command)).is_some();
        let filter = self.program(filter)?;
        let stops_early = rest.iter().any(|stage| self.is(stage, |lists| lists.stops_early()));
        (!is_exact).then(|| Pipe {
            command: command.to_string(),
            filter,
            second_stage: rest[0].span.clone(),
            stops_early,
        })
    }

    fn is(&self, stage: &Stage, test: fn(&Lists) -> bool) -> bool {
        let mut flow = Flow::new(self.catalog, &self.effort);
        flow.command(stage).is_ok() && test(&Lists::for_runs(self.catalog, &flow.runs))
    }

    fn program(&self, stage: &Stage) -> Option<String> {
        let effort = Effort::default();
        let mut flow = Flow::new(self.catalog, &effort);
        flow.command(stage).ok()?;
        flow.finish().main_program().map(String::from)
    }

    /// A span of the line, with the here-documents of its stages that stand beyond it. The step's output will be
    /// judged by this text, so it is this text that is parsed, and not the line's tree that is asked.
    fn alone(&self, span: Range<usize>, stages: &[Stage]) -> ShellLine {
        let mut text = self.line[span.clone()].trim_end().to_owned();
        for body in documents(stages).into_iter().filter(|body| body.span.start >= span.end) {
            text.push('\n');
            text += self.line[body.span.clone()].trim_end_matches('\n');
        }
        if text == self.line.as_str() { self.line.clone() } else { text.into() }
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
