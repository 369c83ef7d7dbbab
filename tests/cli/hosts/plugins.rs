//! OpenCode and Pi, through the events that their plugins send.

use serde_json::{Value, json};

use super::{ERROR, follow_hint, log, reply, reply_with};
use crate::support::Sandbox;

fn result(text: &str, more: Value) -> Value {
    let mut event = json!({"event": "result", "session_id": "s", "tool": "bash", "command": "make test", "text": text});
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    event
}

/// Each host's event for an output of which it shows only `end`.
fn cut(end: &str, path: &str) -> [(&'static str, Value); 2] {
    let known = || json!({"exit_code": 2, "saved_to": path});
    let notice = format!("[Showing lines 9-10 of 10. Full output: {path}]");
    [
        ("opencode", result(&format!("...output truncated...\n\nFull output saved to: {path}\n\n{end}"), known())),
        ("pi", result(&format!("{end}\n\n{notice}\n\nCommand exited with code 2"), known())),
    ]
}

#[test]
fn a_saved_output_is_used_only_if_it_ends_as_the_host_says() {
    let sandbox = Sandbox::default();
    let path = sandbox.write("saved", log());
    for (host, event) in cut("compiling after_999.o\n", path.to_str().unwrap()) {
        let answer = reply(&sandbox, host, &event);
        let text = answer["text"].as_str().unwrap();
        assert!(text.contains(ERROR) && text.ends_with("code 2"), "{text}");
        assert!(follow_hint(&sandbox, text).contains("compiling before_990.o"));
    }
    let changed = cut("compiling [hidden by another plugin]\n", path.to_str().unwrap());
    for (host, event) in changed.into_iter().chain(cut(&log(), "/no/such/file")) {
        assert_eq!(reply(&sandbox, host, &event), Value::Null, "{host}");
    }
}

#[test]
fn another_tools_result_is_paged_only_when_lean() {
    let sandbox = Sandbox::default();
    let hits: String = (0..3_000).map(|hit| format!("src/file_{}.rs:{hit}: let found = {hit};\n", hit / 50)).collect();
    for (tool, level, is_paged) in [("grep", "careful", false), ("grep", "lean", true), ("read", "lean", false)] {
        let event = result(&hits, json!({"tool": tool, "command": null}));
        let answer = reply_with(&sandbox, "pi", &event, &[("SQUELCH_LEVEL", level)]);
        assert_eq!(answer["text"].is_string(), is_paged, "{tool} at {level}");
    }
}

#[test]
fn a_lasting_process_answers_every_line_in_order() {
    let sandbox = Sandbox::default();
    let long = result(&log(), json!({"exit_code": 0})).to_string().replace("before_1.o", r"\ud83d");
    let lines = ["{", "", r#"{"event": "forget", "session_id": "s"}"#, &long, r#"{"event": "of a later release"}"#];
    let run = sandbox.run(&["hook", "opencode", "--serve"], lines.join("\n")).ok();
    let changes: Vec<bool> = run.stdout.lines().map(|line| line != "null").collect();
    assert_eq!(changes, [false, false, false, true, false]);
}

#[test]
fn nothing_is_folded_against_what_came_before_a_compaction() {
    let source: String = (0..170).map(|step| format!("def step_{step}(): return {step} * factor_{step}\n")).collect();
    let read = result(&source, json!({"command": "cat steps.py", "exit_code": 0}));
    let shell =
        json!({"resultType": "success", "textResultForLlm": source + "<shellId: 0 completed with exit code 0>"});
    let in_copilot =
        json!({"sessionId": "s", "toolName": "bash", "toolArgs": {"command": "cat steps.py"}, "toolResult": shell});
    for (host, read, compaction) in [
        ("pi", read, json!({"event": "forget", "session_id": "s"})),
        ("copilot", in_copilot, json!({"sessionId": "s", "trigger": "auto"})),
    ] {
        let sandbox = Sandbox::default();
        let is_changed = |event| reply_with(&sandbox, host, event, &[("SQUELCH_LEVEL", "lean")]).is_object();
        assert_eq!([&read, &read, &compaction, &read].map(is_changed), [false, true, false, false], "{host}");
    }
}

#[test]
fn openclaws_own_lines_stay_around_a_result_and_a_lost_end_is_told() {
    let sandbox = Sandbox::default();
    let ask = |text: String, more: Value| {
        let answer = reply(&sandbox, "openclaw", &result(&text, more));
        answer["text"].as_str().map(String::from)
    };
    let notice = "[earlier output was discarded at the retention cap and cannot be recovered]\n\n";
    for (head, foot, more) in [
        ("", "\n\n(Command exited with code 2)", json!({"exit_code": 2})),
        (notice, "\n\nCommand timed out after 2 seconds.\n\nVerify the state.", json!({"state": "failed"})),
        ("", "\n\nProcess still running.", json!({"tool": "process", "state": "running"})),
    ] {
        let text = ask(format!("{head}{}{foot}", log().trim()), more).unwrap();
        assert!(text.starts_with(head) && text.contains(ERROR) && text.ends_with(foot) && text.len() < 4000, "{text}");
    }
    assert!(ask(log(), json!({"is_cut": true})).unwrap().contains("already cut the end"));
    // Where no hint can be followed, only what OpenClaw would have cut is cut.
    let out_of_reach = || json!({"exit_code": 0, "is_out_of_reach": true});
    assert_eq!(ask(log(), out_of_reach()), None);
    assert!(!ask(log().repeat(2), out_of_reach()).unwrap().contains("inspect"));
}
