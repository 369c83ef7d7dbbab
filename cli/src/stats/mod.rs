//! Counts what was saved. No argument and no output is ever recorded.

mod day;
mod summary;

use std::{fs, io};

use squelch_engine::Catalog;

pub use summary::Summary;

use crate::call::{Delivery, ToolCall};
use crate::compaction::Compaction;
use crate::config::keys;
use crate::context::Context;
use day::{Day, Totals};

/// A longer word is more likely data than the name of a program.
const PROGRAM_CHARS: usize = 32;
/// Stands for a program that has no name fit to record.
const UNNAMED: &str = "(unknown)";

/// What is recorded of one compaction.
pub struct Saving {
    rule: String,
    /// Only for an output that fell to the generic rule.
    program: Option<String>,
    input_chars: u64,
    host_shows: Option<u64>,
}

impl Saving {
    pub fn new(catalog: &Catalog, call: &ToolCall, delivery: &Delivery, result: &Compaction) -> Self {
        let plan = result.plan();
        let rule = plan.rules.first().unwrap_or(&plan.class).clone();
        let program = (rule == "generic").then(|| program(catalog, &call.command).unwrap_or(UNNAMED.into()));
        Self { rule, program, input_chars: result.input().chars, host_shows: delivery.host_shows }
    }
}

fn program(catalog: &Catalog, line: &str) -> Option<String> {
    let name = squelch_engine::command::classify(catalog, line).main_program()?.to_owned();
    let is_plain = name.chars().all(|char| char.is_ascii_alphanumeric() || "._+-".contains(char));
    (is_plain && (1..=PROGRAM_CHARS).contains(&name.len())).then_some(name)
}

#[derive(Clone, Copy, Debug)]
pub enum Retrieval {
    Inspect,
    Search,
    Cat,
}

pub fn record(context: &Context, saving: &Saving, result: &str, is_stored: bool) {
    let totals = Totals {
        results: 1,
        input_chars: saving.input_chars,
        baseline_chars: saving.input_chars.min(saving.host_shows.unwrap_or(u64::MAX)),
        result_chars: result.chars().count() as u64,
    };
    update(context, |day| {
        day.rules.entry(saving.rule.clone()).or_default().add(&totals);
        day.stored += u64::from(is_stored);
        saving.program.iter().for_each(|program| day::bump(&mut day.generic_programs, program));
    });
}

pub fn count_retrieval(context: &Context, retrieval: Retrieval) {
    let name = match retrieval {
        Retrieval::Inspect => "inspect",
        Retrieval::Search => "search",
        Retrieval::Cat => "cat",
    };
    update(context, |day| day::bump(&mut day.retrievals, name));
}

/// Forgets everything recorded.
pub fn reset(context: &Context) -> anyhow::Result<()> {
    for (_, path) in day::files(context)? {
        fs::remove_file(&path)
            .map_err(|error| io::Error::other(format!("cannot remove {}: {error}", path.display())))?;
    }
    Ok(())
}

/// Statistics are never worth a failure, so an error only loses this count.
fn update(context: &Context, change: impl FnOnce(&mut Day)) {
    if context.flag(&keys::STATS_ENABLED) {
        day::update(context, change).ok();
    }
}
