//! Sends a real event through a binary's hook, with default settings and a scratch folder for its data.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Context as _;
use serde_json::{Value, json};

use crate::config::keys;
use crate::install::program;

/// Twice a hook's own deadline, so that only a binary that hangs reaches it.
const DEADLINE: Duration = Duration::from_secs(20);
const COMMAND: &str = "make test";
const ERROR_LINE: &str = "error: the sample log has one fault in its middle";

/// Makes a host's event from a scratch folder, a command and its output.
pub type Sample<'a> = &'a dyn Fn(&str, &str, &str) -> Value;

pub fn version(binary: &Path) -> anyhow::Result<String> {
    let reply = exchange(binary, "hermes", |_| json!({"id": 1, "event": "ping"}))?;
    Ok(reply["result"]["version"].as_str().context("it does not answer a ping")?.into())
}

/// One line that says what came back.
pub fn compact(binary: &Path, host: &str, sample: Sample) -> anyhow::Result<String> {
    let steps =
        |numbers: std::ops::Range<u32>| numbers.map(|step| format!("checking step {step}\n")).collect::<String>();
    let log = format!("{}{ERROR_LINE}\n{}", steps(0..500), steps(500..1000));
    let reply = exchange(binary, host, |scratch| sample(scratch, COMMAND, &log))?.to_string();
    anyhow::ensure!(reply.contains(ERROR_LINE) && reply.len() < log.len(), "it did not compact a sample log");
    Ok(format!("round trip: a log of {} characters came back in a reply of {}, with its error", log.len(), reply.len()))
}

fn exchange(binary: &Path, host: &str, event: impl FnOnce(&str) -> Value) -> anyhow::Result<Value> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (input, output) = (scratch.path().join("event.json"), scratch.path().join("reply.json"));
    std::fs::write(&input, event(&scratch.path().to_string_lossy()).to_string())?;

    let mut command = Command::new(binary);
    for variable in keys::ALL.iter().flat_map(|setting| setting.variables()) {
        command.env_remove(variable);
    }
    for variable in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA", &keys::DATA_DIR.variable()] {
        command.env(variable, scratch.path());
    }
    command.args(["hook", host]).stdin(File::open(&input)?).stdout(File::create(&output)?).stderr(Stdio::null());
    let status = program::wait(&mut command.spawn().context("it cannot be run")?, DEADLINE);
    status.with_context(|| format!("it gave no reply within {} seconds", DEADLINE.as_secs()))?;
    serde_json::from_slice(&std::fs::read(&output)?).ok().context("it gave no reply")
}
