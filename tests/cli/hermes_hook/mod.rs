//! `hook hermes`, spoken to as the shim speaks to it.

mod compaction;
mod firewall;
mod protocol;
#[cfg(unix)]
mod recording;
#[cfg(unix)]
mod rewriting;
mod slash;

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A running `hook hermes --serve`.
struct Server {
    sandbox: Sandbox,
    child: Child,
    replies: BufReader<ChildStdout>,
    /// The keys that go with every event.
    common: Value,
}

impl Server {
    fn start() -> Self {
        let sandbox = Sandbox::default();
        let mut command = sandbox.command(&["hook", "hermes", "--serve"]);
        command.env("SQUELCH_HERMES_TIMEOUT_MS", "600000").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let home = sandbox.home().join("hermes home");
        // A loaded machine must not turn into a timeout.
        let env = json!({"RTK_HERMES_TIMEOUT_MS": "60000"});
        let common = json!({"protocol": 1, "id": 1, "home": home, "env": env, "host": {"backend": "local"}});
        Self { sandbox, child, replies, common }
    }

    fn home(&self) -> PathBuf {
        self.common["home"].as_str().unwrap().into()
    }

    fn set(&mut self, variable: &str, value: &str) {
        self.common["env"][variable] = value.into();
    }

    fn exchange(&mut self, line: impl AsRef<[u8]>) -> Value {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(line.as_ref()).and_then(|()| stdin.write_all(b"\n")).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    fn ask(&mut self, name: &str, arguments: Value) -> Value {
        let mut event = self.common.clone();
        (event["event"], event["arguments"]) = (name.into(), arguments);
        self.exchange(event.to_string())
    }

    /// The reply to a tool's result in the conversation `s1`.
    fn transform(&mut self, tool: &str, args: Value, result: &str) -> Value {
        let call = json!({"tool_name": tool, "args": args, "result": result, "session_id": "s1", "tool_call_id": "c1"});
        let reply = self.ask("transform_tool_result", call);
        assert_eq!(reply.get("error"), None);
        reply
    }

    /// A terminal call's new result; null if it stays.
    fn terminal(&mut self, command: &str, result: &Value) -> Value {
        let reply = self.transform("terminal", json!({"command": command}), &result.to_string());
        reply["result"].as_str().map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    }

    /// A tool's answer or its error.
    fn tool(&mut self, name: &str, args: Value, session: &str) -> String {
        text_of(&self.ask("tool", json!({"name": name, "args": args, "session_id": session})))
    }

    fn slash(&mut self, line: &str) -> String {
        text_of(&self.ask("command", json!({"line": line})))
    }

    fn slash_json(&mut self, line: &str) -> Value {
        serde_json::from_str(&self.slash(&format!("{line} --json"))).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}

fn text_of(reply: &Value) -> String {
    reply["result"].as_str().or(reply["error"].as_str()).unwrap().into()
}

fn failed(output: &str) -> Value {
    json!({"output": output, "exit_code": 2, "error": null})
}

#[track_caller]
fn record_id(text: &Value) -> String {
    let id = regex::Regex::new(r"\b[a-z]{2}_[0-9a-f]{8,}").unwrap().find(text.as_str().unwrap());
    id.unwrap_or_else(|| panic!("no id in {text}")).as_str().into()
}
