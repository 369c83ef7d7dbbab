//! Decides whether a command's output goes only to the model. A script that counts, cuts or saves it needs it whole.

mod open_calls;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::Offset;

use super::home;
use crate::config::context::Context;
use crate::system::deadline;
use crate::transcript::Live;
use crate::wrap::Watcher;
use open_calls::{Call, OpenCalls};

/// How much of a transcript's end to read. The first nearly always shows the call; a transcript can grow to gigabytes.
const TAIL_BYTES: [u64; 3] = [512 << 10, 4 << 20, 32 << 20];
/// Codex writes records in the background, so one may land just after its command starts.
const PATIENCE: Duration = Duration::from_millis(50);
/// Codex's clock starts before this process does, and a result takes time to make.
const HEAD_START: Duration = Duration::from_millis(400);
const DAY_MILLISECONDS: i64 = 86_400_000;

/// Those who may get the output of one command.
pub struct Audience {
    path: PathBuf,
    transcript: Live,
    open: OpenCalls,
    started: Instant,
}

impl Audience {
    /// `None` unless the transcript shows the call that runs `command`, and every open script only prints.
    pub fn of(context: &Context, command: &str) -> Option<Self> {
        let (path, id) = (transcript(context)?, context.var("CODEX_TOOL_CALL_ID"));
        let started = Instant::now();
        for tail in TAIL_BYTES {
            let transcript = Live::tail(&path, tail).ok()?;
            let is_all = transcript.is_at_start();
            let mut audience = Self { path: path.clone(), transcript, open: OpenCalls::default(), started };
            let is_last = is_all || Some(&tail) == TAIL_BYTES.last();
            let patience = if is_last { PATIENCE } else { Duration::ZERO };
            if let Some(is_safe) = deadline::poll(patience, || audience.find_origin(id.as_deref(), command, is_all)) {
                return is_safe.then_some(audience);
            }
            if is_last {
                break;
            }
        }
        None
    }

    /// The most that the model has asked to be sent of the command's output.
    pub fn max_tokens(&self) -> Option<u64> {
        self.open.calls.values().filter(|call| call.is_origin).filter_map(|call| call.script().max_tokens).min()
    }

    /// The id of the call, unless it comes from a script.
    pub fn direct_call(&self) -> Option<String> {
        self.open.calls.iter().find(|(_, call)| call.is_origin && !call.is_script()).map(|(id, _)| id.clone())
    }

    /// How much of an output Codex would show. Only the models of its catalogue write scripts, and it starts at GPT-5.
    pub fn shown_chars(&self) -> u64 {
        let is_in_catalogue = |model: &str| {
            let name = model.rsplit('/').next().unwrap_or(model);
            name.starts_with("codex-")
                || name.strip_prefix("gpt-").is_some_and(|it| it.starts_with(['5', '6', '7', '8', '9']))
        };
        let model = || self.direct_call().and_then(|_| self.model());
        if model().is_none_or(|model| is_in_catalogue(&model)) { home::SHOWN_CHARS } else { home::SHOWN_TO_OTHERS }
    }

    /// Each turn names its model at its start, which may be far back.
    fn model(&self) -> Option<String> {
        TAIL_BYTES.iter().find_map(|tail| {
            let turns = Live::tail(&self.path, *tail).ok()?.records(|line| line.contains("\"turn_context\""));
            turns.filter_map(|turn| turn["payload"]["model"].as_str().map(String::from)).last()
        })
    }

    fn only_prints(&self) -> bool {
        self.open.calls.values().all(|call| call.script().only_prints)
    }

    /// `None` while the records that were read do not settle it.
    ///
    /// No record ties a command to its script. One that is made at run time could be any script's, so all must be read.
    /// Before 0.163, Codex gives no `id`, and a direct call is known by its command too.
    fn find_origin(&mut self, id: Option<&str>, command: &str, is_all: bool) -> Option<bool> {
        let Ok(is_read) = self.open.catch_up(&mut self.transcript) else { return Some(false) };
        if !self.only_prints() {
            return Some(false);
        }
        let direct = id.filter(|id| self.open.calls.contains_key(*id));
        for (own, call) in &mut self.open.calls {
            let script = call.script();
            let is_named = !script.commands.is_empty() && script.strings.iter().any(|string| string == command);
            let may_run_it = match call.is_script() {
                true => is_named || (is_all && script.commands.contains(&None)),
                false => id.is_none() && script.commands == [Some(command.into())],
            };
            call.is_origin = direct.map_or(may_run_it, |id| own == id);
        }
        let is_found = self.open.calls.values().any(|call| call.is_origin);
        (is_read && is_found && !self.open.has_unread_script()).then_some(true)
    }
}

impl Watcher for Audience {
    /// Codex keeps what no call is waiting for, and a script that is not yet written may collect it.
    fn next_look(&mut self) -> Option<Instant> {
        let open = &mut self.open;
        deadline::poll(PATIENCE, || {
            open.catch_up(&mut self.transcript).map_or(Some(false), |is_read| is_read.then_some(true))
        })
        .filter(|is_read| *is_read && !self.open.has_unread_script() && self.only_prints())?;
        let is_ours = |process: &u64| {
            let process = process.to_string();
            self.open.told.split(|letter: char| !letter.is_ascii_digit()).any(|number| number == process)
        };
        let look = |call: &Call| {
            let script = call.script();
            if call.is_origin {
                return Some(self.started + script.start_wait?.saturating_sub(HEAD_START));
            }
            let waited = call.made.and_then(|made| Timestamp::now().duration_since(made).try_into().ok());
            let waited = waited.unwrap_or(Duration::MAX);
            let left = script.poll_wait?.saturating_sub(waited).saturating_sub(HEAD_START);
            script.polled.iter().flatten().any(is_ours).then(|| Instant::now() + left)
        };
        self.open.calls.values().filter_map(look).min()
    }
}

/// `sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl`. A subagent is a thread with a file of its own.
fn transcript(context: &Context) -> Option<PathBuf> {
    let thread = context.var("CODEX_THREAD_ID")?;
    let sessions = home::folder(context)?.join("sessions");
    let first_day = sessions.join(day_before(&thread).unwrap_or_default());
    let days = newest_first(&sessions).flat_map(|year| newest_first(&year)).flat_map(|month| newest_first(&month));
    let ending = format!("-{thread}.jsonl");
    let mut files = days.take_while(|day| *day >= first_day).flat_map(|day| newest_first(&day));
    files.find(|file| file.to_string_lossy().ends_with(&ending))
}

/// A thread's id starts with the time of its making. A day earlier allows for any time zone.
fn day_before(thread: &str) -> Option<String> {
    thread.get(13..15).filter(|version| *version == "-7")?;
    let made = i64::from_str_radix(&thread[..13].replace('-', ""), 16).ok()?;
    let day = Offset::UTC.to_datetime(Timestamp::from_millisecond(made - DAY_MILLISECONDS).ok()?);
    Some(format!("{}/{:02}/{:02}", day.year(), day.month(), day.day()))
}

fn newest_first(folder: &Path) -> std::iter::Rev<std::vec::IntoIter<PathBuf>> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().rev()
}
