//! One pass over a transcript: hands a host's reader its records, and pairs each call with its result.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{BufRead, BufReader};
use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{self, Line};
use super::{Database, Event, Listener, Request, Shown, Skip, Speaker, Text, Tokens, ToolKind, Transcript};

const BUFFER_BYTES: usize = 256 << 10;
/// Calls that may await their results at once. Past that, the oldest was interrupted and will get none.
const MAX_PENDING: usize = 256;
/// Providers' random call ids have at least this many characters. A shorter id may be a mere counter.
const RANDOM_ID_CHARS: usize = 20;
/// A time in seconds will not reach this for three thousand years, so a larger one is in milliseconds.
const MAX_SECONDS: f64 = 1e11;

pub struct Reading<'a> {
    transcript: &'a Transcript,
    listener: &'a mut dyn Listener,
    since: SystemTime,
    conversation: String,
    time: String,
    pending: VecDeque<Request>,
    replies: u64,
}

impl Transcript {
    /// Reads to the end. Of a database, only the conversations that went on after `since` are read.
    pub fn read(&self, since: SystemTime, listener: &mut dyn Listener) {
        let (conversation, time, pending) = Default::default();
        let mut reading = Reading { transcript: self, listener, since, conversation, time, pending, replies: 0 };
        let read = match (&self.reader.database, &self.reader.json) {
            (Some(format), _) if self.is_database => {
                Database::open(&self.path).and_then(|database| Ok((format.read)(&database, &mut reading)?))
            }
            (_, format) => format.as_ref().map_or(Ok(()), |format| (format.read)(&mut reading)),
        };
        reading.note(read);
    }
}

impl Reading<'_> {
    /// Hands over each line of the file, or each record if it went through a formatter such as `jq`.
    pub fn lines(&mut self, mut take: impl FnMut(&mut Self, &str) -> Result<(), Skip>) -> Result<(), Skip> {
        let (mut file, mut buffer) = (self.open()?, Vec::new());
        if let [first @ b'[', b'{' | b'\r' | b'\n', ..] | [first @ b'{', b'\r' | b'\n', ..] = *file.fill_buf()? {
            return json::each_record(file, first == b'[', &mut |record| self.record(record, &mut take));
        }
        while let Some((line, bytes)) = json::next_line(&mut file, &mut buffer)? {
            self.listener.advanced(bytes as u64);
            let taken = match line {
                Line::TooLarge => Err(Skip::TooLarge),
                _ if buffer.trim_ascii().is_empty() => Ok(()),
                _ => take(self, &json::lossy(&buffer)),
            };
            if let Line::Unended = line {
                // What the host appends from here on would start in the middle of a record.
                return taken.map_err(|skip| if skip == Skip::Damaged { Skip::Cut } else { skip });
            }
            self.note(taken);
        }
        Ok(())
    }

    /// Hands over each element of the list under `key`, in a file that is one JSON object.
    pub fn elements(
        &mut self,
        key: &str,
        mut take: impl FnMut(&mut Self, &str) -> Result<(), Skip>,
    ) -> Result<(), Skip> {
        json::each_element(self.open()?, key, &mut |element| self.record(element, &mut take))
    }

    /// Whether the first line is a whole record that lacks `key`, unlike a document that lists its records there.
    pub fn is_in_lines(&self, key: &str) -> Result<bool, Skip> {
        let mut first = Vec::new();
        json::next_line(&mut self.open()?, &mut first)?;
        let keys = serde_json::from_slice::<std::collections::HashMap<String, IgnoredAny>>(&first);
        Ok(keys.is_ok_and(|keys| !keys.contains_key(key)))
    }

    /// Takes one record that is not a line, such as a database's row.
    pub fn record(&mut self, text: &str, take: impl FnOnce(&mut Self, &str) -> Result<(), Skip>) {
        self.listener.advanced(text.len() as u64);
        let taken = take(self, text);
        self.note(taken);
    }

    fn note(&mut self, outcome: Result<(), Skip>) {
        if let Err(skip) = outcome {
            self.listener.skipped(skip);
        }
    }

    fn open(&self) -> Result<BufReader<File>, Skip> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(&self.transcript.path)?);
        if file.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            file.consume(BYTE_ORDER_MARK.len());
        }
        Ok(file)
    }

    /// The start of the period, in seconds since the epoch.
    pub fn since(&self) -> f64 {
        self.since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
    }

    /// Names the conversation of the events that follow, in a file that holds several.
    pub fn enter(&mut self, conversation: &str) {
        conversation.clone_into(&mut self.conversation);
    }

    /// The conversation has no more events, so nothing of it need be kept.
    pub fn leave(&mut self) {
        self.compaction();
    }

    /// If not, a database's reader can pass over the conversation that it has entered.
    pub fn is_followed(&self) -> bool {
        self.listener.follows(&self.conversation)
    }

    /// Gives the time of the events that follow, in any form. It tells apart calls whose ids are not unique.
    pub fn at(&mut self, time: Option<&RawValue>) {
        time.map_or("", RawValue::get).clone_into(&mut self.time);
        self.listener.at(&self.time);
    }

    /// The model answers a request. A reply that has an id may come in several records.
    pub fn reply(&mut self, id: &str) {
        self.replies += 1;
        let path = self.time.is_empty().then_some(&self.transcript.path);
        let place = (id.len() < RANDOM_ID_CHARS).then_some((&self.time, path, self.replies));
        let fingerprint = hash((self.transcript.reader.host, id, place));
        self.tell(Event::Reply { id, fingerprint, time: seconds(&self.time) });
    }

    /// A request that failed, or that the host made up, has a count of nothing.
    pub fn counted(&mut self, tokens: Tokens) {
        if tokens.uncached.max(tokens.cached) > 0 {
            self.tell(Event::Counted(tokens));
        }
    }

    pub fn wrote(&mut self, speaker: Speaker, text: &Text) {
        text.0.iter().for_each(|text| self.tell(Event::Wrote(speaker, text)));
    }

    pub fn compaction(&mut self) {
        self.tell(Event::Compaction);
    }

    /// The model calls a tool. `arguments` is JSON, or else the tool's free-form input.
    pub fn called(&mut self, id: &str, tool: &str, arguments: &str) {
        let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| Value::from(arguments));
        self.wrote_strings(&arguments);
        let listed = self.transcript.reader.tools.iter().find(|(_, names)| names.contains(&tool));
        let kind = listed.map_or(ToolKind::Other, |(kind, _)| *kind);
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        self.pending.push_back(Request { id: id.into(), tool: tool.into(), kind, arguments });
    }

    fn wrote_strings(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.tell(Event::Wrote(Speaker::Model, text)),
            Value::Array(items) => items.iter().for_each(|item| self.wrote_strings(item)),
            Value::Object(keys) => keys.values().for_each(|item| self.wrote_strings(item)),
            _ => {}
        }
    }

    /// The call that a result with this id answers. `None` if it was answered already, or is not in the file.
    pub fn answered(&mut self, id: &str) -> Option<Request> {
        self.pending.remove(self.pending.iter().rposition(|request| request.id == id)?)
    }

    pub fn shown(&mut self, request: &Request, shown: Shown) {
        let time = if request.id.len() < RANDOM_ID_CHARS { self.time.as_str() } else { "" };
        let identity = (self.transcript.reader.host, &request.id, time, shown.command, shown.output);
        self.tell(Event::Result { fingerprint: hash(identity), request, shown });
    }

    fn tell(&mut self, event: Event) {
        if self.is_followed() {
            self.listener.hear(&self.conversation, event);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Hosts write a time as text, as a number, or as an object that says when a message was created.
fn seconds(json: &str) -> Option<f64> {
    let time: Value = serde_json::from_str(json).ok()?;
    let number = match time.as_str() {
        Some(text) => text.parse::<jiff::Timestamp>().ok()?.as_millisecond() as f64,
        None => time.as_f64().or(time["created"].as_f64())?,
    };
    Some(if number > MAX_SECONDS { number / 1000.0 } else { number })
}
