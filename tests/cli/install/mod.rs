mod codex;
mod doctor;
mod health;
mod hermes;
mod hooks;
mod level;
mod openclaw;
mod own_files;
mod powershell;
mod rivals;
mod screens;
mod yaml;
mod yaml_fuzzed;

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::{Run, Sandbox};

const CONFIG: &str = ".hermes/config.yaml";

fn read(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.home().join(name)).unwrap()
}

/// Every file in the sandbox, with its size and the time of its last change.
fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u64, std::time::SystemTime)> {
    fn files(folder: &Path) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
    }
    let describe = |path: PathBuf| {
        let file = path.symlink_metadata().unwrap();
        (path.strip_prefix(sandbox.home()).unwrap().into(), (file.len(), file.modified().unwrap()))
    };
    files(sandbox.home()).into_iter().map(describe).collect()
}

fn file_names(sandbox: &Sandbox) -> Vec<String> {
    snapshot(sandbox).into_keys().map(|path| path.display().to_string()).collect()
}

/// Runs a command that must fail with `cause` and leave every file as it was.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let before = snapshot(sandbox);
    let Run { code, stderr, .. } = sandbox.run(args, "");
    assert_eq!(code, Some(2), "{stderr}");
    assert!(stderr.contains(cause), "{stderr}");
    assert_eq!(snapshot(sandbox), before);
}

/// The messages of one level, each after its section's name.
fn messages(run: &Run, level: &str) -> String {
    let report = run.json();
    let of_section = |section: &Value| {
        let checks = section["checks"].as_array().unwrap().iter().filter(|check| check["level"] == level);
        let name = section["name"].as_str().unwrap();
        checks.map(|check| format!("{name}: {}\n", check["message"].as_str().unwrap())).collect::<String>()
    };
    report["sections"].as_array().unwrap().iter().map(of_section).collect()
}

fn doctor(sandbox: &Sandbox) -> Run {
    sandbox.run(&["doctor", "--json"], "")
}

/// Makes a program of a shell script, and gives a `PATH` that has it.
#[cfg(unix)]
fn program(sandbox: &Sandbox, name: &str, script: &str) -> String {
    // Written by another process: a file that a test thread has open for writing cannot be run.
    let write = r#"mkdir -p bin && cat >"bin/$0" && chmod +x "bin/$0""#;
    crate::support::feed(sandbox.program("sh").args(["-c", write, name]), format!("#!/bin/sh\n{script}\n")).ok();
    format!("{}/bin:/usr/bin:/bin", sandbox.home().display())
}
