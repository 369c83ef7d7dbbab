//! `/squelch`, the person's view of the plugin.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, bail};
use serde_json::{Map, Value, json};
use squelch_engine::Request;

use super::dispatch::Plugin;
use super::recent::Recent;
use super::{program, rewrite, settings};
use crate::context::Context;
use crate::envelope::Subject;

/// Ends before the shim stops waiting.
const DEADLINE: Duration = Duration::from_secs(20);
/// What a chat window can usefully show.
const MAX_REPLY_CHARS: usize = 12_000;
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
    Stored(Option<String>),
}

impl Last {
    pub fn of(subject: Subject) -> Self {
        Self { request: subject.request, input: Input::Text(subject.text) }
    }

    pub fn wrapped(request: Request, result: &str) -> Self {
        let markers = result.lines().rev().filter(|line| line.starts_with('['));
        let mut words = markers.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        Self { request, input: Input::Stored(words.find(|word| is_record_id(word)).map(String::from)) }
    }
}

pub fn run(plugin: &Plugin, context: &Context, line: &str) -> anyhow::Result<String> {
    let (name, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let words: Vec<&str> = rest.split_whitespace().collect();
    let cli = Cli { plugin, context };
    let text = match (name.to_ascii_lowercase().as_str(), words.as_slice()) {
        ("" | "status", []) => format!("{:#}", status(&cli)),
        ("stats", []) => format!("{:#}", stats(&cli)),
        ("reset-stats", []) => {
            plugin.rewriter.reset_counters();
            cli.text(&["stats", "--reset"], b"")?;
            "The statistics are reset.".into()
        }
        ("config", []) => return Ok(config(context)),
        ("inspect", [_, ..]) if words.len() <= 3 => {
            cli.text(&[&["inspect", "--numbered", "--"], words.as_slice()].concat(), b"")?
        }
        ("search", [_, ..]) => search(&cli, rest.trim())?,
        ("purge", []) => cli.text(&["artifacts", "purge"], b"")?,
        ("purge", [days]) if days.parse::<u32>().is_ok() => cli.text(&["artifacts", "purge", days], b"")?,
        ("explain", []) => explain(&cli)?,
        ("on", []) => switch(context, true)?,
        ("off", []) => switch(context, false)?,
        _ => USAGE.into(),
    };
    Ok(match text.char_indices().nth(MAX_REPLY_CHARS) {
        Some((end, _)) => format!("{}\n[squelch: cut at {MAX_REPLY_CHARS} characters]", &text[..end]),
        None => text,
    })
}

/// Our own command line, so that the person gets the same reports here as in a shell.
struct Cli<'a> {
    plugin: &'a Plugin,
    context: &'a Context,
}

impl Cli<'_> {
    fn text(&self, args: &[&str], input: &[u8]) -> anyhow::Result<String> {
        let mut command = Command::new(&self.plugin.binary);
        for (flag, folder) in [("--hermes-home", &self.context.profile), ("--rules-dir", &self.context.rules_dir)] {
            if let Some(folder) = folder {
                command.arg(flag).arg(folder);
            }
        }
        let finished = program::run(self.context, command.args(args), input, DEADLINE)
            .with_context(|| format!("cannot run {}", self.plugin.binary.display()))?;
        let [stdout, stderr] =
            [finished.stdout, finished.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        match finished.code {
            Some(0 | 1) => Ok(if stdout.is_empty() { stderr } else { stdout }),
            _ => bail!("{}", stderr.trim_end()),
        }
    }

    /// A part of a larger report, which a failure must not take with it.
    fn json(&self, args: &[&str]) -> Value {
        let report = self.text(&[args, &["--json"]].concat(), b"").and_then(|text| Ok(serde_json::from_str(&text)?));
        report.unwrap_or_else(|error| json!({"error": format!("{error:#}")}))
    }
}

fn status(cli: &Cli) -> Value {
    let context = cli.context;
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "binary": cli.plugin.binary.to_string_lossy(),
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
            "store": cli.json(&["artifacts", "stats"]),
        },
        "skipped_rules": crate::library::load(context).warnings,
    })
}

fn stats(cli: &Cli) -> Value {
    json!({"compaction": cli.json(&["stats"]), "rewrites": cli.plugin.rewriter.counters()})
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

/// The phrase needs no quotes: the last word names a record only if it has that shape.
fn search(cli: &Cli, line: &str) -> anyhow::Result<String> {
    let (phrase, id) = match line.rsplit_once(char::is_whitespace) {
        Some((phrase, id)) if is_record_id(id) => (phrase.trim_end(), Some(id)),
        _ => (line, None),
    };
    let unquoted = ['"', '\''].iter().find_map(|&quote| phrase.strip_prefix(quote)?.strip_suffix(quote));
    cli.text(&["search", "--", unquoted.unwrap_or(phrase)].into_iter().chain(id).collect::<Vec<_>>(), b"")
}

fn is_record_id(word: &str) -> bool {
    word.parse::<crate::evidence::Id>().is_ok()
}

fn explain(cli: &Cli) -> anyhow::Result<String> {
    let Some(last) = cli.plugin.last.get(&cli.context.profile) else {
        return Ok("Nothing has been compacted since the plugin started.".into());
    };
    let stored;
    let text = match &last.input {
        Input::Text(text) => text,
        Input::Stored(Some(id)) => {
            stored = cli.text(&["cat", id], b"")?;
            &stored
        }
        Input::Stored(None) => bail!("the last compaction's full text was not stored, so it cannot be explained"),
    };
    let mut args = vec!["explain".into(), format!("--command={}", last.request.command)];
    args.extend(last.request.status.as_ref().map(|status| format!("--exit-code={}", status.code().unwrap_or(1))));
    let limits = &last.request.limits;
    args.extend([format!("--max-chars={}", limits.max_chars), format!("--max-lines={}", limits.max_lines)]);
    let reasons = cli.text(&args.iter().map(String::as_str).collect::<Vec<_>>(), text.as_bytes())?;
    let command = squelch_engine::redact::redact(&crate::library::load(cli.context).catalog, &last.request.command);
    Ok(if command.is_empty() { reasons } else { format!("$ {command}\n{reasons}") })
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
