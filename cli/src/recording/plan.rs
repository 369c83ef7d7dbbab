//! Decides whether a line is worth recording, and where its marks go.

use serde::{Deserialize, Serialize};
use squelch_engine::Catalog;
use squelch_engine::intercept::{self, Outline, Pipe, Start};

/// Each mark starts a process.
const MAX_STEPS: usize = 50;
/// The step of a mark that ends the line or a subshell.
pub(super) const NO_STEP: usize = 0;
/// Does nothing, not even under `set -x`, which a sourced file may have left on.
pub(super) const NOTHING: &str = "( : ) 2>/dev/null";

/// What a host cannot tell its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Which command printed what.
    Parts,
    /// That, and the middle of a long output.
    WholeOutput,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Plan {
    pub(super) line: String,
    /// The same line with calls of the functions in `marks.sh`.
    pub(super) marked: String,
    pub(super) programs: Vec<String>,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Step {
    pub command: String,
    /// A job, and the name of its filter.
    pub pipe: Option<(String, String)>,
}

impl Plan {
    /// `None` if the line must run as typed, or if nothing would be gained.
    pub fn of(catalog: &Catalog, line: &str, need: Need) -> Option<Self> {
        let outline =
            intercept::outline(catalog, &line.into()).filter(|it| cfg!(unix) && it.steps.len() <= MAX_STEPS)?;
        if !outline.gains_by_parts && need == Need::Parts {
            return None;
        }
        let marked = if outline.gains_by_parts { marked(line, &outline) } else { line.into() };
        let steps = outline.steps.into_iter();
        let steps = steps.map(|it| Step { command: it.command, pipe: it.pipe.map(|pipe| (pipe.command, pipe.filter)) });
        Some(Self { line: line.into(), marked, programs: outline.programs, steps: steps.collect() })
    }
}

/// No insertion has a line end, so that the shell's messages keep their line numbers.
///
/// A mark returns the status that it found, and is never the last of an and-or list, where `set -e` would act on it.
/// None follows the last command, which a shell may run in its own process, unless that is a filter.
fn marked(line: &str, outline: &Outline) -> String {
    let mut insertions = Vec::new();
    for (number, step) in (1..).zip(&outline.steps) {
        // The space keeps the mark's bracket apart from a subshell's.
        insertions.push(match step.start {
            Start::Always => (step.span.start, format!(" {}; ", lone_mark(number))),
            Start::OnSuccess => (step.span.start, format!(" {} && ", mark(number))),
            Start::OnFailure => (step.span.start, format!(" {} || ", mark(number))),
            Start::Directly => (step.span.end, format!(" $( ( __squelch_mark {number} ) >&2 2>/dev/null )")),
        });
        if let Some(pipe) = &step.pipe {
            insertions.push((pipe.second_stage.start, tap(line, number, pipe)));
            insertions.push((pipe.second_stage.end, "; fi )".into()));
        }
    }
    insertions.extend(outline.ends.iter().map(|&end| (end, format!("; {}", lone_mark(NO_STEP)))));
    insertions.sort_by_key(|(at, _)| *at);
    let (mut marked, mut copied) = (String::new(), 0);
    for (at, text) in insertions {
        marked.extend([&line[copied..at], &text]);
        copied = at;
    }
    marked + &line[copied..]
}

/// With braces in place of the brackets, zsh's `set -e` would overlook the next command's failure.
fn mark(step: usize) -> String {
    format!("( __squelch_mark {step} ) 2>/dev/null")
}

pub(super) fn lone_mark(step: usize) -> String {
    format!("{} && {NOTHING}", mark(step))
}

/// It goes inside the filter's stage, so that the pipeline keeps its number of statuses.
fn tap(line: &str, step: usize, pipe: &Pipe) -> String {
    let (check, flag) = if pipe.stops_early { ("may_lose_reader", " --in-step") } else { ("is_plain", "") };
    let filter = &line[pipe.second_stage.clone()];
    format!("( if ( __squelch_{check} ) 2>/dev/null; then ( __squelch_tap {step}{flag} ) 2>/dev/null | {filter}; else ")
}
