//! What Claude Code, Codex and Gemini CLI have in common: a command that answers one event.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::Value;
use serde_json::value::RawValue;

use super::event::Event;
use super::{Host, TIMEOUT};
use crate::context::Context;

/// A host writes its event at once, so a stdin that stays silent this long has none.
const INPUT_DEADLINE: Duration = Duration::from_secs(3);
/// That of a main thread, on which the engine runs elsewhere.
const STACK_BYTES: usize = 8 << 20;

pub struct Adapter {
    pub host: Host,
    /// As on the command line.
    pub name: &'static str,
    pub title: &'static str,
    /// The host's name for its shell tool.
    pub tool: &'static str,
    /// Replaces a command's output.
    pub after: Hook,
    /// Puts a command behind `squelch wrap`, where the host needs that.
    pub before: Option<Hook>,
    /// The file that lists the user's hooks.
    pub settings_file: fn(&Context) -> Option<PathBuf>,
    pub settings_allow_comments: bool,
    /// Thirty seconds, in the host's unit.
    pub hook_timeout: u64,
    /// The setting, and its value, with which the host runs no hook at all.
    pub hooks_switch: Option<(&'static [&'static str], bool)>,
    /// An event with a successful command's output, for `doctor`.
    pub sample_response: fn(&str) -> Value,
}

pub struct Hook {
    pub event: &'static str,
    /// `None` leaves the call as it is.
    pub answer: fn(&Event) -> Option<Value>,
    /// What the installer tells the user.
    pub note: &'static str,
}

impl Adapter {
    /// Answers the event on stdin. After any fault it prints nothing, which every host takes as no change.
    pub fn run(&'static self, context: &Context) {
        let timeout = Duration::from_millis(context.number(&TIMEOUT).unwrap_or_default());
        let context = context.clone();
        let deadlines = [INPUT_DEADLINE.min(timeout), timeout];
        if let Some(reply) = within(deadlines, move |payload| self.answer(context, payload)) {
            writeln!(std::io::stdout(), "{reply}").ok();
        }
    }

    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        std::iter::once(&self.after).chain(&self.before)
    }

    fn answer(&'static self, context: Context, payload: Value) -> Option<Value> {
        let hook = self.hooks().find(|hook| payload["hook_event_name"] == hook.event)?;
        (hook.answer)(&Event::new(self, context, payload)?)
    }
}

/// Reads the event and answers it, each by its own deadline. `None` also if either panics or overruns, and their
/// thread then ends with the process.
fn within(deadlines: [Duration; 2], answer: impl FnOnce(Value) -> Option<Value> + Send + 'static) -> Option<Value> {
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        let payload = read_event()?;
        let read_at = Instant::now();
        sender.send(None).ok()?;
        sender.send(answer(payload).filter(|_| read_at.elapsed() < deadlines[1])).ok()
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok()?;
    receiver.recv_timeout(deadlines[0]).ok()?;
    receiver.recv_timeout(deadlines[1]).ok()?
}

/// Stops at the end of the event, without waiting for stdin to close.
fn read_event() -> Option<Value> {
    let mut values = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter::<Box<RawValue>>();
    let raw = values.next()?.ok()?;
    serde_json::from_str(raw.get()).ok().or_else(|| serde_json::from_str(&without_lone_surrogates(raw.get())?).ok())
}

/// JavaScript hosts cut text between the halves of a character, and JSON then holds an escape that Rust refuses.
fn without_lone_surrogates(json: &str) -> Option<String> {
    let escapes = regex::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").ok()?;
    let repair = |found: &regex::Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    Some(escapes.replace_all(json, repair).into_owned())
}
