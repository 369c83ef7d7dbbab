use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Server, failed, record_id};
use crate::envelope::{ERROR, assert_compacted, log};
use crate::support::feed;

impl Server {
    pub(super) fn propose(&mut self, args: Value) -> Value {
        self.ask(
            "pre_tool_call",
            json!({"tool_name": "terminal", "args": args, "session_id": "s1", "tool_call_id": "c1"}),
        )
    }

    fn check(&mut self, proposal: &Value, flags: Value) -> Value {
        self.ask(
            "rewrite_check",
            json!({"proposal": proposal, "flags": flags, "session_id": "s1", "tool_call_id": "c1"}),
        )
    }

    /// The command that Hermes would run in this one's place, if its checks note neither.
    fn rewrite(&mut self, command: &str) -> Option<String> {
        let proposal = self.propose(json!({"command": command})).get("proposal")?.clone();
        let reply = self.check(&proposal, json!({"original": [], "rewritten": []}));
        reply["result"]["args"]["command"].as_str().map(String::from)
    }

    pub(super) fn script(&self, name: &str, body: &str) -> String {
        let path = self.sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path.to_str().unwrap().into()
    }

    /// Runs a line as Hermes would, with a `make` that fails, and gives the terminal's result.
    fn shell(&self, line: &str) -> Value {
        self.sandbox.write("build.log", log(600));
        self.script("bin/make", "cat build.log; exit 2");
        let line = format!("PATH=$HOME/bin:$PATH; {line}");
        let run = feed(self.sandbox.program("bash").args(["-c", &line]), "");
        json!({"output": run.stdout.trim(), "exit_code": run.code, "error": null})
    }

    pub(super) fn declined(&mut self) -> Value {
        self.slash_json("stats")["rewrites"]["declined"].take()
    }
}

#[test]
fn a_rewritten_command_stores_for_its_conversation_and_is_not_compacted_twice() {
    let mut server = Server::start();
    let line = server.rewrite("make test").unwrap();
    assert!(line.starts_with(": squelch && "), "{line}");
    let result = server.shell(&line);
    assert_compacted(&result["output"]);
    assert_eq!(result["exit_code"], 2);

    let reply = server.transform("terminal", json!({"command": line}), &result.to_string());
    assert_eq!((&reply["result"], &reply["ran"]["command"]), (&Value::Null, &json!("make test")));
    let range = json!({"evidence_id": record_id(&result["output"]), "start_line": 300, "end_line": 300});
    assert!(server.tool("squelch_inspect", range.clone(), "s1").contains(ERROR));
    assert!(!server.tool("squelch_inspect", range, "s2").contains(ERROR));
    let explained = server.slash("explain");
    assert!(explained.starts_with("$ make test\n") && explained.contains(ERROR), "{explained}");
}

#[test]
fn two_wrapped_commands_in_a_line_are_not_cut_again() {
    let mut server = Server::start();
    let line = server.rewrite("make test; seq -f 'line %g of another log' 2000; make check").unwrap();
    let result = server.shell(&line);
    assert_eq!(result["output"].as_str().unwrap().matches(ERROR).count(), 2);
    assert_eq!(server.terminal(&line, &result), Value::Null);
}

#[test]
fn when_the_original_runs_after_all_the_late_hook_compacts_it() {
    let mut server = Server::start();
    let line = server.rewrite("make test").unwrap();
    let result = server.shell(&format!("make() {{ command make; }}; {line}"));
    assert_eq!(result, failed(log(600).trim()));
    assert_compacted(&server.terminal(&line, &result)["output"]);
}

#[test]
fn a_run_that_hermes_blocked_or_has_recorded_is_not_reported() {
    let mut server = Server::start();
    for result in [
        json!({"output": "", "exit_code": -1, "error": "BLOCKED"}),
        json!({"output": "", "exit_code": 0, "verification_evidence": {"status": "passed"}}),
    ] {
        let line = server.rewrite("make test").unwrap();
        assert_eq!(server.transform("terminal", json!({"command": line}), &result.to_string()).get("ran"), None);
    }
}

#[test]
fn the_kind_of_call_and_the_backend_can_rule_a_rewrite_out() {
    let mut server = Server::start();
    for args in [
        json!({"command": "make", "background": true}),
        json!({"command": "make", "pty": "true"}),
        json!({"command": "cat a"}),
    ] {
        assert_eq!(server.propose(args).get("proposal"), None);
    }
    assert!(server.propose(json!({"command": "make", "background": false, "pty": null}))["proposal"].is_object());
    let nested = json!({"tool_name": "terminal", "args": {"command": "make"}, "session_id": "", "tool_call_id": ""});
    assert_eq!(server.ask("pre_tool_call", nested).get("proposal"), None);
    assert_eq!(
        server.ask("pre_tool_call", json!({"tool_name": "other", "args": {"command": "make"}})).get("proposal"),
        None
    );

    for (backend, allowed, rewrites) in [
        (json!("ssh"), "", false),
        (json!("ssh"), "local, SSH", true),
        (json!("docker"), "all", true),
        (Value::Null, "all", false),
    ] {
        server.common["host"]["backend"] = backend;
        server.set("RTK_HERMES_BACKENDS", allowed);
        let line = server.rewrite("make");
        assert_eq!(line.is_some(), rewrites);
        assert!(line.is_none_or(|line| line.contains("/usr/local/bin/squelch") && !line.contains("hermes home")));
    }
    let expected = json!({"no_equivalent": 1, "background_or_pty": 2, "inside_execute_code": 1, "other_backend": 2});
    assert_eq!(server.declined(), expected);
}

#[test]
fn any_flag_and_any_doubt_about_the_lists_keeps_the_original() {
    let mut server = Server::start();
    let proposal = server.propose(json!({"command": "make"}))["proposal"].take();
    for flags in [
        json!({"original": ["deny"], "rewritten": []}),
        json!({"original": [], "rewritten": ["dangerous"]}),
        json!({"original": ["dangerous"], "rewritten": ["dangerous"]}),
        json!({"original": null, "rewritten": []}),
        json!({}),
    ] {
        assert_eq!(server.check(&proposal, flags)["result"], Value::Null);
    }
    let hooks = "hooks:\n  pre_tool_call:\n    - command: ./policy\n";
    for (config, in_place, rewrites) in [
        ("", false, true),
        ("approvals:\n  deny: []\ncommand_allowlist:\n", false, true),
        ("approvals: [unclosed", false, false),
        ("approvals:\n  deny: make*\n", false, false),
        ("command_allowlist: make\n", false, false),
        (hooks, false, true),
        (hooks, true, false),
    ] {
        server.sandbox.write("hermes home/config.yaml", config);
        server.common["host"]["edits_in_place"] = in_place.into();
        assert_eq!(server.rewrite("make").is_some(), rewrites, "{config}");
    }
    assert_eq!(server.declined(), json!({"flagged": 3, "approvals_unreadable": 5, "shell_hook": 1}));
}

#[test]
fn a_call_that_the_guard_asks_about_is_not_rewritten() {
    let looping = format!("make test NOTE='{}'", "I will now run the tests again to be sure.\n".repeat(400));
    let reply = Server::start().propose(json!({"command": looping}));
    assert_eq!((&reply["result"]["action"], reply.get("proposal")), (&json!("approve"), None));
}

#[test]
fn modes_and_the_marker_follow_rtk_hermes_variables() {
    let mut server = Server::start();
    server.set("RTK_HERMES_PREVIEW_MARKER", "false");
    assert!(!server.rewrite("make").unwrap().starts_with(':'));

    server.set("RTK_HERMES_MODE", "suggest");
    let proposal = server.propose(json!({"command": "make private-target"}))["proposal"].take();
    let reply = server.check(&proposal, json!({"original": [], "rewritten": []}));
    assert!(reply["result"].is_null() && reply["log"]["message"].as_str().unwrap().contains("-- make private-target"));

    server.set("RTK_HERMES_MODE", "off");
    assert_eq!(server.propose(json!({"command": "make"})).get("proposal"), None);
    assert_eq!(
        server.slash_json("stats")["rewrites"],
        json!({"seen": 2, "rewritten": 1, "suggested": 1, "declined": {}})
    );
    server.slash("reset-stats");
    assert_eq!(server.slash_json("stats")["rewrites"]["seen"], 0);
}

#[test]
fn a_delegate_s_exit_code_decides() {
    let mut server = Server::start();
    let delegate = server.script("rtk", r#"[ "$1" = rewrite ] && eval "$2""#);
    server.set("SQUELCH_REWRITE_DELEGATE", &delegate);
    for (line, expected) in [
        ("echo rtk git status; exit 0", Some(": RTK && rtk git status")),
        ("echo rtk read a; exit 3", Some(": RTK && rtk read a")),
        ("echo rtk a; exit 1", None),
        ("exit 0", None),
        ("echo \"$2\"", None),
        (": RTK && echo again", None),
        ("NOISEGATE_BYPASS=1 echo rtk a", None),
        ("echo rtk a; exit 2", None),
        ("echo rtk a; exit 4", None),
        ("echo rtk a; kill -9 $$", None),
    ] {
        assert_eq!(server.rewrite(line).as_deref(), expected, "{line}");
    }
    assert_eq!(server.propose(json!({"command": "exit 9"}))["log"]["level"], "warning");
    server.set("RTK_HERMES_TIMEOUT_MS", "20");
    assert_eq!(server.rewrite("exec sleep 600"), None);
    server.set("SQUELCH_REWRITE_DELEGATE", "no-such-rtk");
    assert_eq!(server.rewrite("git status"), None);
    let expected =
        json!({"no_equivalent": 5, "timed_out": 1, "delegate_denied": 1, "delegate_missing": 1, "delegate_failed": 3});
    assert_eq!(server.declined(), expected);
}
