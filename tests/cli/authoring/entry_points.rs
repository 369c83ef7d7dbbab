//! A user's rule applies wherever output is compacted.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::*;

fn with_rule() -> Sandbox {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "bakes"));
    sandbox
}

#[cfg(unix)]
#[test]
fn in_wrap() {
    let sandbox = with_rule();
    sandbox.write("build.log", log());
    // A link, because a script that was just written can still be open in another test's child.
    std::os::unix::fs::symlink("/bin/sh", sandbox.home().join("acme")).unwrap();
    sandbox.write("build", "cat build.log; exit 3");
    let run = sandbox.run(&["wrap", "--", "./acme", "build"], "");
    assert!(run.code == Some(3) && counted(&run, "bakes"), "{run:?}");
}

#[test]
fn in_reduce_json() {
    let call = json!({"command": "acme build", "output": log(), "exit_code": 1});
    assert!(counted(&with_rule().run(&["reduce-json"], call.to_string()).ok(), "bakes"));
}

#[test]
fn in_a_one_shot_hook() {
    let sandbox = with_rule();
    let event = json!({
        "session_id": "s", "cwd": sandbox.home(), "hook_event_name": "PostToolUse", "tool_name": "Bash",
        "tool_input": {"command": "acme build"},
        "tool_response": {"stdout": log(), "stderr": "", "interrupted": false, "isImage": false},
    });
    assert!(counted(&sandbox.run(&["hook", "claude-code"], event.to_string()).ok(), "bakes"));
}

#[test]
fn in_a_serving_hook_that_sees_edits_and_trust_without_a_restart() {
    let sandbox = with_rule();
    install(&sandbox, &format!("project/{PROJECT}"), "acme.toml", rule("acme", "shared"));
    let mut command = sandbox.command(&["hook", "hermes", "--serve"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut events, mut replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut expect = |label: &str| {
        let result = json!({"output": log(), "exit_code": 1, "error": null}).to_string();
        let arguments = json!({
            "tool_name": "terminal", "args": {"command": "acme build"}, "result": result,
            "session_id": label, "tool_call_id": label,
        });
        let cwd = sandbox.home().join("project");
        writeln!(events, "{}", json!({"id": 1, "event": "transform_tool_result", "cwd": cwd, "arguments": arguments}))
            .unwrap();
        assert_has(&replies.next().unwrap().unwrap(), &[FACT, &format!(" {label}")]);
    };
    expect("bakes");
    sandbox.write(&format!("{USER}/acme.toml"), rule("acme", "cakes"));
    expect("cakes");
    sandbox.run(&["rules", "trust", "project"], "").ok();
    expect("shared");
    drop(events);
    assert!(server.wait().unwrap().success());
}
