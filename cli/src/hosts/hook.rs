//! Reads a host's event and answers it within a deadline.

use std::io::Write;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::event::Event;
use crate::config::context::Context;
use crate::config::keys;
use crate::system::deadline;

/// A host writes its event at once, so a stdin that stays silent this long has none.
const INPUT_DEADLINE: Duration = Duration::from_secs(3);

/// Makes the reply to an event. `None` leaves the call as it is.
pub trait Answer: FnOnce(&Event) -> Option<Value> + Send + 'static {}

impl<F: FnOnce(&Event) -> Option<Value> + Send + 'static> Answer for F {}

/// Answers the event on stdin. After any fault it prints nothing, which every host takes as no change.
pub fn run(context: &Context, host: &'static str, answer: impl Answer) -> anyhow::Result<()> {
    let Ok(Some(payload)) = deadline::within(INPUT_DEADLINE.min(timeout(context)), read_event) else { return Ok(()) };
    if let Ok(Some(reply)) = reply(context, host, payload, answer) {
        writeln!(std::io::stdout(), "{reply}").ok();
    }
    Ok(())
}

/// An error if `answer` panics or overruns.
pub fn reply(
    context: &Context,
    host: &'static str,
    payload: Value,
    answer: impl Answer,
) -> Result<Option<Value>, RecvTimeoutError> {
    // A context reads the settings file once, and a lasting process must see it change.
    let context = context.clone();
    deadline::within(timeout(&context), move || {
        if let Some(warning) = context.config_file().warning() {
            return with_warnings(Some(json!({})), &[warning]);
        }
        let event = Event::new(host, context, payload)?;
        let reply = answer(&event);
        with_warnings(reply, &event.settings.warnings())
    })
}

fn timeout(context: &Context) -> Duration {
    Duration::from_millis(context.number(&keys::HOSTS_TIMEOUT).unwrap_or_default())
}

/// Hosts show `systemMessage` to the person and not to the model. Some show stderr only when debugging.
fn with_warnings(reply: Option<Value>, warnings: &[String]) -> Option<Value> {
    if warnings.is_empty() {
        return reply;
    }
    let message = format!("Squelch: {}", warnings.join("; "));
    writeln!(std::io::stderr(), "{message}").ok();
    let mut reply = reply?;
    let earlier = reply["systemMessage"].as_str().map(|earlier| format!("{earlier}\n")).unwrap_or_default();
    reply["systemMessage"] = (earlier + &message).into();
    Some(reply)
}

/// Stops at the end of the event, without waiting for stdin to close.
fn read_event() -> Option<Value> {
    let mut values = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter::<Box<RawValue>>();
    let raw = values.next()?.ok()?;
    parse(raw.get())
}

pub fn parse(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().or_else(|| serde_json::from_str(&without_lone_surrogates(json)?).ok())
}

/// JavaScript hosts cut text between the halves of a character, and JSON then holds an escape that Rust refuses.
fn without_lone_surrogates(json: &str) -> Option<String> {
    let escapes = regex::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").ok()?;
    let repair = |found: &regex::Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    Some(escapes.replace_all(json, repair).into_owned())
}
