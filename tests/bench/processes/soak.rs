//! Mixed events from eight threads to one server. Every reply is checked, and memory must stay flat.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::input::MB;
use crate::logs::{ERROR, Log, Random, routine};
use crate::measure::{PATIENCE, median};
use crate::report::{Report, Verdict, size, time};
use crate::scratch::Scratch;
use crate::server::{Server, event, terminal_call};

const EVENTS: usize = 100_000;
const THREADS: usize = 8;
const EVENTS_PER_SAMPLE: usize = 1000;
/// The allocator's arenas settle slowly. A leak of 50 bytes an event would pass this.
const MAX_GROWTH: u64 = 4 * MB as u64;

struct Soak<'s> {
    scratch: &'s Scratch,
    server: Mutex<Server>,
    sent: AtomicUsize,
    memory: Mutex<Vec<u64>>,
    faults: Mutex<Vec<String>>,
    pytest: Log,
}

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    report.table(
        "Soak",
        &format!(
            "The targets: no wrong reply, and at most {} more in the last fifth than in the second.",
            size(MAX_GROWTH)
        ),
        &["Events", "Threads", "Time", "Wrong replies", "Memory in each fifth"],
    )?;
    scratch.write(".hermes/config.yaml", "{}\n")?;
    let (server, mut replies) = Server::squelch(scratch)?;
    let (senders, inboxes): (Vec<_>, Vec<_>) = (0..THREADS).map(|_| mpsc::channel()).unzip();
    std::thread::spawn(move || {
        while let Ok(reply) = replies.read() {
            // A reply without a known id goes to the first thread, which counts it as wrong.
            let thread = reply["id"][0].as_u64().unwrap_or(0) as usize % THREADS;
            senders[thread].send(reply).ok();
        }
    });
    let (sent, memory, faults) = Default::default();
    let soak = Soak { scratch, server: server.into(), sent, memory, faults, pytest: Log::pytest()? };
    let start = Instant::now();
    std::thread::scope(|scope| {
        for (thread, inbox) in inboxes.into_iter().enumerate() {
            let client = Client { soak: &soak, thread, inbox };
            scope.spawn(move || client.run());
        }
    });
    let (elapsed, memory, faults) = (start.elapsed(), soak.memory.into_inner()?, soak.faults.into_inner()?);
    let fifth = |index| memory.chunks((memory.len() / 5).max(1)).nth(index).map(|part| median(part.to_vec()));
    let (early, late) = (fifth(1), fifth(4));
    let verdict = match (faults.first(), early.zip(late)) {
        (Some(fault), _) => Verdict::Wrong(fault.clone()),
        (None, Some((early, late))) => Verdict::of(&[("memory", late <= early + MAX_GROWTH)]),
        (None, None) => Verdict::NoTarget,
    };
    let [events, threads, wrong] = [soak.sent.into_inner(), THREADS, faults.len()].map(|count| count.to_string());
    let fifths: Vec<String> = (0..5).filter_map(fifth).map(size).collect();
    Ok(report.row(&[&events, &threads, &time(elapsed), &wrong, &fifths.join(", ")], verdict)?)
}

struct Client<'s> {
    soak: &'s Soak<'s>,
    thread: usize,
    inbox: mpsc::Receiver<Value>,
}

impl Client<'_> {
    fn run(&self) {
        let mut random = Random(self.thread as u64);
        // A stuck server would otherwise cost a timeout for every event.
        while self.soak.sent.load(Ordering::Relaxed) < EVENTS && self.soak.faults.lock().unwrap().len() < THREADS {
            // Each exchange is a new conversation with a word of its own, which shows a reply meant for another.
            let word = format!("q{}{}", random.word(), random.word());
            if let Err(fault) = self.exchange(&word, random.below(20)) {
                self.soak.faults.lock().unwrap().push(format!("{fault:#}"));
            }
        }
    }

    fn exchange(&self, word: &str, kind: usize) -> Result<()> {
        let transform = |command, output: &str| self.ask("transform_tool_result", terminal_call(word, command, output));
        let unchanged = |reply: Value| holds(reply.get("result") == Some(&Value::Null), "a change", &reply);
        let write = |content: String| {
            let args = json!({"path": "notes.md", "content": content});
            self.ask("pre_tool_call", json!({"tool_name": "write_file", "args": args, "session_id": word}))
        };
        let sentence = format!("Let me look at the {word} module once more to be sure of it.\n");
        match kind {
            0 => {
                let reply = transform("pytest -v", &self.soak.pytest.text.replace("eu-west", word))?;
                mentions(&reply["result"], &[&format!("{word} did not acknowledge"), "[squelch"])
            }
            1 | 2 => {
                let (chatter, error) = (routine(4000, 1), format!("{ERROR} on {word}"));
                let reply = transform("./worker", &format!("{chatter}{error}\n{chatter}"))?;
                mentions(&reply["result"], &[&error, "[squelch"])?;
                let inspect =
                    json!({"name": "squelch_inspect", "args": around_error(&reply, &chatter)?, "session_id": word});
                mentions(&self.ask("tool", inspect)?["result"], &[&error])
            }
            3 | 4 => unchanged(transform("cat worker.log", &routine(8000, 1))?),
            5..=8 => unchanged(transform("make", &sentence)?),
            9..=11 => self.rewrite(word, kind == 9),
            12 => mentions(&write(sentence.repeat(200))?["result"]["action"], &["approve"]),
            13 | 14 => unchanged(write(sentence)?),
            15 | 16 => {
                self.send(&event(
                    self.soak.scratch,
                    "on_stream_delta",
                    json!({"session_id": word, "delta": sentence}),
                ))?;
                unchanged(self.ask("transform_llm_output", json!({"session_id": word, "response_text": sentence}))?)
            }
            17 => unchanged(self.ask("pre_llm_call", json!({"session_id": word, "message_count": 3}))?),
            18 => mentions(&self.ask(word, json!({}))?["error"], &[word]),
            _ => mentions(&self.ask("ping", json!({}))?["result"]["version"], &["."]),
        }
    }

    /// The result of the rewritten command never comes, as when a call is interrupted.
    fn rewrite(&self, word: &str, is_flagged: bool) -> Result<()> {
        let command = format!("pytest tests/{word}.py");
        let call =
            json!({"tool_name": "terminal", "args": {"command": command}, "session_id": word, "tool_call_id": word});
        let proposal = self.ask("pre_tool_call", call)?["proposal"].take();
        mentions(&proposal["rewritten"], &[" wrap ", &command])?;
        let flags = json!({"original": if is_flagged { vec!["a check"] } else { Vec::new() }, "rewritten": []});
        let check = json!({"proposal": proposal, "flags": flags, "session_id": word, "tool_call_id": word});
        let reply = self.ask("rewrite_check", check)?;
        let expected = if is_flagged { &Value::Null } else { &proposal["rewritten"] };
        holds(reply["error"].is_null() && reply["result"]["args"]["command"] == *expected, "another command", &reply)
    }

    fn send(&self, event: &Value) -> Result<()> {
        let (line, mut server) = (event.to_string(), self.soak.server.lock().unwrap());
        if self.soak.sent.fetch_add(1, Ordering::Relaxed).is_multiple_of(EVENTS_PER_SAMPLE) {
            self.soak.memory.lock().unwrap().extend(server.resident_bytes());
        }
        server.send(&line)
    }

    fn ask(&self, name: &str, arguments: Value) -> Result<Value> {
        let mut event = event(self.soak.scratch, name, arguments);
        event["id"] = json!([self.thread, self.soak.sent.load(Ordering::Relaxed)]);
        self.send(&event)?;
        let reply = self.inbox.recv_timeout(PATIENCE).with_context(|| format!("no reply to {name}"))?;
        holds(reply["id"] == event["id"], "another id", &reply)?;
        Ok(reply)
    }
}

/// The arguments that retrieve the line after `chatter` from the evidence that a reply names.
fn around_error(reply: &Value, chatter: &str) -> Result<Value> {
    let result = reply["result"].as_str().unwrap_or_default();
    let start = result.find("ev_").context("the result names no evidence")?;
    let id: String = result[start..].chars().take_while(|&char| char == '_' || char.is_ascii_alphanumeric()).collect();
    let line = chatter.lines().count() + 1;
    Ok(json!({"evidence_id": id, "start_line": line, "end_line": line}))
}

fn mentions(text: &Value, words: &[&str]) -> Result<()> {
    let lacks = |word: &&&str| !text.as_str().is_some_and(|text| text.contains(**word));
    words.iter().find(lacks).map_or(Ok(()), |word| holds(false, &format!("no `{word}`"), text))
}

fn holds(condition: bool, fault: &str, reply: &Value) -> Result<()> {
    ensure!(condition, "{fault} in {:.200}", reply.to_string());
    Ok(())
}
