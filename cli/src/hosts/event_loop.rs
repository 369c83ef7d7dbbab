//! Reads a host's events from stdin and writes the replies to stdout, once or until stdin closes.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, anyhow};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::config::context::Context;
use crate::system::deadline;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Events {
    /// One JSON value, which may span lines.
    One,
    /// One for each line, until stdin closes.
    Lines,
}

/// What a host's events mean. A reply is one line, and `None` writes nothing.
pub trait Protocol: Send + Sync + 'static {
    const MAX_EVENT_BYTES: u64 = u64::MAX;
    /// The threads for events that [may overlap](Self::may_overlap). More events wait in the pipe, so memory stays flat.
    const WORKERS: usize = 0;

    /// How long to wait for the first event, so that a caller that sends nothing leaves no process behind.
    fn patience(&self, context: &Context) -> Option<Duration>;

    /// How long an answer may take. One that overruns ends the process, since nothing else stops it.
    fn deadline(&self, _: &Context) -> Option<Duration> {
        None
    }

    /// Any other event is answered before the next is read.
    fn may_overlap(&self, _event: &[u8]) -> bool {
        false
    }

    fn answer(&self, context: Context, event: &[u8]) -> Option<String>;

    /// The reply if `answer` panicked, or if no event could be read.
    fn refuse(&self, event: Option<&[u8]>, why: anyhow::Error) -> Option<String>;
}

/// One event's text, or why there is none.
type Input = anyhow::Result<Vec<u8>>;

pub fn run<P: Protocol>(context: &Context, events: Events, protocol: P) {
    let read = move || match events {
        Events::One => Some(read_value(P::MAX_EVENT_BYTES)),
        Events::Lines => read_line(P::MAX_EVENT_BYTES),
    };
    let first = match protocol.patience(context) {
        None => read(),
        Some(patience) => match deadline::within(patience, read) {
            Err(RecvTimeoutError::Timeout) => {
                write(protocol.refuse(None, anyhow!("no event arrived within {} ms", patience.as_millis())));
                return;
            }
            first => first.ok().flatten(),
        },
    };
    let (Some(first), protocol) = (first, &Arc::new(protocol)) else { return };
    match events {
        Events::One => _ = respond(context, protocol, first),
        Events::Lines => serve(context, protocol, std::iter::once(first).chain(std::iter::from_fn(read))),
    }
}

fn serve<P: Protocol>(context: &Context, protocol: &Arc<P>, mut inputs: impl Iterator<Item = Input>) {
    let (sender, receiver) = mpsc::sync_channel(0);
    let receiver = &Mutex::new(receiver);
    std::thread::scope(move |scope| {
        for _ in 0..P::WORKERS {
            scope.spawn(|| work(context, protocol, receiver));
        }
        inputs.try_for_each(|input| match input {
            Ok(event) if protocol.may_overlap(&event) => sender.send(event).ok(),
            input => respond(context, protocol, input),
        });
    });
}

fn work(context: &Context, protocol: &Arc<impl Protocol>, events: &Mutex<Receiver<Vec<u8>>>) {
    let next = || events.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    while let Some(event) = next() {
        if respond(context, protocol, Ok(event)).is_none() {
            // The main thread may be waiting on stdin.
            std::process::exit(0);
        }
    }
}

/// `None` if the process must end, because the answer overran or nobody reads the replies any more.
fn respond(context: &Context, protocol: &Arc<impl Protocol>, input: Input) -> Option<()> {
    // A context reads the settings file once, and a lasting process must see it change.
    let (context, protocol) = (context.clone(), Arc::clone(protocol));
    let limit = protocol.deadline(&context);
    let reply = move || match input {
        Ok(event) => catch_unwind(AssertUnwindSafe(|| protocol.answer(context, &event)))
            .unwrap_or_else(|_| protocol.refuse(Some(&event), anyhow!("an internal error occurred"))),
        Err(why) => protocol.refuse(None, why),
    };
    write(match limit {
        Some(limit) => deadline::within(limit, reply).ok()?,
        None => reply(),
    })
}

fn write(reply: Option<String>) -> Option<()> {
    reply.map_or(Some(()), |reply| io::stdout().write_all((reply + "\n").as_bytes()).ok())
}

/// Ends with the value, so the caller need not close stdin.
fn read_value(max_bytes: u64) -> Input {
    let mut stdin = io::stdin().lock().take(max_bytes);
    match Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(&mut stdin)) {
        Ok(value) => Ok(Box::<str>::from(value).into_boxed_bytes().into()),
        Err(_) if stdin.limit() == 0 => Err(too_long(max_bytes)),
        Err(error) => Err(error).context("the event is not JSON"),
    }
}

fn read_line(max_bytes: u64) -> Option<Input> {
    let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
    let length = (&mut stdin).take(max_bytes).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
    if length as u64 == max_bytes && !line.ends_with(b"\n") {
        stdin.skip_until(b'\n').ok()?;
        return Some(Err(too_long(max_bytes)));
    }
    Some(Ok(line))
}

fn too_long(max_bytes: u64) -> anyhow::Error {
    anyhow!("the event is longer than {max_bytes} bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Faulty {
        deadline: Option<Duration>,
        refused: Mutex<Vec<Vec<u8>>>,
    }

    impl Protocol for Faulty {
        fn patience(&self, _: &Context) -> Option<Duration> {
            None
        }

        fn deadline(&self, _: &Context) -> Option<Duration> {
            self.deadline
        }

        fn answer(&self, _: Context, event: &[u8]) -> Option<String> {
            assert_eq!(event, b"hang", "this answer panics");
            std::thread::sleep(Duration::MAX);
            None
        }

        fn refuse(&self, event: Option<&[u8]>, _: anyhow::Error) -> Option<String> {
            self.refused.lock().unwrap().extend(event.map(Vec::from));
            None
        }
    }

    #[test]
    fn an_event_whose_answer_panics_is_refused_and_the_next_is_read() {
        for deadline in [None, Some(Duration::from_secs(600))] {
            let protocol = Arc::new(Faulty { deadline, ..Faulty::default() });
            serve(&Context::default(), &protocol, ["one", "two"].map(|event| Ok(event.into())).into_iter());
            assert_eq!(*protocol.refused.lock().unwrap(), [b"one", b"two"]);
        }
    }

    #[test]
    fn an_answer_that_overruns_ends_the_loop() {
        let protocol = Arc::new(Faulty { deadline: Some(Duration::from_millis(10)), ..Faulty::default() });
        let mut inputs = ["hang", "unread"].map(|event| Ok(event.into())).into_iter();
        serve(&Context::default(), &protocol, &mut inputs);
        assert_eq!(inputs.len(), 1);
    }
}
