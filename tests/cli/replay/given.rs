use serde_json::json;

use super::{Chat, build_log, replay};
use crate::support::Sandbox;

/// What the hook gives for [`build_log`], and the id of its record.
fn compacted(sandbox: &Sandbox) -> (String, String) {
    let event = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "./pack"},
                       "tool_response": {"stdout": build_log(), "stderr": ""}});
    let reply = sandbox.run(&["hook", "claude-code"], event.to_string()).json();
    let result = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap();
    (result.into(), result[result.find("ev_").unwrap()..][..19].into())
}

#[test]
fn what_the_agent_did_after_a_real_cut_is_told() {
    let sandbox = Sandbox::default();
    let ((result, id), line) = (compacted(&sandbox), "packed bundle_450.bin\n");
    let cut = || Chat::default().run("./pack", &result);
    for (chat, read_back, run_again) in [
        (cut().run(&format!("squelch inspect {id} 450 450"), line), true, false),
        (cut().call("mcp__squelch__squelch_inspect", json!({"evidence_id": id}), line), true, false),
        (cut().run("./pack | grep 450", line), false, true),
        (cut().run("ls", line), false, false),
    ] {
        chat.run("rm bundle_450.bin", "").save(&sandbox, "a");
        let found = replay(&sandbox, &[]);
        let expected = json!([{"number": 1, "host": "claude-code", "command": "./pack", "record": id, "chars": result.len(),
            "original_chars": build_log().len(), "read_back": read_back, "run_again": run_again}]);
        assert_eq!(found["given"]["results"], expected);
        assert_eq!(found["levels"]["careful"]["lost_leads"], u64::from(read_back || run_again));
    }
    let shown = sandbox.run(&["replay", "--show", "1"], "").ok().stdout;
    for part in ["Squelch gave the model", "   449 - packed bundle_449.bin\n", "   900   packed bundle_900.bin\n"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_cut_whose_record_is_gone_is_not_called_harmless() {
    let sandbox = Sandbox::default();
    let (result, id) = compacted(&Sandbox::default());
    Chat::default().run("./pack", &result).run(&format!("squelch cat {id}"), &build_log()).save(&sandbox, "a");
    let text = sandbox.run(&["replay"], "").ok().stdout;
    assert!(text.contains("what was lost there is unknown") && text.contains("The agent read 1 back"), "{text}");
    assert!(sandbox.run(&["replay", "--show", "1"], "").ok().stdout.contains("its record is gone"));
}
