//! What each of Codex's two routes adds to a call that has nothing to cut.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::expect::Expect;
use crate::measure::{Job, Stdin, interleave};
use crate::report::{Report, Verdict, time};
use crate::scratch::Scratch;

const ROUNDS: usize = 201;
const TARGET: Duration = Duration::from_millis(3);

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    report.table(
        "A call in Codex with nothing to cut",
        "A copy of `setsid` stands for Codex. A hook runs only once it is trusted, and then adds to the start-up file.",
        &["Route", "Without", "With", "Added", "Target"],
    )?;
    let Ok(setsid) = which::which("setsid") else { return Ok(report.text("`setsid` is not on PATH.")?) };
    std::fs::copy(setsid, scratch.home().join("codex"))?;
    ensure!(scratch.command(&scratch.squelch).args(["install", "codex"]).output()?.status.success(), "cannot install");
    write_transcript(scratch)?;
    let output = Stdin::file(scratch, "short.log", "3 passed\n")?;
    let shell = |bash_env: &str, line: &str| {
        let variables = [bash_env, "SHLVL=1", "CODEX_TOOL_CALL_ID=exec-1", "CODEX_SESSION_ID=s", "CODEX_THREAD_ID=s"];
        Job::peer(scratch, "env", &[&variables[..], &["./codex", "-fw", "bash", "-c", line]].concat(), output.clone())
    };
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "cwd": scratch.home(), "tool_name": "Bash",
        "tool_use_id": "exec-1", "tool_input": {"command": "cat"}, "tool_response": "3 passed\n",
    });
    let event = Stdin::file(scratch, "event.json", &event.to_string())?;
    let hook = ["-c", "~/.local/share/squelch/bin/squelch hook codex || true"];
    let both = |line: &str| [shell("BASH_ENV=", line), shell("BASH_ENV=~/.codex/squelch.sh", line)];
    let after_snapshot = |line| both(&format!("__CODEX_SNAPSHOT_OVERRIDE_0=\nexec bash -c '{line}'"));
    for (route, jobs, expect) in [
        ("Start-up file, one command", after_snapshot("cat"), Expect::Original),
        ("Start-up file, a chain", after_snapshot("cd . && cat"), Expect::Original),
        ("Start-up file, shell snapshots off", both("cat"), Expect::Original),
        (
            "Hook",
            [Job::peer(scratch, "true", &[], event.clone()), Job::peer(scratch, "bash", &hook, event)],
            Expect::Silence,
        ),
    ] {
        let [Some(without), Some(with)] = &jobs else { continue };
        let runs = interleave(&[without, with], ROUNDS)?;
        let (without, with) = (runs[0].usage.wall, runs[1].usage.wall);
        let added = with.saturating_sub(without);
        let verdict =
            expect.judge(&runs[1], 0).map_or_else(Verdict::Wrong, |_| Verdict::of(&[("time", added <= TARGET)]));
        report.row(&[route, &time(without), &time(with), &time(added), &time(TARGET)], verdict)?;
    }
    Ok(())
}

/// A long session, in which the script that runs the measured lines is open.
fn write_transcript(scratch: &Scratch) -> Result<()> {
    let record = |payload| format!("{}\n", json!({"type": "response_item", "payload": payload}));
    let script = "for (const cmd of ['cat', 'cd . && cat']) text(await tools.exec_command({cmd}))";
    let call = record(json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": script}));
    let output = format!("Script completed\n{}", "test cart::total ... ok\n".repeat(200));
    let result = record(json!({"type": "custom_tool_call_output", "call_id": "c", "output": output}));
    let day = scratch.home().join(".codex/sessions/2026/01/01");
    std::fs::create_dir_all(&day)?;
    Ok(std::fs::write(day.join("rollout-s.jsonl"), format!("{call}{result}").repeat(2_000) + &call)?)
}
