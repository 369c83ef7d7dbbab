//! `/squelch`, the person's view of the plugin.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, bail};
use serde_json::{Map, Value, json};

use super::recent::Recent;
use super::rewrite::{self, Rewriter};
use super::switch;
use crate::call::ToolCall;
use crate::config::keys;
use crate::context::Context;
use crate::envelope::Subject;
use crate::evidence::{self, Caller, Case, Id, IdKind, Lines, Query, Store};
use crate::pipeline;
use crate::settings::Settings;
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

/// What the plugin remembers between events.
pub struct Plugin<'a> {
    pub binary: &'a Path,
    pub rewriter: &'a Rewriter,
    pub last: &'a LastCompactions,
}

pub struct Last {
    call: ToolCall,
    input: Input,
}

enum Input {
    Text(String),
    /// The text was too long to hold; this is its record, if one was made.
    Stored(Option<Id>),
}

impl Last {
    pub fn of(subject: Subject) -> Self {
        Self { call: subject.call, input: Input::Text(subject.text) }
    }

    pub fn stored(call: ToolCall, id: Option<&str>) -> Self {
        Self { call, input: Input::Stored(id.and_then(|id| id.parse().ok())) }
    }

    /// `wrap` ran in another process, and its hint is all that tells of its record.
    pub fn wrapped(call: ToolCall, result: &str) -> Option<Self> {
        let markers = result.lines().rev().filter(|line| line.starts_with('['));
        let mut words = markers.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Some(Self { call, input: Input::Stored(Some(words.find_map(|word| word.parse().ok())?)) })
    }
}

pub fn run(plugin: &Plugin, settings: &Settings, line: &str) -> anyhow::Result<String> {
    let context = &*settings.context;
    let (name, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let words: Vec<&str> = rest.split_whitespace().collect();
    let text = match (name.to_ascii_lowercase().as_str(), words.as_slice()) {
        ("" | "status", []) => format!("{:#}", status(plugin, settings)),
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
        ("explain", []) => explain(plugin, settings)?,
        ("on", []) => throw_switch(settings, true)?,
        ("off", []) => throw_switch(settings, false)?,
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

fn status(plugin: &Plugin, settings: &Settings) -> Value {
    let context = &settings.context;
    let usage = Store::of(context, IdKind::Evidence).and_then(|store| store.usage());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "binary": plugin.binary.to_string_lossy(),
        "profile": context.profile.as_ref().map(|home| home.to_string_lossy()),
        "on": switch::is_on(settings),
        "rewrite": {
            "mode": rewrite::mode(context),
            "backends": context.list(&keys::BACKENDS),
            "delegate": context.text(&keys::DELEGATE),
        },
        "firewall": {"enabled": context.flag(&keys::FIREWALL_ENABLED), "tools": context.list(&keys::FIREWALL_TOOLS)},
        "evidence": {
            "enabled": context.flag(&keys::HERMES_EVIDENCE),
            "scope": context.text(&keys::HERMES_EVIDENCE_SCOPE),
            "store": or_error(usage.map(|usage| json!(usage)).map_err(Into::into)),
        },
        "skipped_settings": context.config_file().warning(),
        "skipped_rules": crate::library::load(context).warnings,
    })
}

/// JSON with one setting on each line.
fn config(context: &Context) -> String {
    let lines = keys::ALL.iter().map(|setting| {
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

fn explain(plugin: &Plugin, settings: &Settings) -> anyhow::Result<String> {
    let context = &settings.context;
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
    let reasons = pipeline::explain(settings, &last.call, text, false)?.to_string();
    let command = &last.call.command;
    let text = if command.is_empty() { reasons } else { format!("$ {command}\n{reasons}") };
    // It quotes lines that Hermes' own redaction let through, and a gateway's chat has other readers.
    Ok(squelch_engine::redact::redact(settings.catalog(), &text))
}

fn throw_switch(settings: &Settings, on: bool) -> anyhow::Result<String> {
    let file = switch::file(&settings.context).context("there is no data folder to keep the switch in")?;
    let changed = if on { std::fs::remove_file(&file) } else { crate::private_fs::write(&file, b"") };
    match changed {
        Err(error) if !on || error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot change {}", file.display()))
        }
        _ if !on => Ok("Compaction and rewriting are off for this profile until /squelch on.".into()),
        _ if switch::is_on(settings) => Ok("Squelch is on.".into()),
        _ => Ok("Squelch stays off because of a setting; /squelch config shows which.".into()),
    }
}
