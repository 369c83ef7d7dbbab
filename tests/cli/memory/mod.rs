//! Memory through the command line and the provider's protocol. Real Hermes, the real AgentMemory worker and a real
//! MCP client are driven from `tests/hosts`.

mod commands;
mod durability;
mod identity;
mod mcp;
mod mock;
mod moving;
mod provider;
mod relevance;
mod search;
mod server;
mod setup;

use std::path::PathBuf;

use serde_json::Value;
use squelch::config::context::Context;

use crate::support::{Run, Sandbox};

/// Runs `squelch memory` on the default profile, `~/.hermes`.
fn memory(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run(&[&["memory"], args].concat(), "")
}

fn save(sandbox: &Sandbox, text: &str) -> String {
    memory(sandbox, &["save", "--json", "--", text]).ok().json()["memory"]["id"].as_str().unwrap().into()
}

fn recall(sandbox: &Sandbox, query: &str) -> Vec<String> {
    contents(&memory(sandbox, &["recall", "--json", "--", query]).ok().json()["results"])
}

fn contents(records: &Value) -> Vec<String> {
    records.as_array().unwrap().iter().map(|record| record["content"].as_str().unwrap().into()).collect()
}

fn data_file(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.home().join(".hermes/plugin-data/squelch").join(name)
}

/// For calls inside the test's own process, with that process's memory variables hidden.
fn context(sandbox: &Sandbox) -> Context {
    let mut context = Context::default();
    context.profile = Some(sandbox.home().join(".hermes"));
    context.vars.extend(squelch::memory::profile::VARIABLES.map(|name| (name.into(), None)));
    context.vars.insert("SQUELCH_MEMORY_ALLOW_OTHER_IDENTITIES".into(), Some("false".into()));
    context
}

fn fake_token() -> String {
    ["gh", "p_", "A1b2C3d4E5f6G7h8I9j0", "K1l2M3n4O5p6Q7r8"].concat()
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""), "{}", run.stderr);
    assert!(run.stderr.contains(cause), "{}", run.stderr);
}
