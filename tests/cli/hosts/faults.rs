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

/// Hosts share one copy of the binary, so another host's install can replace it under hooks that are out of date.
#[test]
fn a_hook_that_is_no_longer_registered_changes_no_command() {
    let sandbox = Sandbox::default();
    for host in ["claude-code", "codex"] {
        let [event, _] = recorded(&sandbox, host, "PreToolUse");
        assert_eq!(reply(&sandbox, host, &with_command(&event, "make test")), Value::Null, "{host}");
    }
}

#[test]
fn without_evidence_a_result_has_no_hint() {
    for (host, kind) in HOSTS {
        let sandbox = Sandbox::default();
        let [event, _] = recorded(&sandbox, host, kind);
        let switched_off = reply_with(&sandbox, host, &event, &[("SQUELCH_HOSTS_EVIDENCE", "false")]);
        let answer = switched_off.to_string();
        assert!(answer.contains("build finished") && !answer.contains("inspect"), "{answer}");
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

#[test]
fn what_cannot_be_stored_is_cut_only_where_the_host_would_cut_it() {
    let sandbox = Sandbox::default();
    let not_a_folder = sandbox.write("file", "");
    let answer = |lines: usize| {
        let output: String = (0..lines).map(|step| format!("compiling unit {step} of the project\n")).collect();
        let event = serde_json::json!({
            "id": 1, "event": "transform_tool_result", "host": {"shows": 50_000},
            "arguments": {"tool_name": "terminal", "args": {"command": "make"}, "result": output},
        });
        reply_with(&sandbox, "hermes", &event, &[("SQUELCH_DATA_DIR", not_a_folder.to_str().unwrap())])["result"].take()
    };
    assert_eq!(answer(1_000), Value::Null);
    assert!(answer(2_000).as_str().is_some_and(|result| result.len() < 4_000 && !result.contains("inspect")));
}

#[test]
fn a_broken_rule_is_reported_to_the_person() {
    for (host, kind) in HOSTS {
        let sandbox = Sandbox::default();
        sandbox.write(".config/squelch/rules/broken.toml", "id=");
        let [event, _] = recorded(&sandbox, host, kind);
        let answer = reply_with(&sandbox, host, &event, &[]);
        assert!(answer["systemMessage"].as_str().is_some_and(|text| text.contains("broken.toml")), "{host}: {answer}");
    }
}
