//! Replays events recorded from the real hosts, and others in their formats.

mod claude_code;
mod codex;
mod codex_shell;
mod copilot;
mod faults;
mod gemini;
mod plugins;

use serde_json::Value;

use crate::support::{Sandbox, feed, repository};

const BUDGET: usize = 4_000;
const ERROR: &str = "src/ledger.c:88:5: error: 'balance' undeclared (first use in this function)";

/// A build's log with one error in its middle.
fn log() -> String {
    let units = |name: &str| (0..1_000).map(|unit| format!("compiling {name}_{unit}.o\n")).collect::<String>();
    format!("{}{ERROR}\n{}", units("before"), units("after"))
}

fn fixture(sandbox: &Sandbox, name: &str) -> String {
    let text = std::fs::read_to_string(repository().join(format!("tests/fixtures/hosts/{name}.jsonl"))).unwrap();
    text.replace("/home/user", sandbox.home().to_str().unwrap())
}

/// The host's recorded events of one kind, moved into the sandbox.
fn recorded(sandbox: &Sandbox, host: &str, event: &str) -> [Value; 2] {
    let events = fixture(sandbox, host).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    events.into_iter().filter(|payload| payload["hook_event_name"] == event).collect::<Vec<_>>().try_into().unwrap()
}

/// Null if the hook leaves the call alone.
fn reply(sandbox: &Sandbox, host: &str, event: &Value) -> Value {
    reply_with(sandbox, host, event, &[])
}

fn reply_with(sandbox: &Sandbox, host: &str, event: &Value, variables: &[(&str, &str)]) -> Value {
    let mut command = sandbox.command(&["hook", host]);
    command.env("SQUELCH_HOSTS_TIMEOUT_MS", "120000").envs(variables.iter().copied());
    let run = feed(&mut command, event.to_string()).ok();
    if run.stdout.is_empty() { Value::Null } else { run.json() }
}

fn with_command(event: &Value, command: &str) -> Value {
    let mut event = event.clone();
    event["tool_input"]["command"] = command.into();
    event
}

/// What the command in a result's hint prints, in a shell that has no `squelch` on its PATH.
fn follow_hint(sandbox: &Sandbox, result: &str) -> String {
    let hint = regex::Regex::new(r"[^\s`]*squelch inspect [^`\];\n]+").unwrap().find(result).expect(result);
    feed(sandbox.program("sh").args(["-c", hint.as_str()]), "").ok().stdout
}
