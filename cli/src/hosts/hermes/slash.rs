//! `/squelch`, the person's view of the plugin.

mod status;

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, bail};
use serde_json::{Map, Value, json};
use squelch_engine::Note;
use squelch_engine::plan::Reply;

use super::last::{Last, LastCompactions};
use super::rewrite::Rewriter;
use super::switch;
use crate::call::ToolCall;
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::evidence::{self, Caller, Case, IdKind, Lines, Query, Store, Wanted};
use crate::pipeline::{self, Earlier};
use crate::stats::{self, Summary};

/// What a chat window can usefully show.
const MAX_REPLY_CHARS: usize = 12_000;
/// The most bytes of lines in a reply, which leaves room for the marker that says how to go on.
const MAX_LINES_BYTES: usize = 10_000;
const MAX_MATCHES: usize = 50;

const USAGE: &str = "\
- /squelch status: what is on, and what is stored
- /squelch stats: what was saved, and what was passed whole
- /squelch explain [ID]: why the last compaction kept what it kept; --all lists every reason
- /squelch inspect ID [N [M]]: lines N to M of a record; a test's name works too, and so does `last` as the ID
- /squelch search PHRASE [ID]: where a phrase appears
- /squelch purge [DAYS]: drop the records older than DAYS
- /squelch config: every setting and its source
- /squelch reset-stats: start the counts again
- /squelch on, /squelch off: switch Squelch for this profile

Add --json to status, stats or explain to get JSON.";

/// What the plugin remembers between events.
pub struct Plugin<'a> {
    pub binary: &'a Path,
    pub rewriter: &'a Rewriter,
    pub last: &'a LastCompactions,
}

pub fn run(plugin: &Plugin, settings: &Settings, line: &str) -> anyhow::Result<String> {
    let context = &*settings.context;
    let (line, as_json) = line.trim().strip_suffix("--json").map_or((line.trim(), false), |line| (line.trim(), true));
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let words: Vec<&str> = rest.split_whitespace().collect();
    let summary = || Summary::load(std::slice::from_ref(context), None);
    let text = match (name.to_ascii_lowercase().as_str(), words.as_slice()) {
        ("" | "status", []) if as_json => return Ok(format!("{:#}", status::json(plugin, settings))),
        ("" | "status", []) => status::text(settings),
        ("stats", []) if as_json => {
            let compaction = or_error(summary().map(|summary| summary.json()));
            return Ok(format!("{:#}", json!({"compaction": compaction, "rewrites": plugin.rewriter.counters()})));
        }
        ("stats", []) => summary()?.for_chat(),
        ("reset-stats", []) => {
            plugin.rewriter.reset_counters();
            stats::reset(context)?;
            "The statistics are reset.".into()
        }
        ("config", []) => return Ok(config(context)),
        ("inspect", [id, first, last, "--column", column]) => {
            inspect(context, id, &[first, last], Some(column.parse().context("the column is not a number")?))?
        }
        ("inspect", [id, what @ ..]) => inspect(context, id, what, None)?,
        ("search", [_, ..]) => search(context, rest.trim())?,
        ("purge", []) => purge(context, None)?,
        ("purge", [days]) if days.parse::<u64>().is_ok() => purge(context, days.parse().ok())?,
        ("explain", [] | [_]) if as_json => return explain(plugin, settings, words.first(), Form::Json),
        ("explain", [id @ .., "--all"]) if id.len() <= 1 => explain(plugin, settings, id.first(), Form::All)?,
        ("explain", [] | [_]) => explain(plugin, settings, words.first(), Form::Brief)?,
        ("on", []) => throw_switch(settings, true)?,
        ("off", []) => throw_switch(settings, false)?,
        _ => USAGE.into(),
    };
    Ok(match text.char_indices().nth(MAX_REPLY_CHARS) {
        Some((end, _)) => format!(
            "{}\n{}",
            &text[..end],
            context.spelling.marker(&Note::Reply(Reply::CutAt { chars: MAX_REPLY_CHARS }))
        ),
        None => text,
    })
}

/// A part of a larger report, which a failure must not take with it.
fn or_error(part: anyhow::Result<Value>) -> Value {
    part.unwrap_or_else(|error| json!({"error": format!("{error:#}")}))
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
            let ignored = resolved.ignored.iter().map(|bad| format!("{}: expected {}", bad.variable, bad.expected));
            entry.insert("ignored".into(), ignored.collect());
        }
        format!("  {}: {}", json!(setting.key), Value::Object(entry))
    });
    format!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n"))
}

fn inspect(context: &Context, id: &str, what: &[&str], column: Option<usize>) -> anyhow::Result<String> {
    let (id, wanted) = (evidence::id_named(context, id, None)?, Wanted::parse(what)?);
    let form = Lines { column, numbered: true, max_bytes: MAX_LINES_BYTES, ..Lines::default() };
    let answer = wanted.answer(context, &Store::holding(context, &id)?.read(&id, None)?, form, &Caller::Slash)?;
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
    let found = evidence::search(std::slice::from_ref(context), &query, None)?;
    Ok(found.text(context, &query, &Caller::Slash))
}

/// Only the profile's own store: a folder that is set for raw artifacts may be shared with Noisegate.
fn purge(context: &Context, days: Option<u64>) -> anyhow::Result<String> {
    if let Some(folder) = context.data_dir().filter(|_| days == Some(0)) {
        crate::recording::remove_all(&folder.join(crate::recording::FOLDER));
    }
    Ok(Store::of(context, IdKind::Evidence)?.purge(days)?.to_string())
}

#[derive(Clone, Copy)]
enum Form {
    Brief,
    All,
    Json,
}

fn explain(plugin: &Plugin, settings: &Settings, id: Option<&&str>, form: Form) -> anyhow::Result<String> {
    let (context, mut call) = (&settings.context, ToolCall::default());
    let (output, delivered) = match (id, plugin.last.get(&context.profile).as_deref()) {
        (Some(id), _) => evidence::recall(context, &evidence::id_named(context, id, None)?, &mut call)?,
        (None, None) => return Ok("Nothing has been compacted since the plugin started.".into()),
        (None, Some(Last::Held(subject))) => {
            call.clone_from(&subject.call);
            (subject.text.clone().into_bytes(), Some(subject.delivered.clone()))
        }
        (None, Some(Last::Stored(Some(id)))) => evidence::recall(context, id, &mut call)?,
        (None, Some(Last::Stored(None))) => {
            bail!("the last compaction's full text was not stored, so it cannot be explained")
        }
    };
    // The reply quotes lines that Hermes' own redaction let through, and a gateway's chat has other readers.
    let redact = |text: &str| squelch_engine::redact::redact(settings.catalog(), text);
    let (output, earlier) =
        (redact(&String::from_utf8_lossy(&output)), delivered.as_ref().map_or(Earlier::Nothing, Earlier::Result));
    let explained = pipeline::explain(settings, &call, output.as_bytes(), earlier, false)?;
    let title = if call.command.is_empty() { String::new() } else { format!("$ {}\n", redact(&call.command)) };
    Ok(match form {
        Form::Brief => title + &explained.for_chat(),
        Form::All => format!("{title}{explained}"),
        Form::Json => serde_json::to_string_pretty(&explained)?,
    })
}

fn throw_switch(settings: &Settings, on: bool) -> anyhow::Result<String> {
    let file = switch::file(&settings.context).context("there is no data folder to keep the switch in")?;
    let changed = if on { std::fs::remove_file(&file) } else { crate::system::private_fs::write(&file, b"") };
    match changed {
        Err(error) if !on || error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot change {}", file.display()))
        }
        _ if !on => Ok("Compaction and rewriting are off for this profile until /squelch on.".into()),
        _ if switch::is_on(settings) => Ok("Squelch is on.".into()),
        _ => Ok("Squelch stays off because of a setting; /squelch config shows which.".into()),
    }
}
