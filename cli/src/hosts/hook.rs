//! The events of every host but Hermes: each is answered in turn and within a deadline, and a fault changes nothing.

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};

use super::event::Event;
use super::event_loop::{self, Events, Protocol};
use crate::config::context::Context;
use crate::config::keys;

/// A host writes its event at once, so a stdin that stays silent this long has none.
const INPUT_DEADLINE: Duration = Duration::from_secs(3);

/// Makes the reply to an event. `None` leaves the call as it is.
pub trait Answer: Fn(&Event) -> Option<Value> + Send + Sync + 'static {}

impl<F: Fn(&Event) -> Option<Value> + Send + Sync + 'static> Answer for F {}

pub fn run(context: &Context, host: &'static str, events: Events, answer: impl Answer) {
    event_loop::run(context, events, Hook { host, events, answer });
}

struct Hook<A> {
    host: &'static str,
    events: Events,
    answer: A,
}

impl<A: Answer> Protocol for Hook<A> {
    fn patience(&self, context: &Context) -> Option<Duration> {
        (self.events == Events::One).then(|| INPUT_DEADLINE.min(timeout(context)))
    }

    fn deadline(&self, context: &Context) -> Option<Duration> {
        Some(timeout(context))
    }

    fn answer(&self, context: Context, event: &[u8]) -> Option<String> {
        self.reply(context, event).map(|reply| reply.to_string()).or_else(|| self.no_change())
    }

    fn refuse(&self, _: Option<&[u8]>, _: anyhow::Error) -> Option<String> {
        self.no_change()
    }
}

impl<A: Answer> Hook<A> {
    fn reply(&self, context: Context, event: &[u8]) -> Option<Value> {
        let payload = parse(&String::from_utf8_lossy(event))?;
        if let Some(warning) = context.config_file().warning() {
            return with_warnings(None, &[warning]);
        }
        let event = Event::new(self.host, context, payload)?;
        let reply = (self.answer)(&event);
        with_warnings(reply, &event.untold_warnings())
    }

    /// A host takes silence as no change. A plugin matches replies to events by their order, so each line gets one.
    fn no_change(&self) -> Option<String> {
        (self.events == Events::Lines).then(|| Value::Null.to_string())
    }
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
    let mut reply = reply.unwrap_or(json!({}));
    let earlier = reply["systemMessage"].as_str().map(|earlier| format!("{earlier}\n")).unwrap_or_default();
    reply["systemMessage"] = (earlier + &message).into();
    Some(reply)
}

fn parse(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().or_else(|| serde_json::from_str(&without_lone_surrogates(json)?).ok())
}

/// JavaScript hosts cut text between the halves of a character, and JSON then holds an escape that Rust refuses.
fn without_lone_surrogates(json: &str) -> Option<String> {
    let escapes = regex::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").ok()?;
    let repair = |found: &regex::Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    Some(escapes.replace_all(json, repair).into_owned())
}
