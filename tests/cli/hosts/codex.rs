use serde_json::{Value, json};

use super::{BUDGET, ERROR, fixture, follow_hint, recorded, reply, with_command};
use crate::support::Sandbox;

const HOST: &str = "codex";

fn write_transcript(sandbox: &Sandbox, event: &Value, text: &str) {
    sandbox.write(event["transcript_path"].as_str().unwrap(), text);
}

fn result(sandbox: &Sandbox, event: &Value) -> String {
    let answer = reply(sandbox, HOST, event);
    assert_eq!(answer["continue"], false);
    answer["stopReason"].as_str().unwrap().into()
}

#[test]
fn the_transcript_gives_the_exit_code_and_the_middle_that_codex_cut() {
    let sandbox = Sandbox::default();
    let [built, failed] = recorded(&sandbox, HOST, "PostToolUse");
    assert!(!failed["tool_response"].as_str().unwrap().contains(ERROR));
    assert!(result(&sandbox, &failed).contains("[squelch: Codex had already cut the middle of this output]"));
    write_transcript(&sandbox, &built, &fixture(&sandbox, "codex-transcript"));
    assert!(result(&sandbox, &built).starts_with("Process exited with code 0\n"));
    let result = result(&sandbox, &failed);
    assert!(result.starts_with("Process exited with code 2\n") && result.contains(ERROR) && result.len() <= BUDGET);
    assert!(!result.contains("already cut"));
    assert!(follow_hint(&sandbox, &result).contains("compiling"));
}

#[test]
fn an_exit_code_that_is_not_in_the_transcripts_tail_is_said_to_be_unknown() {
    let sandbox = Sandbox::default();
    let [built, _] = recorded(&sandbox, HOST, "PostToolUse");
    let unknown = "[squelch: Codex did not say what the exit code was]\n";
    assert!(result(&sandbox, &built).starts_with(unknown));

    let transcript = fixture(&sandbox, "codex-transcript");
    let record = transcript.lines().find(|line| line.contains("CommandExecution")).unwrap();
    for (size, is_unknown) in [(4 << 20, false), ((4 << 20) + 1, true)] {
        write_transcript(&sandbox, &built, &format!("{record}\n{}", " ".repeat(size - record.len() - 1)));
        assert_eq!(result(&sandbox, &built).starts_with(unknown), is_unknown);
    }
}

#[test]
fn a_command_is_wrapped_unless_it_asks_for_a_terminal() {
    let sandbox = Sandbox::default();
    let [event, _] = recorded(&sandbox, HOST, "PreToolUse");
    let transcript = fixture(&sandbox, "codex-transcript");
    write_transcript(&sandbox, &event, &transcript);
    let output = reply(&sandbox, HOST, &event)["hookSpecificOutput"].take();
    assert_eq!(output["permissionDecision"], "allow");
    assert!(output["updatedInput"]["command"].as_str().unwrap().contains(" wrap --store --source codex "));

    write_transcript(&sandbox, &event, &transcript.replace(r#"\"login\": false"#, r#"\"tty\": true"#));
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
}

#[test]
fn a_command_that_a_rule_may_match_is_not_wrapped() {
    let sandbox = Sandbox::default();
    let event = with_command(&recorded(&sandbox, HOST, "PreToolUse")[0], "cd app && make test");
    for (rules, is_wrapped) in [
        (r#"prefix_rule(pattern=["make"], decision="forbidden")"#, false),
        ("prefix_rule(\n  decision = 'prompt', # why\n  pattern = ['/usr/bin/make', ['all', 'test']],\n)", false),
        (r#"prefix_rule(["make", "test"])"#, false),
        (r#"prefix_rule(pattern = [TOOL], decision = "forbidden")"#, false),
        (r#"prefix_rule(pattern = ["x"] * 0 + ["make"])"#, false),
        (r#"prefix_rule(pattern=["make", ["deploy", "install"]], not_match=["make test"])"#, true),
        (r#"# prefix_rule(pattern=["make"])"#, true),
    ] {
        sandbox.write(".codex/rules/default.rules", rules);
        assert_eq!(reply(&sandbox, HOST, &event).is_object(), is_wrapped, "{rules}");
    }
    sandbox.write("project/.codex/rules/team.rules", r#"prefix_rule(pattern=["make"], decision="prompt")"#);
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
}

#[test]
fn the_projects_rules_hold_for_a_call_outside_the_project() {
    let sandbox = Sandbox::default();
    let [mut event, _] = recorded(&sandbox, HOST, "PreToolUse");
    let start = json!({"type": "session_meta", "payload": {"cwd": event["cwd"]}});
    write_transcript(&sandbox, &event, &format!("{start}\n{}", fixture(&sandbox, "codex-transcript")));
    event["cwd"] = json!(sandbox.home().join("elsewhere"));
    assert!(reply(&sandbox, HOST, &event).is_object());
    sandbox.write("project/.codex/rules/team.rules", r#"prefix_rule(pattern=["make"], decision="forbidden")"#);
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
    event["transcript_path"] = Value::Null;
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
}

#[test]
fn a_scripts_call_and_a_result_of_the_start_up_file_are_neither_cut_nor_counted() {
    let sandbox = Sandbox::default();
    let stats = || sandbox.run(&["stats", "--json"], "").ok().stdout;
    let (before, [built, _]) = (stats(), recorded(&sandbox, HOST, "PostToolUse"));
    let cut_before = format!("[squelch: lines 1-9 cut]\n{}", built["tool_response"].as_str().unwrap());
    for (key, value) in [("tool_use_id", "exec-1"), ("tool_response", &cut_before)] {
        let mut event = built.clone();
        event[key] = value.into();
        assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
    }
    assert_eq!(stats(), before);
}

#[test]
fn an_output_whose_middle_codex_dropped_is_not_said_to_be_kept() {
    let sandbox = Sandbox::default();
    let [_, failed] = recorded(&sandbox, HOST, "PostToolUse");
    assert!(result(&sandbox, &failed).contains("saved only in part"));
}
