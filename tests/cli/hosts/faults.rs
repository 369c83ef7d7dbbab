//! What every adapter leaves alone.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{recorded, reply, reply_with, with_command};
use crate::support::Sandbox;

const HOSTS: [(&str, &str); 3] = [("claude-code", "PostToolUse"), ("codex", "PostToolUse"), ("gemini", "AfterTool")];

#[test]
fn exact_output_other_tools_and_switched_off_hooks_get_no_reply() {
    let sandbox = Sandbox::default();
    for (host, kind) in HOSTS {
        let [event, _] = recorded(&sandbox, host, kind);
        assert!(reply(&sandbox, host, &event).is_object());
        for command in ["cat build.log", "git diff", "NOISEGATE_BYPASS=1 make"] {
            assert_eq!(reply(&sandbox, host, &with_command(&event, command)), Value::Null, "{host}: {command}");
        }
        for (key, value) in
            [("tool_name", json!("Read")), ("hook_event_name", json!("Stop")), ("tool_response", json!(7))]
        {
            let mut other = event.clone();
            other[key] = value;
            assert_eq!(reply(&sandbox, host, &other), Value::Null, "{host}: {key}");
        }
        for variable in [("SQUELCH_ENABLED", "false"), ("SQUELCH_MAX_CHARS", "1"), ("SQUELCH_HOSTS_TIMEOUT_MS", "0")] {
            assert_eq!(reply_with(&sandbox, host, &event, &[variable]), Value::Null, "{host}: {variable:?}");
        }
    }
}

#[test]
fn without_evidence_a_result_has_no_hint() {
    for (host, kind) in HOSTS {
        let sandbox = Sandbox::default();
        let [event, _] = recorded(&sandbox, host, kind);
        let switched_off = reply_with(&sandbox, host, &event, &[("SQUELCH_HOSTS_EVIDENCE", "false")]);
        let not_a_folder = sandbox.write("file", "");
        let unwritable = reply_with(&sandbox, host, &event, &[("SQUELCH_DATA_DIR", not_a_folder.to_str().unwrap())]);
        for answer in [switched_off.to_string(), unwritable.to_string()] {
            assert!(answer.contains("build finished") && !answer.contains("inspect"), "{answer}");
        }
    }
}

#[test]
fn a_broken_event_ends_quietly() {
    let sandbox = Sandbox::default();
    for (host, _) in HOSTS {
        for input in [&b""[..], b"{\"tool_name\": ", b"[1]", b"null", b"\xff\xfe", &[b'['; 100_000]] {
            let run = sandbox.run(&["hook", host], input).ok();
            assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
        }
    }
}

#[test]
fn half_a_character_does_not_spoil_an_event() {
    let sandbox = Sandbox::default();
    let [event, _] = recorded(&sandbox, "claude-code", "PostToolUse");
    let text = event.to_string().replace("build finished", r"build \\ud83d \ud83d\ude00 \ud83d");
    let result = sandbox.run(&["hook", "claude-code"], text).ok().json().take();
    let result = result["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap();
    assert!(result.contains("build \\ud83d 😀 \u{fffd}"), "{result}");
}

#[test]
fn a_hook_ends_while_its_stdin_is_still_open() {
    let sandbox = Sandbox::default();
    let [event, _] = recorded(&sandbox, "gemini", "AfterTool");
    for (input, replies) in [(String::new(), false), (event.to_string(), true)] {
        let mut child =
            sandbox.command(&["hook", "gemini"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), !output.stdout.is_empty()), (Some(0), replies));
    }
}
