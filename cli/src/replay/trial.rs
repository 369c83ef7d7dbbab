//! Tries clearing on one conversation, and finds each time that the model would have had to fetch a result back.
//!
//! That is whenever it writes a name or a line which nothing left in its context holds, but a cleared result did.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;
use squelch_engine::ansi::strip_str;
use squelch_engine::plan::Hint;
use squelch_engine::{Size, Status};

use super::meter::Meter;
use super::names::key;
use crate::call::settings::Settings;
use crate::clearing::{Entry, Held, Markers, Moment, Policy, choose};
use crate::conversation::names::names;
use crate::transcript::{Request, Shown, Speaker, ToolKind};

/// A shorter line could be anywhere.
const LINE_BYTES: usize = 20;
/// As long as the start of a real hint.
const HINT: &str = "~/.local/share/squelch/bin/squelch inspect ev_0000000000000000 1";

struct Result {
    entry: Entry,
    /// Empty if it always stays.
    text: String,
    status: Option<Status>,
    /// Of its names and lines.
    keys: Vec<u64>,
    /// The number of requests before it entered, or entered again.
    entered: u64,
    is_cleared: bool,
}

/// Who has a name or a line.
#[derive(Clone, Copy)]
struct Holders {
    /// Results that are not cleared.
    count: u32,
    latest: u32,
    /// Whether it is in a text that is never cleared.
    stays: bool,
}

const STAYS: Holders = Holders { count: 0, latest: u32::MAX, stays: true };

/// Its results are those of the conversation's [`Meter`], in the same order.
pub struct Trial {
    policy: Arc<Policy>,
    results: Vec<Result>,
    holders: FxHashMap<u64, Holders>,
    markers: Vec<String>,
    requests: u64,
}

impl Trial {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self { policy, results: Vec::new(), holders: FxHashMap::default(), markers: Vec::new(), requests: 0 }
    }

    pub fn forget(&mut self) {
        *self = Self::new(self.policy.clone());
    }

    pub fn shown(&mut self, settings: &Settings, request: &Request, shown: &Shown) {
        // A script or a poll is a shell's result too, under another tool's name.
        let (tool, arguments) = match shown.kind {
            ToolKind::Shell => {
                ("shell", Cow::Owned(json!({"command": shown.command, "poll": shown.is_poll.then_some(&request.id)})))
            }
            _ => (request.tool.as_str(), Cow::Borrowed(&request.arguments)),
        };
        let entry =
            self.policy.entry(settings, tool, &arguments, shown.output, Size::of(shown.output.as_bytes()).chars);
        let (index, mut own, text) = (self.results.len() as u32, Vec::new(), unescaped(shown.output));
        for key in keys(&strip_str(&text)) {
            let holders = self.holders.entry(key).or_insert(Holders { stays: false, ..STAYS });
            holders.stays |= !entry.may_go();
            if !holders.stays && std::mem::replace(&mut holders.latest, index) != index {
                holders.count += 1;
                own.push(key);
            }
        }
        let text = match shown.kind {
            _ if !entry.may_go() => String::new(),
            ToolKind::Shell => shown.output.into(),
            _ => text.into_owned(),
        };
        let status = shown.status.clone();
        self.results.push(Result { entry, text, status, keys: own, entered: self.requests, is_cleared: false });
    }

    pub fn wrote(&mut self, speaker: Speaker, text: &str, meter: &mut Meter) {
        for key in keys(&unescaped(text)) {
            let before = self.holders.insert(key, STAYS).filter(|_| speaker == Speaker::Model);
            if let Some(Holders { count: 0, stays: false, latest }) = before {
                let result = &mut self.results[latest as usize];
                (result.is_cleared, result.entered) = (false, self.requests);
                result.keys.iter().for_each(|key| _ = self.holders.entry(*key).and_modify(|it| it.count += 1));
                meter.fetch(latest as usize);
            }
        }
    }

    /// For each request, once the meter has opened it.
    pub fn request(&mut self, settings: &Settings, meter: &mut Meter) {
        if let Some(moment) = meter.moment(&settings.context) {
            self.clear(settings, moment, meter);
        }
        self.requests += 1;
    }

    fn clear(&mut self, settings: &Settings, moment: Moment, meter: &mut Meter) {
        let held = self.results.iter().map(|it| Held {
            entry: &it.entry,
            age: self.requests - it.entered,
            is_cleared: it.is_cleared,
        });
        let chosen = choose(&self.policy, moment, &held.collect::<Vec<_>>());
        if chosen.is_empty() {
            return;
        }
        let mut markers = Markers::new(settings, &self.policy, self.markers.iter().map(String::as_str));
        for chosen in chosen {
            let result = &mut self.results[chosen.index];
            let command = format!("{HINT} {}", result.text.lines().count());
            let hint = Hint { is_partial: false, is_masked: false, offers_name: false, command };
            let marker = markers.make(&result.entry, &result.text, result.status.clone(), chosen.is_replaced, hint);
            result.is_cleared = true;
            for key in &result.keys {
                self.holders.entry(*key).and_modify(|it| it.count = it.count.saturating_sub(1));
            }
            self.holders.extend(names(&marker).map(|name| (key(name), STAYS)));
            meter.clear(chosen.index, marker.len());
            self.markers.push(marker);
        }
    }
}

/// Some results, and a script's edits, hold their lines inside a string.
fn unescaped(text: &str) -> Cow<'_, str> {
    if text.contains("\\n") {
        text.replace("\\n", "\n").replace("\\\"", "\"").replace("\\t", "\t").into()
    } else {
        text.into()
    }
}

fn keys(text: &str) -> impl Iterator<Item = u64> {
    let lines = text.lines().filter(|line| line.len() >= LINE_BYTES).map(bare).filter(|line| line.len() >= LINE_BYTES);
    names(text).chain(lines).map(key)
}

/// A line without what a read, a search or a diff puts before it.
fn bare(line: &str) -> &str {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
        rest.strip_prefix(['→', '\t', ':', '|', '-']).filter(|_| rest.len() < text.len())
    }
    let start = line.trim_start();
    let after_path =
        || start.split_once(':').filter(|(path, _)| !path.contains(' ')).and_then(|(_, rest)| after_number(rest));
    // A line may itself start like a diff's, and must come to the same wherever it stands.
    after_number(start).or_else(after_path).unwrap_or(start).trim_start_matches(['+', '-', ' ', '\t']).trim_end()
}
