//! What a line runs, apart from how its output is filtered.

use super::flow::prepares;
use super::shell::{self, Body, Effort, Redirect, Script};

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
