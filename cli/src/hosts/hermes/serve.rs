//! Reads events and writes replies, once or until stdin closes.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::dispatch::Plugin;
use super::event::{Answer, Header, PROTOCOL, Reply};
use crate::config::context::Context;
use crate::config::keys;
use crate::system::deadline;

/// An event is held in memory several times over, and no result that Hermes passes on comes near this.
const MAX_EVENT_BYTES: u64 = 64 << 20;
/// Hermes runs up to eight tool calls at once. Further events wait in the pipe, which keeps memory flat.
const WORKERS: usize = 8;

/// One event's text, or why there is none.
type Input = anyhow::Result<Vec<u8>>;

/// Answers one event from stdin, or with `serve` one for each line until stdin closes.
pub fn run(context: &Context, serve: bool) -> anyhow::Result<()> {
    let plugin = Plugin::new(context);
    let patience = context.duration(&keys::HERMES_TIMEOUT);
    let Some(first) = read_within(patience, if serve { read_line } else { read_value }) else {
        return Ok(());
    };
    if !serve {
        return Ok(respond(&plugin, &first)?);
    }
    let (sender, receiver) = mpsc::sync_channel(0);
    let receiver = Mutex::new(receiver);
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| work(&plugin, &receiver));
        }
        let sender = sender;
        for input in std::iter::once(first).chain(std::iter::from_fn(read_line)) {
            match notification(&input) {
                // Handled here, so that a stream's chunks keep their order and precede whatever follows them.
                Some((text, header)) => drop(answer(&plugin, text, &header)),
                None => sender.send(input).map_err(|_| anyhow!("the workers have ended"))?,
            }
        }
        Ok(())
    })
}

fn work(plugin: &Plugin, inputs: &Mutex<Receiver<Input>>) {
    let next = || inputs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    while let Some(input) = next() {
        if respond(plugin, &input).is_err() {
            // Nobody reads the replies any more, and the main thread may be waiting on stdin.
            std::process::exit(0);
        }
    }
}

/// A caller that sends nothing must not leave a process behind.
fn read_within(patience: Duration, read: fn() -> Option<Input>) -> Option<Input> {
    match deadline::within(patience, read) {
        Ok(input) => input,
        Err(RecvTimeoutError::Timeout) => {
            let late = anyhow!("no event arrived within {} ms", patience.as_millis());
            write_reply(&Reply::new(None, Err(late))).ok();
            None
        }
        Err(RecvTimeoutError::Disconnected) => None,
    }
}

/// Ends with the value, so the caller need not close stdin.
fn read_value() -> Option<Input> {
    let mut stdin = io::stdin().lock().take(MAX_EVENT_BYTES);
    let value = Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(&mut stdin));
    Some(match value {
        Ok(value) => Ok(value.get().into()),
        Err(_) if stdin.limit() == 0 => Err(too_long()),
        Err(error) => Err(error).context("the event is not JSON"),
    })
}

fn read_line() -> Option<Input> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let length = (&mut stdin).take(MAX_EVENT_BYTES).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        if length as u64 == MAX_EVENT_BYTES && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n').ok()?;
            return Some(Err(too_long()));
        }
        if !line.trim_ascii().is_empty() {
            return Some(Ok(line));
        }
    }
}

fn too_long() -> anyhow::Error {
    anyhow!("the event is longer than {MAX_EVENT_BYTES} bytes")
}

fn parse(text: &[u8]) -> anyhow::Result<Header<'_>> {
    anyhow::ensure!(text.trim_ascii_start().starts_with(b"{"), "the event is not a JSON object");
    serde_json::from_slice(text).context("the event is not valid JSON")
}

/// An event without an id wants no reply.
fn notification(input: &Input) -> Option<(&[u8], Header<'_>)> {
    let text = input.as_ref().ok()?;
    parse(text).ok().filter(|header| header.id.is_none()).map(|header| (text.as_slice(), header))
}

fn respond(plugin: &Plugin, input: &Input) -> io::Result<()> {
    let parsed = input.as_ref().map_err(|error| anyhow!("{error:#}")).and_then(|text| Ok((text, parse(text)?)));
    write_reply(&match parsed {
        Ok((text, header)) => Reply::new(header.id, answer(plugin, text, &header)),
        Err(error) => Reply::new(None, Err(error)),
    })
}

fn answer(plugin: &Plugin, text: &[u8], header: &Header) -> anyhow::Result<Answer> {
    if let Some(version) = header.protocol.as_ref().filter(|version| **version != PROTOCOL) {
        bail!("the event has protocol {version}, and this Squelch speaks {PROTOCOL}; run `squelch install hermes`");
    }
    let event = serde_json::from_slice(text).context("the event is malformed")?;
    catch_unwind(AssertUnwindSafe(|| plugin.handle(&event))).unwrap_or_else(|_| bail!("an internal error occurred"))
}

fn write_reply(reply: &Reply) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line)?;
    stdout.flush()
}
