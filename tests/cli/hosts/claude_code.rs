use serde_json::{Value, json};

use super::{BUDGET, ERROR, follow_hint, recorded, reply, reply_with, with_command};
use crate::support::{Sandbox, feed};

const HOST: &str = "claude-code";

#[test]
fn a_noisy_success_shrinks_and_keeps_the_other_fields() {
    let sandbox = Sandbox::default();
    let [event, _] = recorded(&sandbox, HOST, "PostToolUse");
    let mut response = reply(&sandbox, HOST, &event)["hookSpecificOutput"]["updatedToolOutput"].take();
    let result = std::mem::replace(&mut response["stdout"], event["tool_response"]["stdout"].clone());
    let result = result.as_str().unwrap();
    assert_eq!(response, event["tool_response"]);
    assert!(result.len() <= BUDGET && result.contains("build finished"), "{result}");
    assert!(follow_hint(&sandbox, result).contains("compiling unit_"));
}

#[test]
fn the_full_output_file_is_read_and_without_it_the_original_stands() {
    let sandbox = Sandbox::default();
    let [_, event] = recorded(&sandbox, HOST, "PostToolUse");
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);

    let start = event["tool_response"]["stdout"].as_str().unwrap();
    sandbox
        .write(event["tool_response"]["persistedOutputPath"].as_str().unwrap(), format!("{start}\n{ERROR}\n{start}"));
    let response = reply(&sandbox, HOST, &event)["hookSpecificOutput"]["updatedToolOutput"].take();
    assert!(response["stdout"].as_str().unwrap().contains(ERROR));
    assert_eq!((response.get("persistedOutputPath"), response.get("persistedOutputSize")), (None, None));
    assert_eq!(reply(&sandbox, HOST, &with_command(&event, "cat build.log")), Value::Null);
}

#[test]
fn images_and_unfinished_commands_are_left_alone() {
    let sandbox = Sandbox::default();
    for (key, value) in [("isImage", json!(true)), ("interrupted", json!(true)), ("backgroundTaskId", json!("b1"))] {
        let [mut event, _] = recorded(&sandbox, HOST, "PostToolUse");
        event["tool_response"][key] = value;
        assert_eq!(reply(&sandbox, HOST, &event), Value::Null, "{key}");
    }
}

#[test]
fn doctor_reads_the_local_settings_of_a_worktrees_main_checkout() {
    let sandbox = Sandbox::default();
    let make = "git init -q main && cd main && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty";
    feed(sandbox.program("sh").args(["-c", &format!("{make} && git worktree add -q ../project")]), "").ok();
    sandbox.run(&["install", HOST], "").ok();
    let doctor = || feed(sandbox.command(&["doctor"]).current_dir(sandbox.home().join("project")), "");
    doctor().ok();
    sandbox.write("main/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert!(doctor().stdout.contains("`disableAllHooks` is true in"));
}

#[test]
fn what_wrap_has_cut_is_not_cut_again() {
    let sandbox = Sandbox::default();
    let [event, _] = recorded(&sandbox, HOST, "PostToolUse");
    for (line, is_cut) in [("make build", true), ("/opt/squelch wrap --store -- make build", false)] {
        assert_eq!(reply(&sandbox, HOST, &with_command(&event, line)).is_object(), is_cut, "{line}");
    }
}

#[test]
fn doctor_finds_a_project_that_switches_hooks_off() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", HOST], "").ok();
    sandbox.write("project/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    let run = feed(sandbox.command(&["doctor"]).current_dir(sandbox.home().join("project")), "");
    assert!(run.code == Some(1) && run.stdout.contains("`disableAllHooks` is true in"), "{run:?}");
}

#[test]
fn the_lean_level_pages_a_search_tool_s_result() {
    let sandbox = Sandbox::default();
    let hits: String = (0..900).map(|n| format!("src/file_{}.rs:{n}:    let ledger_{n} = open();\n", n / 30)).collect();
    let [mut event, _] = recorded(&sandbox, HOST, "PostToolUse");
    (event["tool_name"], event["tool_response"]) = ("Grep".into(), json!({"mode": "content", "content": hits}));
    assert_eq!(reply(&sandbox, HOST, &event), Value::Null);
    let paged = reply_with(&sandbox, HOST, &event, &[("SQUELCH_LEVEL", "lean")]);
    let page = paged["hookSpecificOutput"]["updatedToolOutput"]["content"].as_str().unwrap();
    assert!(page.len() < hits.len() / 2 && follow_hint(&sandbox, page).contains("ledger_"), "{page}");
}

#[test]
fn an_mcp_result_is_paged_in_its_longest_text_and_a_read_never() {
    let sandbox = Sandbox::default();
    let rows = json!((0..900).map(|n| json!({"id": n, "state": "open"})).collect::<Vec<_>>()).to_string();
    let [mut event, _] = recorded(&sandbox, HOST, "PostToolUse");
    let mut replaced = |tool: &str, response: Value| {
        (event["tool_name"], event["tool_response"]) = (tool.into(), response);
        reply_with(&sandbox, HOST, &event, &[("SQUELCH_LEVEL", "lean")])["hookSpecificOutput"]["updatedToolOutput"]
            .clone()
    };
    let is_page = |text: &Value| text.as_str().is_some_and(|text| text.contains("is an array of 900"));
    let note = json!({"type": "text", "text": "Found 900."});
    let blocks = replaced("mcp__desk__tickets", json!([note, {"type": "text", "text": rows}]));
    assert!(blocks[0] == note && is_page(&blocks[1]["text"]), "{blocks}");
    assert!(is_page(&replaced("mcp__desk__tickets", json!(rows))));
    assert_eq!(replaced("Read", json!({"type": "text", "file": {"content": rows}})), Value::Null);
    assert!(!sandbox.run(&["stats"], "").ok().stdout.contains("(unknown)"));
}

#[test]
fn nothing_is_folded_against_a_result_that_reads_have_pushed_far_back() {
    let source: String = (0..80).map(|n| format!("let value_{n} = compute({n});\n")).collect();
    for (read_lines, is_folded) in [(10, true), (20_000, false)] {
        let sandbox = Sandbox::default();
        let [mut event, _] = recorded(&sandbox, HOST, "PostToolUse");
        let mut call = |tool: &str, input: Value, response: Value| {
            (event["tool_name"], event["tool_input"], event["tool_response"]) = (tool.into(), input, response);
            reply_with(&sandbox, HOST, &event, &[("SQUELCH_LEVEL", "lean")])
        };
        call("Bash", json!({"command": "cat a.rs"}), json!({"stdout": source, "stderr": ""}));
        call("Read", json!({"file_path": "b.txt"}), json!({"file": {"content": "another line\n".repeat(read_lines)}}));
        let again = call("Bash", json!({"command": "head -90 a.rs"}), json!({"stdout": source, "stderr": ""}));
        assert_eq!(again.to_string().contains("exactly as shown earlier"), is_folded, "{again}");
    }
}

#[test]
fn a_session_s_start_forgets_only_its_own_agent_and_leaves_one_line_for_the_shell() {
    use squelch::conversation::{ConversationId, Conversations, Topic};
    let sandbox = Sandbox::default();
    let state = Conversations::Folder(sandbox.home().join(".local/share/squelch/conversations"));
    let ids = ["", "helper"].map(|agent| ConversationId::new(HOST, "s1", agent).unwrap());
    let file = sandbox.write("environment", "export MINE=1");
    for (name, source) in [("SessionStart", "compact"), ("SessionStart", "resume"), ("PreCompact", "")] {
        ids.iter().for_each(|id| state.update(id, Topic::Runs, |_| b"state".into()));
        let event = json!({"hook_event_name": name, "source": source, "session_id": "s1", "transcript_path": "t"});
        let variables = [("CLAUDE_ENV_FILE", &*file), ("CLAUDE_CODE_TMPDIR", sandbox.home())];
        let variables = variables.map(|(name, path)| (name, path.to_str().unwrap()));
        assert_eq!(reply_with(&sandbox, HOST, &event, &variables), Value::Null);
        assert_eq!(ids.each_ref().map(|id| state.read(id, Topic::Runs).is_empty()), [true, false]);
    }
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.starts_with("export MINE=1\n") && text.lines().count() == 2, "{text}");

    // Under a script or an output file of another shape, the line does nothing.
    sandbox.write("Makefile", "test:\n\t@seq 9000; exit 1\n");
    sandbox.write("tasks/keep", "");
    for (script, output, is_cut) in [
        (": && eval 'cat Makefile; make test' && pwd -P", "tasks/a.output", true),
        (": && eval 'cat Makefile; make test' && pwd -P", "mine.output", false),
        ("cat Makefile; make test", "tasks/b.output", false),
    ] {
        let mut shell = sandbox.program("sh");
        shell.args(["-c", r#"bash -c "$1" >>"$2" 2>&1"#, "sh", &format!("{text}{script}"), output]);
        assert_eq!(feed(shell.env("SQUELCH_HOSTS_TIMEOUT_MS", "120000"), "").code, Some(2));
        let output = std::fs::read_to_string(sandbox.home().join(output)).unwrap();
        assert_eq!((output.contains("squelch"), output.contains("\n4500\n")), (is_cut, !is_cut), "{script}");
    }
}
