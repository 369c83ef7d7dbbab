use serde_json::Value;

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
