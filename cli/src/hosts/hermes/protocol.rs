//! How the hook protocol's events are checked, and which of them get a reply.

use std::time::Duration;

use anyhow::{Context as _, bail};

use super::dispatch::Plugin;
use super::event::{Answer, Header, PROTOCOL, Reply};
use crate::config::context::Context;
use crate::config::keys;
use crate::hosts::event_loop::{self, Events, Protocol};

pub fn run(context: &Context, events: Events) {
    event_loop::run(context, events, HookProtocol { plugin: Plugin::new(), events });
}

struct HookProtocol {
    plugin: Plugin,
    events: Events,
}

impl Protocol for HookProtocol {
    /// An event is held in memory several times over, and no result that Hermes passes on comes near this.
    const MAX_EVENT_BYTES: u64 = 64 << 20;
    /// Hermes runs up to eight tool calls at once.
    const WORKERS: usize = 8;

    fn patience(&self, context: &Context) -> Option<Duration> {
        Some(context.duration(&keys::HERMES_TIMEOUT))
    }

    /// A stream's chunks have no id. They must keep their order, and precede whatever follows them.
    fn may_overlap(&self, event: &[u8]) -> bool {
        header(event).is_ok_and(|header| header.id.is_some())
    }

    fn answer(&self, context: Context, event: &[u8]) -> Option<String> {
        match header(event) {
            Ok(header) => self.reply(Some(&header), self.handle(&context, event, &header)),
            Err(_) if event.trim_ascii().is_empty() => None,
            Err(why) => self.reply(None, Err(why)),
        }
    }

    fn refuse(&self, event: Option<&[u8]>, why: anyhow::Error) -> Option<String> {
        self.reply(event.and_then(|event| header(event).ok()).as_ref(), Err(why))
    }
}

impl HookProtocol {
    fn handle(&self, context: &Context, event: &[u8], header: &Header) -> anyhow::Result<Answer> {
        if let Some(version) = header.protocol.as_ref().filter(|version| **version != PROTOCOL) {
            bail!("the event has protocol {version}, and this Squelch speaks {PROTOCOL}; run `squelch install hermes`");
        }
        self.plugin.handle(context, &serde_json::from_slice(event).context("the event is malformed")?)
    }

    /// A server gives no reply to an event without an id.
    fn reply(&self, header: Option<&Header>, outcome: anyhow::Result<Answer>) -> Option<String> {
        if self.events == Events::Lines && header.is_some_and(|header| header.id.is_none()) {
            return None;
        }
        serde_json::to_string(&Reply::new(header.and_then(|header| header.id), outcome)).ok()
    }
}

fn header(event: &[u8]) -> anyhow::Result<Header<'_>> {
    anyhow::ensure!(event.trim_ascii_start().starts_with(b"{"), "the event is not a JSON object");
    serde_json::from_slice(event).context("the event is not valid JSON")
}
