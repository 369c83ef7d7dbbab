mod bill;
mod clearing;
mod faults;
mod given;
mod hosts;
mod report;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, repository};

/// Puts a host's recorded conversation where the host keeps it, and gives the file.
fn restore(sandbox: &Sandbox, host: &str) -> PathBuf {
    let folder = repository().join("tests/fixtures/transcripts").join(host);
    let [fixture] = &files_below(&folder)[..] else { panic!("{host} has one fixture") };
    let name = format!(".{}", fixture.strip_prefix(&folder).unwrap().display());
    let text = std::fs::read_to_string(fixture).unwrap();
    let Some(name) = name.strip_suffix(".sql") else { return sandbox.write(&name, text) };
    let path = sandbox.write(name, "");
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {text}")).unwrap();
    // As if the conversation had just been held.
    let renewals =
        ["UPDATE session SET time_updated = unixepoch() * 1000", "UPDATE messages SET timestamp = unixepoch()"];
    assert!(renewals.iter().any(|update| database.execute(update, []).is_ok()));
    path
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn replay(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["replay", "--json"], args].concat(), "").ok().json()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A conversation in Claude Code's format.
#[derive(Clone, Default)]
struct Chat {
    name: &'static str,
    records: Vec<Value>,
}

impl Chat {
    fn say(mut self, role: &str, content: Value) -> Self {
        self.records.push(json!({"parentUuid": null, "type": role, "message": {"role": role, "content": content}}));
        self
    }

    fn call(self, tool: &str, input: Value, result: &str) -> Self {
        let id = format!("toolu_{}_{:020}", self.name, self.records.len());
        let is_error = result.starts_with("Exit code");
        self.say("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]))
            .say("user", json!([{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error}]))
    }

    fn run(self, command: &str, result: &str) -> Self {
        self.call("Bash", json!({"command": command}), result)
    }

    /// Gives the latest reply its time, in seconds, and its uncached, cached and output tokens.
    fn counted(mut self, seconds: i64, [uncached, cached, output]: [usize; 3]) -> Self {
        let id = format!("msg_{}_{:020}", self.name, self.records.len());
        let reply = self.records.iter_mut().rfind(|record| record["type"] == "assistant").unwrap();
        reply["timestamp"] = jiff::Timestamp::from_second(1_800_000_000 + seconds).unwrap().to_string().into();
        reply["message"]["id"] = id.into();
        reply["message"]["usage"] = json!({"cache_creation_input_tokens": uncached, "cache_read_input_tokens": cached, "output_tokens": output});
        self
    }

    fn save(&self, sandbox: &Sandbox, name: &str) -> PathBuf {
        sandbox.write(&format!(".claude/projects/shop/{name}.jsonl"), lines(&self.records))
    }
}

/// The output of a program that no rule knows. Its middle is cut.
fn build_log() -> String {
    (1..=900).map(|number| format!("packed bundle_{number}.bin\n")).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 0.002, "{found} is not {expected}");
}
