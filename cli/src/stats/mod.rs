//! Counts what was seen and what was saved. No argument and no output is ever recorded.

mod cuts;
mod day;
mod summary;
mod text;
mod why_whole;

use std::fs;

use anyhow::Context as _;
use squelch_engine::Catalog;
use squelch_engine::command::{ShellLine, classify};

pub use summary::Summary;
pub use why_whole::WhyWhole;

use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::config::context::Context;
use crate::config::keys;
use day::{Day, Seen, Totals, row};

/// The source of `reduce`, unless its caller names another. What a person tries there reaches no model.
pub const EXPERIMENT: &str = "cli";
/// A longer word is more likely data than the name of a program.
const PROGRAM_CHARS: usize = 32;
/// Stands for a program that has no name fit to record.
const UNNAMED: &str = "(unknown)";

#[derive(Clone, Copy, Debug)]
pub enum Retrieval {
    Inspect,
    Search,
    Cat,
}

/// Counts a result that reached a model, whether or not it was cut. One that stands needs no rule for that.
pub fn record(settings: &Settings, call: &ToolCall, delivery: &Delivery, result: &Compaction) {
    if delivery.source == EXPERIMENT {
        return;
    }
    let input = result.input();
    let baseline_chars = input.chars.min(delivery.host_shows.chars);
    let text = result.text();
    let result_chars = text.as_ref().map_or(baseline_chars, |text| text.chars().count() as u64);
    let seen = Seen { results: 1, compacted: u64::from(text.is_some()), baseline_chars, result_chars };
    let is_paged_tool = || call.tool.as_ref().is_some_and(|tool| settings.pages_tool(tool));
    let program = text
        .as_ref()
        .filter(|_| !is_paged_tool())
        .and_then(|_| program_without_rule(settings.catalog(), &call.command, result));
    let run = cuts::Run::new(call, delivery, input.chars);
    update(&settings.context, |day| {
        row(&mut day.sources, &delivery.source).add(&seen);
        if let Some(rule) = day.recent_cuts.repeated_by(&run) {
            row(&mut day.followed, &rule).rerun += 1;
        }
        if text.is_some() {
            let rule = leading_rule(result);
            let totals = Totals { results: 1, input_chars: input.chars, baseline_chars, result_chars };
            day.rules.entry(rule.into()).or_default().add(&totals);
            day.stored += u64::from(result.id().is_some());
            day.recent_cuts.add(&run, rule, result.id());
            program.iter().for_each(|program| *row(&mut day.generic_programs, program) += 1);
        } else if let Some(reason) = result.reason().filter(|_| !settings.limits.admits(input)) {
            row(&mut day.whole, WhyWhole::of(reason).code()).add(&seen);
        }
    });
}

/// For a page or a fold of exact output, which no rule would improve, its class.
fn leading_rule(result: &Compaction) -> &str {
    result.plan().rules.first().filter(|rule| *rule != "generic").unwrap_or(&result.plan().class)
}

/// The program whose output this is, if it was cut with no rule but the generic one.
pub fn program_without_rule(catalog: &Catalog, line: &ShellLine, result: &Compaction) -> Option<String> {
    (result.reason().is_none() && leading_rule(result) == "generic").then(|| {
        let command = classify(catalog, line);
        let is_plain = |name: &&str| {
            (1..=PROGRAM_CHARS).contains(&name.len())
                && name.chars().all(|char| char.is_ascii_alphanumeric() || "._+-".contains(char))
        };
        command.main_program().filter(is_plain).unwrap_or(UNNAMED).into()
    })
}

/// `id` is the record that was asked for, if it was only one.
pub fn count_retrieval(context: &Context, retrieval: Retrieval, id: Option<&str>) {
    let name = match retrieval {
        Retrieval::Inspect => "inspect",
        Retrieval::Search => "search",
        Retrieval::Cat => "cat",
    };
    update(context, |day| {
        *row(&mut day.retrievals, name) += 1;
        if let Some(rule) = id.and_then(|id| day.recent_cuts.first_retrieval(id)) {
            row(&mut day.followed, &rule).inspected += 1;
        }
    });
}

/// Forgets everything recorded.
pub fn reset(context: &Context) -> anyhow::Result<()> {
    for (_, path) in day::files(context)? {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// Statistics are never worth a failure, so an error only loses this count.
fn update(context: &Context, change: impl FnOnce(&mut Day)) {
    if context.flag(&keys::STATS_ENABLED) && !context.config_file().is_broken() {
        day::update(context, change).ok();
    }
}
