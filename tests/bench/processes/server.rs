//! A program that answers JSON lines, such as `hook hermes --serve`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::report::kilobytes;
use crate::scratch::Scratch;

pub struct Server(Child);

pub struct Replies(BufReader<ChildStdout>);

impl Server {
    pub fn start(command: &mut Command) -> Result<(Self, Replies)> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = Replies(BufReader::new(child.stdout.take().expect("stdout is piped")));
        Ok((Self(child), replies))
    }

    pub fn squelch(scratch: &Scratch) -> Result<(Self, Replies)> {
        Self::start(scratch.command(&scratch.squelch).args(["hook", "hermes", "--serve"]))
    }

    pub fn send(&mut self, line: &str) -> Result<()> {
        let stdin = self.0.stdin.as_mut().expect("stdin is piped");
        stdin.write_all(format!("{line}\n").as_bytes()).context("the server has ended")
    }

    /// `None` on a system without `/proc`.
    pub fn resident_bytes(&self) -> Option<u64> {
        kilobytes(&format!("/proc/{}/status", self.0.id()), "VmRSS")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may be stuck, and it holds nothing worth a clean end.
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Replies {
    pub fn read(&mut self) -> Result<Value> {
        let mut line = String::new();
        ensure!(self.0.read_line(&mut line)? > 0, "the server has ended");
        serde_json::from_str(&line).with_context(|| format!("the reply is not JSON: {line}"))
    }
}

/// An event as the plugin sends it, without its id.
pub fn event(scratch: &Scratch, name: &str, arguments: Value) -> Value {
    let (home, host) = (scratch.home().join(".hermes"), json!({"backend": "local"}));
    json!({"protocol": 1, "event": name, "arguments": arguments, "home": home, "cwd": scratch.home(), "host": host})
}

/// The arguments of `transform_tool_result` for a command that failed.
pub fn terminal_call(session: &str, command: &str, output: &str) -> Value {
    let result = json!({"output": output, "exit_code": 1, "error": null}).to_string();
    json!({
        "tool_name": "terminal", "args": {"command": command}, "result": result,
        "session_id": session, "tool_call_id": "call",
    })
}
