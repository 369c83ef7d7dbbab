//! What a command was run for, as far as that decides whether its output is whole, paged or ranked.

use crate::command::{Command, Input, Run, classify};
use crate::plan::Exact;
use crate::protect::{Entry, by_marker, by_programs, by_tool, is_paged_tool};
use crate::request::{Level, Mode, Request};
use crate::rule::{AtLean, Catalog, Layer, Shape, WhenLarge, is_option};

/// Bounds the patterns that are tried on an over-long line.
const MAX_OPERANDS: usize = 8;

pub(crate) enum Purpose {
    /// Only the output can tell.
    Unknown,
    /// Some or all of the output was asked for in order to be read.
    Answer,
    /// All of it was, and it is a listing. Where it has one of these shapes, it is not exact for that.
    Listing { despite: Vec<Shape> },
    /// It stays exact.
    Exact,
    /// It stays exact unless it is large, as the level allows.
    Pageable(Pageable),
}

pub(crate) struct Pageable {
    pub exact: Exact,
    pub paged: AtLean,
    /// Whether some other program may have printed a part of the text.
    pub is_mixed: bool,
    /// What a search may have looked for.
    pub operands: Vec<String>,
}

impl Purpose {
    pub fn of(catalog: &Catalog, request: &Request, command: &Command) -> Self {
        if by_marker(catalog, &request.command).is_some() {
            return Self::Exact;
        }
        let is_lean = request.level == Level::Lean;
        if let Some((tool, exact)) = request.tool.as_deref().and_then(|tool| Some((tool, by_tool(catalog, tool)?))) {
            let pageable = Pageable { exact, paged: AtLean::Paged, is_mixed: false, operands: Vec::new() };
            return if is_lean && is_paged_tool(catalog, tool) { Self::Pageable(pageable) } else { Self::Exact };
        }
        if let Some(exact) = by_programs(catalog, command) {
            return is_lean.then(|| pageable(catalog, command, exact)).flatten().map_or(Self::Exact, Self::Pageable);
        }
        Self::of_answers(catalog, command, false)
    }

    /// For a command that no rule keeps exact.
    pub fn of_answers(catalog: &Catalog, command: &Command, has_failed: bool) -> Self {
        let answers = || Entry::answers(catalog).filter(|entry| !(has_failed && entry.protect.unless_failed));
        let answer_for = |run: &Run| answers().find(|entry| entry.protect.covers(run));
        let mut ran: Vec<&[Run]> = pipelines(command).collect();
        // A filter at the end would have hidden the failure, so an earlier command failed and the filter never ran.
        if has_failed && command.masks_status && matches!(ran[..], [_, .., [_, _, ..]]) {
            ran.pop();
        }
        let sources: Vec<_> = ran.iter().map(|pipeline| answer_for(&pipeline[0])).collect();
        let is_listing =
            |entry: &Option<Entry>| entry.is_some_and(|it| it.protect.when_large == Some(WhenLarge::Paged));
        if !sources.is_empty() && sources.iter().all(is_listing) {
            // A project's rules may add protection, and never lift it.
            let trusted = sources.iter().flatten().filter(|entry| entry.rule.layer != Layer::Project);
            return Self::Listing { despite: trusted.flat_map(|entry| entry.protect.despite.clone()).collect() };
        }
        if ran.iter().copied().flatten().any(|run| answer_for(run).is_some()) { Self::Answer } else { Self::Unknown }
    }
}

/// The pipelines whose output may be in the text, without those that only prepare or print a heading.
fn pipelines(command: &Command) -> impl Iterator<Item = &[Run]> {
    let all = command.shown.chunk_by(|_, next| next.input == Input::Pipe);
    all.filter(|pipeline| !matches!(pipeline, [run] if run.is_idle()))
}

/// `None` if the text may hold anything that no level pages, such as a file read or a diff.
fn pageable(catalog: &Catalog, command: &Command, exact: Exact) -> Option<Pageable> {
    if command.unparsed.is_some() || command.prints_file {
        return None;
    }
    let mut pageable = Pageable { exact, paged: AtLean::Paged, is_mixed: false, operands: Vec::new() };
    for pipeline in pipelines(command) {
        let mut strongest = None;
        for run in pipeline {
            for entry in Entry::exacts(catalog).filter(|entry| entry.protect.covers(run)) {
                let paged = entry.protect.at_lean.filter(|&lean| lean != AtLean::Untouched)?;
                if paged == AtLean::Paged {
                    let operands = run.argv[1..].iter().filter(|word| !is_option(word) && word.parse::<u64>().is_err());
                    pageable.operands.extend(operands.cloned());
                }
                strongest = strongest.max(Some(paged));
            }
        }
        match strongest {
            Some(paged) => {
                pageable.paged = pageable.paged.min(paged);
                // Lines that the agent picked out of another program's output have no files to be counted by.
                pageable.is_mixed |= !Entry::exacts(catalog).any(|entry| entry.protect.covers(&pipeline[0]));
            }
            None => pageable.is_mixed |= !Entry::answers(catalog).any(|entry| entry.protect.covers(&pipeline[0])),
        }
    }
    pageable.operands.truncate(MAX_OPERANDS);
    Some(pageable)
}

/// Whether the `lean` level may fold this output. It may not if exactly this text was asked for, as by a hint.
pub fn may_fold(catalog: &Catalog, request: &Request, output: &str) -> bool {
    let command = classify(catalog, &request.command);
    let mut untouched = Entry::exacts(catalog).filter(|entry| entry.protect.at_lean == Some(AtLean::Untouched));
    request.mode == Mode::Auto
        && [&request.command, output].iter().all(|text| by_marker(catalog, text).is_none())
        && request.tool.as_deref().is_none_or(|tool| by_tool(catalog, tool).is_none())
        && !untouched.any(|entry| command.shown.iter().any(|run| entry.protect.covers(run)))
}
