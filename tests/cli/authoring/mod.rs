//! Rule layers, trust, and the `rules` and `golden` commands.

mod attempt;
mod cache;
mod check;
mod draft;
mod entry_points;
mod golden;
mod layers;
mod trust;
#[cfg(unix)]
mod tutorial;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::{Run, Sandbox};

const USER: &str = ".config/squelch/rules";
const PROJECT: &str = ".squelch/rules";
/// Only a rule can know that this line of [`log`] matters.
const FACT: &str = "step 150: baked unit150 in 150 ms";

/// What an in-house tool prints.
fn log() -> String {
    let steps: String = (1..=300).map(|step| format!("step {step}: baked unit{step} in {step} ms\n")).collect();
    format!("acme 4.2\n{steps}error: undefined symbol `frob`\nacme stopped\n")
}

/// A rule for `acme` that keeps [`FACT`] and counts the other steps under `label`.
fn rule(id: &str, label: &str) -> String {
    format!(
        "schema = 1\nversion = 1\nid = \"{id}\"\n\n[when]\nargv = [\"acme\"]\n\n\
         [[lines]]\nmatch = '^step 150:'\nkeep = \"must\"\n\n\
         [[lines]]\nmatch = '^step \\d+: baked'\nkeep = \"count\"\nlabel = \"{label}\"\n"
    )
}

fn bare(id: &str, rest: &str) -> String {
    format!("schema = 1\nversion = 1\nid = \"{id}\"\n{rest}\n")
}

/// Writes a file with an old time, so that it is cached at once.
fn install(sandbox: &Sandbox, folder: &str, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = sandbox.write(&format!("{folder}/{name}"), text);
    backdate(&path);
    path
}

fn backdate(path: &Path) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    std::fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn reduce(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.run(&[&["reduce", "--command", "acme build", "--exit-code", "1"], more].concat(), log()).ok()
}

/// Whether the result came from a [`rule`] with this label.
fn counted(run: &Run, label: &str) -> bool {
    run.stdout.contains(FACT) && run.stdout.contains(&format!(" {label}"))
}

/// The entry of `rules list` for an id, or null.
fn listed(sandbox: &Sandbox, id: &str) -> Value {
    let list = sandbox.run(&["rules", "list", "--json"], "").ok().json();
    list["rules"].as_array().unwrap().iter().find(|rule| rule["id"] == id).cloned().unwrap_or_default()
}

#[track_caller]
fn assert_one_warning(run: &Run, parts: &[&str]) {
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert_has(&run.stderr, parts);
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// `text` as editors and shells save it.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}
