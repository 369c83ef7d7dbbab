//! Runs the hook of a host that starts a command for each event.

use std::io::Write;
use std::time::Duration;

use serde_json::Value;
use serde_json::value::RawValue;

use super::event::Event;
use crate::config::keys;
use crate::context::Context;
use crate::deadline;

/// A host writes its event at once, so a stdin that stays silent this long has none.
const INPUT_DEADLINE: Duration = Duration::from_secs(3);

/// Answers the event on stdin. After any fault it prints nothing, which every host takes as no change.
pub fn run(context: &Context, host: &'static str, answer: fn(&Event) -> Option<Value>) -> anyhow::Result<()> {
    let timeout = Duration::from_millis(context.number(&keys::HOSTS_TIMEOUT).unwrap_or_default());
    let Ok(Some(payload)) = deadline::within(INPUT_DEADLINE.min(timeout), read_event) else { return Ok(()) };
    let context = context.clone();
    let work = move || {
        let event = Event::new(host, context, payload)?;
        let reply = answer(&event);
        with_warnings(reply, &event.settings.warnings())
    };
    if let Ok(Some(reply)) = deadline::within(timeout, work) {
        writeln!(std::io::stdout(), "{reply}").ok();
    }
    Ok(())
}

/// Hosts show `systemMessage` to the person and not to the model. Some show stderr only when debugging.
fn with_warnings(reply: Option<Value>, warnings: &[String]) -> Option<Value> {
    if warnings.is_empty() {
        return reply;
    }
    let message = format!("Squelch: {}", warnings.join("; "));
    writeln!(std::io::stderr(), "{message}").ok();
    let mut reply = reply?;
    reply["systemMessage"] = message.into();
    Some(reply)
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
