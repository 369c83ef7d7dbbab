//! The MCP server: JSON-RPC on stdin and stdout, one message to a line.

mod protocol;
mod toolbox;

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::Context as _;
use serde_json::Value;

use protocol::{Fault, Message, Request};
pub use toolbox::Toolbox;

/// Far above any tool's arguments. It keeps a stream without line breaks from filling memory.
const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// Serves until the client closes stdin and the calls under way have ended.
pub fn serve(toolbox: Toolbox) -> anyhow::Result<()> {
    let (toolbox, awaited) = (&toolbox, &Awaited::default());
    thread::scope(|scope| {
        let mut input = io::stdin().lock();
        while let Some(message) = read(&mut input).context("cannot read from the MCP client")? {
            match message {
                Message::Request(request) if request.uses_tools() => {
                    awaited.ids().insert(request.id.clone());
                    // Tools wait for disks and servers, so they run off the thread that answers pings.
                    thread::Builder::new().spawn_scoped(scope, move || {
                        let response = respond(&request, toolbox);
                        if awaited.ids().remove(&request.id) {
                            send(&response);
                        }
                    })?;
                }
                Message::Request(request) => send(&respond(&request, toolbox)),
                Message::Cancellation(id) => drop(awaited.ids().remove(&id)),
                Message::Invalid(id, fault) => send(&fault.response(id.as_ref())),
                Message::Ignored => {}
            }
        }
        Ok(())
    })
}

/// The requests under way that the client has not cancelled.
#[derive(Default)]
struct Awaited(Mutex<HashSet<Value>>);

impl Awaited {
    fn ids(&self) -> MutexGuard<'_, HashSet<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut line = Vec::new();
    input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
    if line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let why = format!("a message may have at most {MAX_MESSAGE_BYTES} bytes");
        return Ok(Some(Message::Invalid(None, Fault::InvalidRequest(why))));
    }
    Ok((!line.is_empty()).then(|| Message::parse(&line)))
}

fn respond(request: &Request, toolbox: &Toolbox) -> Value {
    catch_unwind(AssertUnwindSafe(|| request.response(toolbox)))
        .unwrap_or_else(|_| Fault::Panic.response(Some(&request.id)))
}

/// A client that has stopped reading closes stdin too, which ends the server.
fn send(message: &Value) {
    io::stdout().write_all(format!("{message}\n").as_bytes()).ok();
}
