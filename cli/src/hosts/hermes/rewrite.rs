//! Sees to it that all of a command's output is seen before Hermes cuts it.
//!
//! Where the command cannot be recorded in its shell, as on another machine, it is put behind `squelch wrap`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use anyhow::Context as _;
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};
use squelch_engine::plan::Ground;
use squelch_engine::{Reducer, Request};

use super::event::{Answer, Event, Level, Proposal};
use super::outcome::Outcome;
use super::recent::Recent;
use super::record::Recorder;
use super::{approval, conversation, switch};
use crate::call::settings::Settings;
use crate::call::{Hint, Storage};
use crate::config::context::Context;
use crate::config::keys;
use crate::install::program;

/// The only tool that takes a shell line.
const TERMINAL: &str = "terminal";
/// Rewritten calls that may await their results at once. A blocked call never gets one, so old entries must go.
const MAX_PENDING: usize = 256;

#[derive(Clone)]
pub struct Rewritten {
    pub proposal: Proposal,
    pub cwd: Option<PathBuf>,
    pub time: SystemTime,
}

#[derive(Default)]
pub struct Rewriter {
    counts: Mutex<BTreeMap<Outcome, u64>>,
    pending: Recent<[String; 2], Rewritten, MAX_PENDING>,
    pub recorder: Recorder,
}

#[derive(Deserialize)]
struct Check {
    proposal: Proposal,
    #[serde(default)]
    flags: approval::Flags,
}

impl Rewriter {
    /// Arms a recording. Failing that, it finds the wrapped form, for the shim to show to Hermes' detectors.
    pub fn propose(&self, settings: &Settings, event: &Event, binary: &Path) -> Answer {
        let Some(original) = event.arguments["args"]["command"].as_str() else { return Answer::default() };
        if event.text("tool_name") != TERMINAL
            || mode(&settings.context) == "off"
            || !switch::is_on(settings)
            || settings.excludes(TERMINAL)
        {
            return Answer::default();
        }
        let context = &settings.context;
        let records = event.host.records && event.host.is_local();
        let answer = check_kind_of_call(context, event).and_then(|()| {
            if records && mode(context) == "rewrite" && context.path(&keys::DELEGATE).is_none() {
                let startup_file = Some(self.recorder.arm(settings, event, binary, original)?);
                self.count(Outcome::Rewritten);
                return Ok(Answer { startup_file, ..Answer::default() });
            }
            let proposal =
                Proposal { original: original.into(), rewritten: rewrite(settings, event, binary, original)? };
            Ok(Answer { proposal: Some(proposal), ..Answer::default() })
        });
        answer.unwrap_or_else(|outcome| {
            self.recorder.disarm(settings, original);
            self.decline(outcome)
        })
    }

    /// The second step: gives the directive, if Hermes judges both forms alike.
    pub fn decide(&self, settings: &Settings, event: &Event) -> anyhow::Result<Answer> {
        let context = &settings.context;
        let Check { proposal, flags } = Check::deserialize(&event.arguments).context("the check is malformed")?;
        if let Err(outcome) = approval::check(context, &event.host, &flags) {
            return Ok(self.decline(outcome));
        }
        if mode(context) != "rewrite" {
            self.count(Outcome::Suggested);
            let suggestion = format!("Squelch would run: {}", proposal.rewritten);
            return Ok(Answer::logging(Level::Info, squelch_engine::redact::redact(settings.catalog(), &suggestion)));
        }
        self.count(Outcome::Rewritten);
        let directive = json!({"action": "modify", "args": {"command": proposal.rewritten}});
        self.pending.insert(call_key(event), Rewritten { proposal, cwd: context.cwd.clone(), time: SystemTime::now() });
        Ok(Answer::of(directive))
    }

    /// The rewrite of the call whose result has come, if it had one.
    pub fn finish(&self, event: &Event) -> Option<Rewritten> {
        let command = event.arguments["args"]["command"].as_str()?;
        // Some providers give every call the same id.
        let is_same = |call: &Rewritten| command == call.proposal.rewritten || command == call.proposal.original;
        self.pending.remove(&call_key(event)).filter(is_same)
    }

    pub fn counters(&self) -> Value {
        let counts = self.counts();
        let of = |outcome| counts.get(&outcome).copied().unwrap_or_default();
        let declined: BTreeMap<_, _> = counts.range(Outcome::NoEquivalent..).collect();
        json!({
            "seen": counts.values().sum::<u64>(),
            "rewritten": of(Outcome::Rewritten),
            "suggested": of(Outcome::Suggested),
            "declined": declined,
        })
    }

    pub fn reset_counters(&self) {
        self.counts().clear();
    }

    fn decline(&self, outcome: Outcome) -> Answer {
        let is_first = self.count(outcome) == 1;
        let warning = match outcome {
            Outcome::TimedOut => "the rewrite took longer than rewrite.timeout_ms",
            Outcome::DelegateFailed => "the program in rewrite.delegate failed, or gave an exit code above 3",
            Outcome::DelegateMissing if is_first => "the program in rewrite.delegate was not found",
            Outcome::ApprovalsUnreadable if is_first => "Hermes' approval checks or lists could not be read",
            _ => return Answer::default(),
        };
        Answer::logging(Level::Warning, format!("Squelch left a command as it was: {warning}"))
    }

    fn count(&self, outcome: Outcome) -> u64 {
        *self.counts().entry(outcome).and_modify(|count| *count += 1).or_insert(1)
    }

    fn counts(&self) -> MutexGuard<'_, BTreeMap<Outcome, u64>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn mode(context: &Context) -> String {
    context.text(&keys::REWRITE_MODE).unwrap_or_default()
}

fn call_key(event: &Event) -> [String; 2] {
    ["session_id", "tool_call_id"].map(|key| event.text(key).into())
}

fn check_kind_of_call(context: &Context, event: &Event) -> Result<(), Outcome> {
    if event.is_nested_call() {
        return Err(Outcome::InsideExecuteCode);
    }
    // Anything but a plain no counts as yes: models write these flags as strings and numbers too.
    let is_set = |key: &str| !matches!(event.arguments["args"][key], Value::Null | Value::Bool(false));
    if is_set("background") || is_set("pty") {
        return Err(Outcome::BackgroundOrPty);
    }
    let backend = event.host.backend.as_deref().ok_or(Outcome::OtherBackend)?;
    let allowed = context.list(&keys::BACKENDS);
    if !allowed.iter().any(|name| name.eq_ignore_ascii_case("all") || name.eq_ignore_ascii_case(backend)) {
        return Err(Outcome::OtherBackend);
    }
    Ok(())
}

fn rewrite(settings: &Settings, event: &Event, binary: &Path, line: &str) -> Result<String, Outcome> {
    let context = &settings.context;
    let (mark, rewritten) = match context.path(&keys::DELEGATE) {
        Some(delegate) => ("RTK", by_delegate(settings, &delegate, line)?),
        None => ("squelch", by_rules(settings, event, binary, line)?),
    };
    Ok(if context.flag(&keys::PREVIEW_MARKER) { format!(": {mark} && {rewritten}") } else { rewritten })
}

fn by_rules(settings: &Settings, event: &Event, binary: &Path, line: &str) -> Result<String, Outcome> {
    let context = &settings.context;
    let started = Instant::now();
    let wrapper = wrapper(context, event, binary).ok_or(Outcome::NoEquivalent)?;
    let rewritten = squelch_engine::intercept::rewrite(settings.catalog(), &line.into(), &wrapper);
    if started.elapsed() > context.duration(&keys::REWRITE_TIMEOUT) {
        return Err(Outcome::TimedOut);
    }
    rewritten.map_err(|_| Outcome::NoEquivalent)
}

/// `None` if a path is not Unicode, and so cannot be put in a command.
fn wrapper(context: &Context, event: &Event, binary: &Path) -> Option<Vec<String>> {
    let mut argv: Vec<String> = Vec::new();
    let mut add = |words: &[&str]| argv.extend(words.iter().map(|&word| word.into()));
    let mut storage = conversation::storage(context, event);
    if event.host.is_local() {
        add(&[binary.to_str()?]);
        if let Some(home) = &context.profile {
            add(&["--hermes-home", home.to_str()?]);
        }
    } else {
        // A remote shell has its own binary and its own store, which only that shell can read.
        add(&[&context.text(&keys::REMOTE_BINARY)?]);
        match &mut storage {
            Storage::Evidence { hint, .. } => *hint = Hint::Shell,
            Storage::OutOfReach => storage = Storage::Evidence { owner: None, hint: Hint::Shell },
            _ => {}
        }
    }
    add(&["wrap"]);
    match &storage {
        Storage::Nothing | Storage::OutOfReach => {}
        Storage::Artifact => add(&["--store-artifact"]),
        Storage::Evidence { owner, hint } => {
            add(&["--store"]);
            if let Some(owner) = owner {
                add(&["--owner", owner]);
            }
            add(&["--hint", hint.to_possible_value()?.get_name()]);
        }
    }
    add(&["--source", "hermes"]);
    if let Some(shows) = event.host.shows {
        add(&["--host-shows", &shows.to_string()]);
    }
    add(&["--"]);
    Some(argv)
}

fn asks_for_bypass(settings: &Settings, line: &str) -> bool {
    let request = Request { command: line.into(), ..Request::default() };
    Reducer::new(settings.catalog(), &request).exact().is_some_and(|exact| exact.ground == Ground::BypassMarker)
}

fn by_delegate(settings: &Settings, delegate: &Path, line: &str) -> Result<String, Outcome> {
    let context = &settings.context;
    // A leading hyphen would be read as one of rtk's own flags.
    if [": RTK &&", "-"].iter().any(|start| line.trim_start().starts_with(start)) || asks_for_bypass(settings, line) {
        return Err(Outcome::NoEquivalent);
    }
    let deadline = context.duration(&keys::REWRITE_TIMEOUT);
    let finished = program::run(context, Command::new(delegate).args(["rewrite", line]), deadline);
    let finished = finished.map_err(|error| match error.kind() {
        ErrorKind::TimedOut => Outcome::TimedOut,
        ErrorKind::NotFound => Outcome::DelegateMissing,
        _ => Outcome::DelegateFailed,
    })?;
    match finished.code {
        // With 3, rtk leaves the asking to its host, and Hermes' own checks follow.
        Some(0 | 3) => match std::str::from_utf8(&finished.stdout).map(str::trim) {
            Ok(rewritten) if rewritten.is_empty() || rewritten == line.trim() => Err(Outcome::NoEquivalent),
            Ok(rewritten) => Ok(rewritten.into()),
            Err(_) => Err(Outcome::DelegateFailed),
        },
        Some(1) => Err(Outcome::NoEquivalent),
        Some(2) => Err(Outcome::DelegateDenied),
        _ => Err(Outcome::DelegateFailed),
    }
}
