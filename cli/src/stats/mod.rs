//! Counts what was seen and what was saved. No argument and no output is ever recorded.

mod cuts;
mod day;
mod read_back;
mod summary;
mod text;
mod why_whole;

use std::fs;
use std::path::Path;

use anyhow::Context as _;
use squelch_engine::Catalog;
use squelch_engine::command::{ShellLine, classify};

pub use cuts::{RecentCuts, Run};
pub use read_back::{ReadBack, Retrieval};
pub use summary::Summary;
pub use why_whole::WhyWhole;

use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::config::context::Context;
use crate::config::keys;
use crate::evidence;
use day::{Day, Rows, Seen, Totals, row};

/// The source of `reduce`, unless its caller names another. What a person tries there reaches no model.
pub const EXPERIMENT: &str = "cli";
/// A longer word is more likely data than the name of a program.
const PROGRAM_CHARS: usize = 32;
/// Stands for a program or a project that has no name fit to record.
const UNNAMED: &str = "(unknown)";

/// Counts a result that reached a model, whether or not it was cut. One that stands needs no rule for that.
pub fn record(settings: &Settings, call: &ToolCall, delivery: &Delivery, result: &Compaction) {
    if delivery.source == EXPERIMENT {
        return;
    }
    let (context, input, text) = (&settings.context, result.input(), result.text());
    let unaided = delivery.host_shows.sends(input.chars);
    let sent = text.as_ref().map_or(unaided, |text| delivery.host_shows.sends_of_result(text.chars().count() as u64));
    let reads = ReadBack::in_line(&call.command);
    let read_back = if reads.is_empty() { 0 } else { printed_by_reads(result).min(sent) };
    let (baseline_chars, result_chars) = (unaided.saturating_sub(read_back), sent - read_back);
    let (compacted, added_chars) = (u64::from(text.is_some()), result_chars.saturating_sub(baseline_chars));
    let seen = Seen { results: 1, compacted, baseline_chars, result_chars, added_chars, read_back_chars: 0 };

    let is_paged_tool = || call.tool.as_ref().is_some_and(|tool| settings.pages_tool(tool));
    let program = text
        .as_ref()
        .filter(|_| !is_paged_tool())
        .and_then(|_| program_without_rule(settings.catalog(), &call.command, result));
    let run = Run::new((&delivery.source, &call.conversation), &call.command, input.chars);
    let project = project(context, call.cwd.clone().or_else(|| context.current_dir()).as_deref());
    let rows = Rows { rule: leading_rule(result).into(), source: delivery.source.clone(), project };
    for (index, read) in reads.iter().enumerate() {
        count_read(context, read, if index == 0 { read_back } else { 0 }, |_| rows.clone());
    }
    update(context, |day| {
        day.see(&rows, &seen);
        if let Some(cut) = day.recent_cuts.repeated_by(&run) {
            row(&mut day.followed, &cut.rule).rerun += 1;
        }
        if text.is_some() {
            let totals =
                Totals { results: 1, input_chars: input.chars, baseline_chars, result_chars, read_back_chars: 0 };
            day.rules.entry(rows.rule.clone()).or_default().add(&totals);
            day.stored += u64::from(result.id().is_some());
            day.recent_cuts.add(&run, rows, result.id());
            program.iter().for_each(|program| *row(&mut day.generic_programs, program) += 1);
        } else if let Some(reason) = result.reason().filter(|_| reads.is_empty() && !settings.limits.admits(input)) {
            row(&mut day.whole, WhyWhole::of(reason).code()).add(&seen);
        }
    });
}

/// Where the boundaries of a line's commands are not known, all of its output counts against us.
fn printed_by_reads(result: &Compaction) -> u64 {
    let segments = &result.delivered.segments;
    if segments.len() < 2 {
        return result.input().chars;
    }
    let is_read = |command: &String| !ReadBack::in_line(&command.into()).is_empty();
    let reads = segments.iter().zip(&result.segments).filter(|(segment, _)| segment.command.iter().any(is_read));
    reads.map(|(_, plan)| plan.input.chars).sum()
}

/// The repository that holds a folder, or else the folder.
fn project(context: &Context, folder: Option<&Path>) -> String {
    let Some(folder) = folder else { return UNNAMED.into() };
    let root = Context { cwd: Some(folder.into()), ..Context::default() }.repository().unwrap_or(folder.into());
    let home = context.home_dir().map(|home| home.canonicalize().unwrap_or(home));
    match home.and_then(|home| root.strip_prefix(home).ok()) {
        Some(below) => Path::new("~").join(below).components().as_path().display().to_string(),
        None => root.display().to_string(),
    }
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

/// Counts the answer of a retrieval tool. It does not say where the model works, so the cut has to.
pub fn count_answer(context: &Context, read: &ReadBack, chars: u64) {
    let source = if context.profile.is_some() { "hermes" } else { "mcp" };
    let unknown = Rows { source: source.into(), project: project(context, context.cwd.as_deref()), ..Rows::default() };
    count_read(context, read, chars, |cut| cut.filter(|cut| !cut.source.is_empty()).unwrap_or(unknown));
}

/// Every read by the agent comes here, and none by the owner. `rows` is given those of the cut, if that is recent.
fn count_read(context: &Context, read: &ReadBack, chars: u64, rows: impl FnOnce(Option<Rows>) -> Rows) {
    let id = read.record.as_ref().and_then(|name| evidence::id_named(context, name, None).ok());
    id.iter().for_each(|id| evidence::note_return(context, id));
    update(context, |day| {
        *row(&mut day.retrievals, read.how.name()) += 1;
        let cut = id.and_then(|id| day.recent_cuts.read(id.as_str()));
        if let Some((Rows { rule, .. }, is_first)) = &cut {
            row(&mut day.followed, rule).inspected += u64::from(*is_first);
            day.rules.entry(rule.clone()).or_default().read_back_chars += chars;
        }
        day.see(&rows(cut.map(|(rows, _)| rows)), &Seen { read_back_chars: chars, ..Seen::default() });
    });
}

pub fn count_clearing(context: &Context, results: u64, chars: u64) {
    update(context, |day| {
        day.cleared_results += results;
        day.cleared_chars += chars;
    });
}

/// A time after which no result of `source` was counted. `None` if none ever was.
pub fn last_counted(context: &Context, source: &str) -> Option<std::time::SystemTime> {
    let has_source = |path: &std::path::PathBuf| Day::read(path).is_ok_and(|day| day.sources.contains_key(source));
    day::files(context).ok()?.into_iter().map(|(_, path)| path).rfind(has_source)?.metadata().ok()?.modified().ok()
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
