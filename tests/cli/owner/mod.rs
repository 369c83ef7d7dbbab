//! What the owner does with a result after the fact: `log`, `show` and `keep`.

mod keep;
mod log;
mod show;
mod team;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use squelch::call::settings::Settings;
use squelch::call::{Delivery, Hint, Part, Storage, ToolCall};
use squelch::config::context::Context;
use squelch_engine::Status;

use crate::support::{Run, Sandbox, feed, repository};

const STORE: &str = ".local/share/squelch/evidence";
/// No rule and no word tells that this line of [`log`] matters.
const LOST: &str = "baked target 77 in 1087 ms";

fn log() -> String {
    let steps: String = (1..=400).map(|step| format!("baked target {step} in {} ms\n", step + 1010)).collect();
    format!("acme 4.2\n{steps}error: undefined symbol frob\n")
}

/// A repository in the sandbox.
fn project(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.write(&format!("{name}/.git/HEAD"), "");
    sandbox.home().join(name).canonicalize().unwrap()
}

fn event(folder: &Path, command: &str, output: &str) -> Value {
    json!({"event": "result", "cwd": folder, "tool": "bash", "command": command, "text": output, "exit_code": 1})
}

fn hook(sandbox: &Sandbox, host: &str, event: &Value) -> Run {
    feed(sandbox.command(&["hook", host]).env("SQUELCH_HOSTS_TIMEOUT_MS", "120000"), event.to_string()).ok()
}

/// What the model gets for a failed command in OpenCode.
fn call(sandbox: &Sandbox, folder: &Path, command: &str, output: &str) -> String {
    let run = hook(sandbox, "opencode", &event(folder, command, output));
    let reply = serde_json::from_str::<Value>(&run.stdout).unwrap_or_default();
    reply["text"].as_str().unwrap_or(output).into()
}

/// Stores the result of a recorded chain, whose last command failed.
fn chain(sandbox: &Sandbox, commands: &[(&str, &str)]) -> String {
    let (mut output, mut parts) = (String::new(), Vec::new());
    for (index, (command, text)) in commands.iter().enumerate() {
        output += text;
        let status = Some(Status::Exit(i32::from(index + 1 == commands.len())));
        parts.push(Part { command: (*command).into(), end: output.len() as u64, status, piped: None });
    }
    let line = commands.iter().map(|(command, _)| *command).collect::<Vec<_>>().join("; ");
    let cwd = Some(sandbox.home().into());
    let call = ToolCall { command: line.into(), status: Some(Status::Exit(1)), parts, cwd, ..ToolCall::default() };
    let mut context = Context::default().without_settings();
    let data = sandbox.home().join(STORE).with_file_name("");
    context.vars.insert("SQUELCH_DATA_DIR".into(), Some(data.to_str().unwrap().into()));
    let storage = Storage::Evidence { owner: None, hint: Hint::Shell };
    let delivery = Delivery { storage, source: "codex".into(), ..Delivery::default() };
    let result = squelch::pipeline::draft(&Settings::resolve(&context), &call, &delivery, output.as_bytes()).commit();
    result.text().unwrap().into()
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run(args, "")
}

fn run_in(sandbox: &Sandbox, folder: &Path, args: &[&str]) -> Run {
    feed(sandbox.command(args).current_dir(folder), "")
}

fn listed(sandbox: &Sandbox, more: &[&str]) -> Vec<Value> {
    run(sandbox, &[&["log", "--json"], more].concat()).ok().json().as_array().unwrap().clone()
}

/// Copies the files of a frozen store into the sandbox's own.
fn adopt(sandbox: &Sandbox, fixture: &str) {
    for file in repository().join("tests/fixtures").join(fixture).read_dir().unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        sandbox.write(&format!("{STORE}/{name}"), std::fs::read(file.path()).unwrap());
    }
}

/// Every file below a folder, with its bytes.
fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let of =
        |path: PathBuf| if path.is_dir() { files(&path) } else { vec![(path.clone(), std::fs::read(path).unwrap())] };
    let mut all: Vec<_> = paths.flat_map(of).collect();
    all.sort();
    all
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}
