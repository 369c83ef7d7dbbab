//! `/squelch`, the person's view of the plugin.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use serde_json::{Map, Value, json};
use squelch_engine::Request;

use super::dispatch::Plugin;
use super::recent::Recent;
use super::{rewrite, settings};
use crate::context::Context;
use crate::envelope::Subject;
use crate::evidence::{self, Caller, Case, Id, IdKind, Lines, Query, Store};
use crate::pipeline;
use crate::stats::{self, Retrieval, Summary};

/// What a chat window can usefully show.
const MAX_REPLY_CHARS: usize = 12_000;
/// The most bytes of lines in a reply, which leaves room for the marker that says how to go on.
const MAX_LINES_BYTES: usize = 10_000;
const MAX_MATCHES: usize = 50;
/// Profiles whose last compaction is held in memory.
const MAX_PROFILES: usize = 8;

const USAGE: &str = "\
/squelch status              what is on, and what is stored
/squelch stats               what was saved, and how many commands were rewritten
/squelch reset-stats         start both counts again
/squelch config              every setting and its source
/squelch inspect ID [N [M]]  lines N to M of a record
/squelch search PHRASE [ID]  where a phrase appears
/squelch purge [DAYS]        drop the records older than DAYS
/squelch explain             why the last compaction kept what it kept
/squelch on, /squelch off    switch compaction and rewriting for this profile";

pub type LastCompactions = Recent<Option<PathBuf>, Arc<Last>, MAX_PROFILES>;

pub struct Last {
    request: Request,
    input: Input,
}

enum Input {
    Text(String),
    /// `wrap` saw the text in another process; this is its record, if it made one.
    Stored(Option<Id>),
}

impl Last {
    pub fn of(subject: Subject) -> Self {
        Self { request: subject.request, input: Input::Text(subject.text) }
    }

    pub fn wrapped(request: Request, result: &str) -> Self {
        let markers = result.lines().rev().filter(|line| line.starts_with('['));
        let mut words = markers.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Self { request, input: Input::Stored(words.find_map(|word| word.parse().ok())) }
    }
}

pub fn run(plugin: &Plugin, context: &Context, line: &str) -> anyhow::Result<String> {
    let (name, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let words: Vec<&str> = rest.split_whitespace().collect();
    let text = match (name.to_ascii_lowercase().as_str(), words.as_slice()) {
        ("" | "status", []) => format!("{:#}", status(plugin, context)),
        ("stats", []) => {
            let compaction = or_error(Summary::load(context, None).map(|summary| summary.json()));
            return Ok(format!("{:#}", json!({"compaction": compaction, "rewrites": plugin.rewriter.counters()})));
        }
        ("reset-stats", []) => {
            plugin.rewriter.reset_counters();
            stats::reset(context)?;
            "The statistics are reset.".into()
        }
        ("config", []) => return Ok(config(context)),
        ("inspect", [id, first, last, "--column", column]) => {
            inspect(context, id, &[first, last], Some(column.parse().context("the column is not a number")?))?
        }
        ("inspect", [id, range @ ..]) if range.len() <= 2 => inspect(context, id, range, None)?,
        ("search", [_, ..]) => search(context, rest.trim())?,
        ("purge", []) => purge(context, None)?,
        ("purge", [days]) if days.parse::<u64>().is_ok() => purge(context, days.parse().ok())?,
        ("explain", []) => explain(plugin, context)?,
        ("on", []) => switch(context, true)?,
        ("off", []) => switch(context, false)?,
        _ => USAGE.into(),
    };
    Ok(match text.char_indices().nth(MAX_REPLY_CHARS) {
        Some((end, _)) => format!("{}\n[squelch: cut at {MAX_REPLY_CHARS} characters]", &text[..end]),
        None => text,
    })
}

/// A part of a larger report, which a failure must not take with it.
fn or_error(part: anyhow::Result<Value>) -> Value {
    part.unwrap_or_else(|error| json!({"error": format!("{error:#}")}))
}

fn status(plugin: &Plugin, context: &Context) -> Value {
    let usage = Store::of(context, IdKind::Evidence).and_then(|store| store.usage());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "binary": plugin.binary.to_string_lossy(),
        "profile": context.profile.as_ref().map(|home| home.to_string_lossy()),
        "on": settings::is_on(context),
        "rewrite": {
            "mode": rewrite::mode(context),
            "backends": context.list(&settings::BACKENDS),
            "delegate": context.text(&settings::DELEGATE),
        },
        "firewall": {"enabled": context.flag(&settings::FIREWALL_ENABLED), "tools": context.list(&settings::FIREWALL_TOOLS)},
        "evidence": {
            "enabled": context.flag(&settings::EVIDENCE),
            "scope": context.text(&settings::EVIDENCE_SCOPE),
            "store": or_error(usage.map(|usage| json!(usage)).map_err(Into::into)),
        },
        "skipped_settings": pipeline::file_warning(context),
        "skipped_rules": crate::library::load(context).warnings,
    })
}

/// JSON with one setting on each line.
fn config(context: &Context) -> String {
    let lines = crate::config::all().map(|setting| {
        let resolved = context.resolve(setting);
        let mut entry = Map::new();
        // A server's address may carry a password, and a gateway's chat has other readers.
        let value = json!(resolved.value);
        let is_private = value.as_str().is_some_and(|text| text.contains("://") && text.contains('@'));
        entry.insert("value".into(), if is_private { "(hidden)".into() } else { value });
        entry.insert("source".into(), resolved.source.to_string().into());
        if !resolved.ignored.is_empty() {
            let ignored = resolved.ignored.iter().map(|bad| format!("{}: expected {}", bad.source, bad.expected));
            entry.insert("ignored".into(), ignored.collect());
        }
        format!("  {}: {}", json!(setting.key), Value::Object(entry))
    });
    format!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n"))
}

fn inspect(context: &Context, id: &str, range: &[&str], column: Option<usize>) -> anyhow::Result<String> {
    let id: Id = id.parse()?;
    let (first, last) = evidence::parse_range(range.first().copied(), range.get(1).copied())?;
    let wanted = Lines { first, last, column, numbered: true, max_bytes: MAX_LINES_BYTES };
    let answer = evidence::inspect(context, &Store::holding(context, &id)?.read(&id, None)?, &wanted, &Caller::Slash)?;
    stats::count_retrieval(context, Retrieval::Inspect);
    Ok(String::from_utf8_lossy(&answer).into_owned())
}

/// The phrase needs no quotes: the last word names a record only if it has that shape.
fn search(context: &Context, line: &str) -> anyhow::Result<String> {
    let (line, id) = match line.rsplit_once(char::is_whitespace).map(|(phrase, id)| (phrase, id.parse())) {
        Some((phrase, Ok(id))) => (phrase, Some(id)),
        _ => (line, None),
    };
    // This is how an answer says to go on, and its phrase is as it was searched for.
    let resumed = line.strip_prefix("--skip ").and_then(|rest| rest.split_once(" -- "));
    let (skip, phrase) = resumed.and_then(|(skip, phrase)| Some((skip.parse().ok()?, phrase))).unwrap_or_else(|| {
        let line = line.trim_end();
        (0, ['"', '\''].iter().find_map(|&quote| line.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(line))
    });
    let query = Query {
        phrase: phrase.into(),
        id,
        is_regex: false,
        case: Case::Smart,
        context_lines: 0,
        skip,
        max_matches: MAX_MATCHES,
        max_bytes: MAX_LINES_BYTES,
    };
    let found = evidence::search(context, &query, None)?;
    Ok(found.text(context, &query, &Caller::Slash))
}

/// Only the profile's own store: a folder that is set for raw artifacts may be shared with Noisegate.
fn purge(context: &Context, days: Option<u64>) -> anyhow::Result<String> {
    Ok(Store::of(context, IdKind::Evidence)?.purge(days)?.to_string())
}

fn explain(plugin: &Plugin, context: &Context) -> anyhow::Result<String> {
    let Some(last) = plugin.last.get(&context.profile) else {
        return Ok("Nothing has been compacted since the plugin started.".into());
    };
    let stored;
    let text = match &last.input {
        Input::Text(text) => text.as_bytes(),
        Input::Stored(Some(id)) => {
            stored = evidence::cat(context, &Store::holding(context, id)?.read(id, None)?)?;
            &stored
        }
        Input::Stored(None) => bail!("the last compaction's full text was not stored, so it cannot be explained"),
    };
    let reasons = pipeline::explain(context, &last.request, text, false)?.to_string();
    let command = &last.request.command;
    let text = if command.is_empty() { reasons } else { format!("$ {command}\n{reasons}") };
    // It quotes lines that Hermes' own redaction let through, and a gateway's chat has other readers.
    Ok(squelch_engine::redact::redact(&crate::library::load(context).catalog, &text))
}

fn switch(context: &Context, on: bool) -> anyhow::Result<String> {
    let file = settings::off_switch(context).context("there is no data folder to keep the switch in")?;
    let changed = if on { std::fs::remove_file(&file) } else { crate::private_fs::write(&file, b"") };
    match changed {
        Err(error) if !on || error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot change {}", file.display()))
        }
        _ if !on => Ok("Compaction and rewriting are off for this profile until /squelch on.".into()),
        _ if settings::is_on(context) => Ok("Squelch is on.".into()),
        _ => Ok("Squelch stays off because of a setting; /squelch config shows which.".into()),
    }
}
