use serde_json::Value;

use super::{BUDGET, ERROR, fixture, follow_hint, recorded, reply};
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
fn a_scripts_call_is_neither_cut_nor_counted() {
    let sandbox = Sandbox::default();
    let stats = || sandbox.run(&["stats", "--json"], "").ok().stdout;
    let (before, [mut built, _]) = (stats(), recorded(&sandbox, HOST, "PostToolUse"));
    built["tool_use_id"] = "exec-1".into();
    assert_eq!(reply(&sandbox, HOST, &built), Value::Null);
    assert_eq!(stats(), before);
}

#[test]
fn an_output_whose_middle_codex_dropped_is_not_said_to_be_kept() {
    let sandbox = Sandbox::default();
    let [_, failed] = recorded(&sandbox, HOST, "PostToolUse");
    assert!(result(&sandbox, &failed).contains("saved only in part"));
}
