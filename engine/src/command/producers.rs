//! What a line runs, apart from how its output is filtered.

use super::flow::prepares;
use super::flow::{Flow, Input};
use super::rewrite::Lists;
use super::shell::{self, Body, Effort, Redirect, Script};
use crate::rule::Catalog;

/// The arguments of each command that starts a pipeline, without those that only prepare, such as `cd`.
///
/// Two lines that agree in these do the same work, whatever they show of it. `None` if the arguments do not tell,
/// because the line has a here-document or cannot be parsed.
pub fn producers(line: &str) -> Option<Vec<Vec<String>>> {
    let mut found = Vec::new();
    collect(&shell::parse(line, &Effort::default()).ok()?, &mut found)?;
    Some(found)
}

fn collect(script: &Script, found: &mut Vec<Vec<String>>) -> Option<()> {
    for stage in script.iter().filter_map(|item| item.stages.first()) {
        if stage.redirects.iter().any(|redirect| matches!(redirect, Redirect::Document(_))) {
            return None;
        }
        match &stage.body {
            Body::Simple(_) if prepares(stage) => {}
            Body::Simple(simple) => found.push(simple.words.iter().map(|word| word.text.clone()).collect()),
            Body::Compound { scripts, .. } => scripts.iter().try_for_each(|script| collect(script, found))?,
        }
    }
    Some(())
}

/// How a line runs a test, check, build or install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Direct,
    /// The line also sends something through a pipe.
    Piped,
}

pub fn job_of(catalog: &Catalog, line: &str) -> Option<Job> {
    let effort = Effort::default();
    let mut flow = Flow::new(catalog, &effort);
    flow.line(&shell::parse(line, &effort).ok()?).ok()?;
    let has_job = flow.runs.chunks(1).any(|run| Lists::for_runs(catalog, run).has_job());
    has_job.then(|| if flow.runs.iter().any(|run| run.input == Input::Pipe) { Job::Piped } else { Job::Direct })
}
