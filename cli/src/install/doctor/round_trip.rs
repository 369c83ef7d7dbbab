//! Sends a real event through a binary's hook, with default settings and a scratch folder for its data.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use serde_json::{Value, json};

use crate::config;
use crate::hosts::Host;

/// Twice a hook's own deadline, so that only a binary that hangs reaches it.
const DEADLINE: Duration = Duration::from_secs(20);
const COMMAND: &str = "make test";
const ERROR_LINE: &str = "error: the sample log has one fault in its middle";

pub fn version(binary: &Path) -> anyhow::Result<String> {
    let reply = exchange(binary, "hermes", |_| json!({"id": 1, "event": "ping"}))?;
    Ok(reply["result"]["version"].as_str().context("it does not answer a ping")?.into())
}

/// One line that says what came back.
pub fn compact(binary: &Path, host: Host) -> anyhow::Result<String> {
    let steps =
        |numbers: std::ops::Range<u32>| numbers.map(|step| format!("checking step {step}\n")).collect::<String>();
    let log = format!("{}{ERROR_LINE}\n{}", steps(0..500), steps(500..1000));
    let reply = match host.adapter() {
        Some(adapter) => exchange(binary, adapter.name, |scratch| {
            json!({
                "hook_event_name": adapter.after.event,
                "cwd": scratch,
                "tool_name": adapter.tool,
                "tool_input": {"command": COMMAND},
                "tool_response": (adapter.sample_response)(&log),
            })
        }),
        None => exchange(binary, "hermes", |scratch| {
            let result = json!({"output": log, "exit_code": 2}).to_string();
            let arguments = json!({"tool_name": "terminal", "args": {"command": COMMAND}, "result": result, "tool_call_id": "doctor"});
            json!({"id": 1, "event": "transform_tool_result", "home": scratch, "cwd": scratch, "arguments": arguments})
        }),
    }?;
    let reply = reply.to_string();
    anyhow::ensure!(reply.contains(ERROR_LINE) && reply.len() < log.len(), "it did not compact a sample log");
    Ok(format!("round trip: a log of {} characters came back in a reply of {}, with its error", log.len(), reply.len()))
}

fn exchange(binary: &Path, host: &str, event: impl FnOnce(&str) -> Value) -> anyhow::Result<Value> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (input, output) = (scratch.path().join("event.json"), scratch.path().join("reply.json"));
    std::fs::write(&input, event(&scratch.path().to_string_lossy()).to_string())?;

    let mut command = Command::new(binary);
    for setting in config::all() {
        command.env_remove(setting.variable());
        for alias in setting.aliases {
            command.env_remove(alias);
        }
    }
    for variable in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA", &config::DATA_DIR.variable()] {
        command.env(variable, scratch.path());
    }
    command.args(["hook", host]).stdin(File::open(&input)?).stdout(File::create(&output)?).stderr(Stdio::null());
    let mut child = command.spawn().context("it cannot be run")?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > DEADLINE {
            child.kill()?;
            child.wait()?;
            anyhow::bail!("it gave no reply within {} seconds", DEADLINE.as_secs());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    serde_json::from_slice(&std::fs::read(&output)?).ok().context("it gave no reply")
}
