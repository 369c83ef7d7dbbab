//! What recording adds to a call in Claude Code and in Hermes, and to a large pipe.
//!
//! The hosts are played here: the same scripts, files and events, without the time that a host itself takes.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use squelch::recording::{Announcements, Need, Plan};
use squelch_engine::Catalog;
use squelch_engine::command::join;

use crate::input::MB;
use crate::measure::median;
use crate::report::{Report, Verdict, time};
use crate::scratch::Scratch;
use crate::server::{Replies, Server, event};

const CALL_ROUNDS: usize = 101;
const PIPE_ROUNDS: usize = 7;
const MOST_ADDED: Duration = Duration::from_millis(3);
const MOST_OVER_TEE: f64 = 1.5;
/// Each prints a line or two.
const LINES: [&str; 5] = ["ls note", "./test.sh", "cat note; cat note", "cat note; ./test.sh", "./test.sh | tail -1"];

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    scratch.write("note", "a line\n")?;
    scratch.write("large", "compiling one more unit of the project, with no fault\n".repeat(100 * MB / 54))?;
    for (name, body) in [("test.sh", "echo passed"), ("build.sh", "exec cat large")] {
        squelch::system::private_fs::set_mode(&scratch.write(name, format!("#!/bin/sh\n{body}\n"))?, 0o755)?;
    }
    let (claude_code, mut hermes) = (ClaudeCode::start(scratch)?, Hermes::start(scratch)?);
    report.table(
        "A call with nothing to cut",
        "The time of the shell and of every hook, beside that of the shell alone.",
        &["Host", "Line", "Unaided", "Added", "Target"],
    )?;
    for line in LINES {
        let times = [
            ("Claude Code", race(CALL_ROUNDS, |is_aided| claude_code.call(line, is_aided))?),
            ("Hermes", race(CALL_ROUNDS, |is_aided| hermes.call(line, is_aided))?),
        ];
        for (host, [unaided, aided]) in times {
            let (added, line) = (aided.saturating_sub(unaided), format!("`{}`", line.replace('|', r"\|")));
            let verdict = Verdict::of(&[("time", added <= MOST_ADDED)]);
            report.row(&[host, &line, &time(unaided), &time(added), &time(MOST_ADDED)], verdict)?;
        }
    }
    large_pipes(scratch, report)
}

fn large_pipes(scratch: &Scratch, report: &mut Report) -> Result<()> {
    report.table(
        "100 MB through a recorded pipe",
        "Until the line has ended, beside the same line with `tee` to a file. The result is made afterwards.",
        &["Line", "Recorded", "With tee", "Ratio", "Target"],
    )?;
    let (announcements, folder) = (Announcements::default(), scratch.home().join("recordings"));
    let catalog = Catalog::embedded(squelch_rules::FILES);
    for (line, with_tee) in
        [("./build.sh | tail -1", "./build.sh | tee copy | tail -1"), ("./build.sh", "./build.sh | tee copy")]
    {
        let plan = Plan::of(&catalog, line, Need::WholeOutput).context("the line is not recorded")?;
        let [theirs, ours] = race(PIPE_ROUNDS, |is_aided| {
            let mut bash = scratch.command("bash");
            bash.args(["-c", if is_aided { line } else { with_tee }]).stdin(Stdio::null()).stdout(Stdio::piped());
            if is_aided {
                bash.env("BASH_ENV", announcements.announce(&folder, plan.clone(), &scratch.squelch)?);
            }
            let (start, mut child) = (Instant::now(), bash.spawn()?);
            std::io::copy(&mut child.stdout.take().context("stdout is piped")?, &mut std::io::sink())?;
            let took = child.wait().map(|_| start.elapsed())?;
            ensure!(
                !is_aided || announcements.finish(&folder, line).is_some_and(|made| made.output().is_some()),
                "nothing was recorded"
            );
            fs::remove_file(scratch.home().join("copy")).ok();
            Ok(took)
        })?;
        let (ratio, line) = (ours.div_duration_f64(theirs), format!("`{}`", line.replace('|', r"\|")));
        let cells = [line, time(ours), time(theirs), format!("{ratio:.2}"), format!("{MOST_OVER_TEE} × tee")];
        report.row(&cells.each_ref().map(String::as_str), Verdict::of(&[("time", ratio <= MOST_OVER_TEE)]))?;
    }
    Ok(())
}

/// The median times without Squelch and with it, taken in turns.
fn race(rounds: usize, mut run: impl FnMut(bool) -> Result<Duration>) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..2 * rounds {
        times[turn % 2].push(run(turn % 2 == 1)?);
    }
    Ok(times.map(median))
}

struct ClaudeCode<'s> {
    scratch: &'s Scratch,
    prelude: String,
}

impl<'s> ClaudeCode<'s> {
    fn start(scratch: &'s Scratch) -> Result<Self> {
        let mut host = Self { scratch, prelude: String::new() };
        let file = scratch.write("tasks/environment", "")?;
        host.hook(json!({"hook_event_name": "SessionStart"}))?;
        host.prelude = fs::read_to_string(file)?;
        ensure!(!host.prelude.is_empty(), "the session's start wrote no line for the shell");
        Ok(host)
    }

    fn call(&self, line: &str, is_aided: bool) -> Result<Duration> {
        let prelude = if is_aided { &self.prelude } else { "" };
        let script = format!("{prelude}: && eval {} < /dev/null && pwd -P >| /dev/null", join(&[line.into()]));
        let path = self.scratch.write("tasks/one.output", "")?;
        let (output, start) = (File::options().append(true).open(&path)?, Instant::now());
        self.command("bash")
            .args(["-c", &script])
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .status()?;
        let response = json!({"stdout": fs::read_to_string(path)?, "stderr": ""});
        if is_aided {
            self.hook(
                json!({"hook_event_name": "PostToolUse", "tool_input": {"command": line}, "tool_response": response}),
            )?;
        }
        Ok(start.elapsed())
    }

    fn hook(&self, mut event: Value) -> Result<()> {
        let home = self.scratch.home();
        (event["session_id"], event["tool_name"], event["cwd"]) = ("s".into(), "Bash".into(), json!(home));
        event["transcript_path"] = json!(home.join("s.jsonl"));
        let mut shell = self.command("sh");
        shell.args(["-c", "~/squelch hook claude-code || true"]).env("CLAUDE_ENV_FILE", home.join("tasks/environment"));
        let mut child = shell.stdin(Stdio::piped()).spawn()?;
        child.stdin.take().context("stdin is piped")?.write_all(event.to_string().as_bytes())?;
        Ok(child.wait().map(drop)?)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.scratch.command(program);
        command.env("CLAUDE_CODE_TMPDIR", self.scratch.home());
        command
    }
}

struct Hermes<'s> {
    scratch: &'s Scratch,
    server: Server,
    replies: Replies,
}

impl<'s> Hermes<'s> {
    fn start(scratch: &'s Scratch) -> Result<Self> {
        Server::squelch(scratch).map(|(server, replies)| Self { scratch, server, replies })
    }

    fn call(&mut self, line: &str, is_aided: bool) -> Result<Duration> {
        let mut call =
            json!({"tool_name": "terminal", "args": {"command": line}, "session_id": "s", "tool_call_id": "c"});
        let start = Instant::now();
        let reply = if is_aided { self.ask("pre_tool_call", call.clone())? } else { Value::Null };
        let startup = reply["startup_file"].as_str();
        let mut bash = self.scratch.command("bash");
        bash.args(["-c", &format!("eval {}\nexit", join(&[line.into()]))]).envs(startup.map(|file| ("BASH_ENV", file)));
        let output = String::from_utf8(bash.output()?.stdout)?;
        if startup.is_some() {
            self.ask("transform_terminal_output", json!({"command": line, "output": output, "returncode": 0}))?;
        }
        if is_aided {
            call["result"] = json!({"output": output, "exit_code": 0}).to_string().into();
            self.ask("transform_tool_result", call)?;
        }
        Ok(start.elapsed())
    }

    fn ask(&mut self, name: &str, arguments: Value) -> Result<Value> {
        let mut event = event(self.scratch, name, arguments);
        (event["id"], event["host"]["records"]) = (1.into(), true.into());
        self.server.send(&event.to_string())?;
        self.replies.read()
    }
}
