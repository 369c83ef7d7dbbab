use serde_json::{Value, json};

use super::{ERROR, log, reply};
use crate::support::Sandbox;

const HOST: &str = "copilot";

fn result(tool: &str, arguments: Value, text: &str) -> Value {
    let result = json!({"resultType": "success", "textResultForLlm": text});
    json!({"sessionId": "s", "toolName": tool, "toolArgs": arguments, "toolResult": result})
}

#[test]
fn a_preview_is_replaced_only_from_a_file_of_copilots() {
    let sandbox = Sandbox::default();
    for (name, is_replaced) in [("1-copilot-tool-output-2.txt", true), ("private.txt", false)] {
        let (path, ending) = (sandbox.write(name, log()), "\n<shellId: 0 completed with exit code 2>");
        let text = format!("Output too large to read at once (45 KB). Saved to: {}\nPreview{ending}", path.display());
        let answer = reply(&sandbox, HOST, &result("bash", json!({"command": "make test"}), &text));
        let text = answer["modifiedResult"]["textResultForLlm"].as_str().unwrap_or_default();
        assert_eq!(text.contains(ERROR) && text.ends_with(ending), is_replaced, "{text}");
    }
}

#[test]
fn a_shells_output_is_compacted_only_if_its_command_is_known_and_noisy() {
    let sandbox = Sandbox::default();
    let start = |(shell, command): (&str, &str)| {
        let call = json!({"toolCallId": command, "toolName": "bash", "arguments": {"command": command}});
        let notice = json!({"content": format!("<command started in background with shellId: {shell}>")});
        let started = json!({"type": "tool.execution_start", "data": call});
        let answered = json!({"type": "tool.execution_complete", "data": {"toolCallId": command, "result": notice}});
        format!("{started}\n{answered}\n")
    };
    let shells = [("1", "make build"), ("1", "cat build.log"), ("10", "make test")];
    sandbox.write(".copilot/session-state/s/events.jsonl", shells.map(start).concat());
    for (shell, is_replaced) in [("10", true), ("1", false), ("2", false)] {
        let text = format!("{}<shellId: {shell} completed with exit code 2>", log());
        let answer = reply(&sandbox, HOST, &result("read_bash", json!({"shellId": shell}), &text));
        assert_eq!(answer.is_object(), is_replaced, "{shell}");
    }
}

#[test]
fn only_a_plain_hint_is_allowed() {
    let sandbox = Sandbox::default();
    let is_allowed = |rest: &str| {
        let input = json!({"command": format!("~/.local/share/squelch/bin/squelch{rest}")});
        let event = json!({"hookName": "permissionRequest", "toolName": "bash", "toolInput": input});
        reply(&sandbox, HOST, &event) == json!({"behavior": "allow"})
    };
    for rest in
        [" inspect ev_1 2 3", " search 'a; $(b)' ev_1", " search \"it's\" --context=2", " inspect a --path '.[3]'"]
    {
        assert!(is_allowed(rest), "{rest}");
    }
    for rest in [" wrap -- id", " inspection a", "x inspect a", " inspect a > b", " inspect a; id", " inspect a\nid"] {
        assert!(!is_allowed(rest), "{rest}");
    }
    for argument in ["$(id)", "`id`", "\"$(id)\"", "<(id)", "a & id", "a | id", "\"a\\\" '\"; id; '", "'a"] {
        assert!(!is_allowed(&format!(" inspect {argument}")), "{argument}");
    }
}
