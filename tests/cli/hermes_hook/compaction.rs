use serde_json::{Value, json};

use super::{Server, failed, record_id};
use crate::envelope::{ERROR, assert_compacted, log};

/// What Hermes shows of a long output.
fn cut_by_hermes(text: &str) -> String {
    let (head, tail) = (&text[..2_000], &text[text.len() - 3_000..]);
    format!("{head}\n\n... [OUTPUT TRUNCATED - 12,345 chars omitted out of 17,345 total] ...\n\n{tail}")
}

fn spilled(server: &Server, whole: &str, file: &str) -> Value {
    let mut result = failed(&cut_by_hermes(whole));
    result["full_output_path"] = json!(server.sandbox.write("hermes home/cache/terminal-output/out.log", file));
    result["output_total_chars"] = whole.len().into();
    result
}

fn capped(text: &str, cap: usize) -> String {
    format!("{}\n... [spill capped at {cap} chars] ...\n", &text[..cap])
}

fn stored_text(server: &Server, output: &Value) -> String {
    server.sandbox.run(&["--hermes-home", "hermes home", "cat", &record_id(output)], "").ok().stdout
}

#[test]
fn a_result_keeps_its_other_keys_and_the_same_result_gets_the_same_reply() {
    let mut server = Server::start();
    let mut result = failed(&log(600));
    result["hint"] = "from a later Hermes".into();
    let new = server.terminal("make", &result);
    assert_compacted(&new["output"]);
    assert!(["exit_code", "error", "hint"].iter().all(|&key| new[key] == result[key]));
    assert_eq!(server.terminal("make", &result), new);
    assert_eq!(server.terminal("make", &new), Value::Null);
}

#[test]
fn many_short_lines_are_over_budget_too() {
    let mut server = Server::start();
    let output = "step is done\n".repeat(250);
    assert!(server.terminal("make", &failed(&output))["output"].as_str().unwrap().lines().count() <= 160);
}

#[test]
fn the_host_s_arguments_beat_the_payload_s() {
    let mut server = Server::start();
    let claims = |command: &str| json!({"output": log(600), "exit_code": 1, "command": command});
    assert_compacted(&server.terminal("make", &claims("cat a.py"))["output"]);
    assert_eq!(server.terminal("cat a.py", &claims("make")), Value::Null);

    let mut is_changed =
        |tool: &str, result: Value| server.transform(tool, json!({}), &result.to_string())["result"].is_string();
    assert!(!is_changed("read_file", json!({"tool_name": "terminal", "output": log(600)})));
    assert!(is_changed("", json!({"tool_name": "terminal", "output": log(600)})));
    assert!(is_changed("", claims("make")));
    assert!(!is_changed("", json!({"tool_name": "read_file", "output": log(600), "exit_code": 1})));
    assert!(!is_changed("", json!({"output": log(600)})));
}

#[test]
fn a_caller_can_pass_noisegate_s_size_options() {
    let call = json!({"tool_name": "terminal", "result": log(600), "noisegate_max_chars": 400});
    let reply = Server::start().ask("transform_tool_result", call);
    assert!(reply["result"].as_str().unwrap().len() <= 400);
}

#[test]
fn json_that_hermes_has_cut_is_not_cut_again() {
    let rows: Vec<Value> = (0..900).map(|n| json!({"id": n, "state": "ready"})).collect();
    let shown = cut_by_hermes(&format!("{:#}", json!(rows)));
    assert_eq!(Server::start().terminal("./report", &json!({"output": shown, "exit_code": 0})), Value::Null);
}

#[test]
fn a_call_inside_execute_code_passes_through() {
    let call = json!({
        "tool_name": "terminal", "args": {"command": "make"}, "result": failed(&log(600)).to_string(),
        "session_id": "", "tool_call_id": "",
    });
    assert_eq!(Server::start().ask("transform_tool_result", call), json!({"protocol": 1, "id": 1, "result": null}));
}

#[test]
fn variables_settings_and_rules_are_read_for_each_event() {
    let mut server = Server::start();
    let result = failed(&log(600));
    for (variable, value) in [("NOISEGATE_DISABLE", "1"), ("SQUELCH_EXCLUDED_TOOLS", "term*")] {
        server.set(variable, value);
        assert_eq!(server.terminal("./build", &result), Value::Null);
        server.set(variable, "");
    }
    assert_compacted(&server.terminal("./build", &result)["output"]);

    server.sandbox.write(".config/squelch/config.toml", "max_chars = 700");
    assert!(server.terminal("./build", &result)["output"].as_str().unwrap().len() <= 700);

    let rule = "schema = 1\nversion = 1\nid = \"mine\"\ndescription = \"Exact\"\n[[protect]]\nclass = \"file_read\"\nargv = [\"build\"]\n";
    server.sandbox.write(".config/squelch/rules/mine.toml", rule);
    assert_eq!(server.terminal("./build", &result), Value::Null);
}

#[test]
fn the_spill_file_brings_back_the_middle() {
    let mut server = Server::start();
    let whole = log(900);
    let result = spilled(&server, &whole, &format!("{whole}\n__HERMES_CWD_0a1b__/project__HERMES_CWD_0a1b__\n"));
    assert!(!result["output"].as_str().unwrap().contains(ERROR));
    let new = server.terminal("./build", &result);
    assert_compacted(&new["output"]);
    assert_eq!(stored_text(&server, &new["output"]), whole);
    assert_eq!(server.terminal("cat a.log", &result), Value::Null);
}

#[test]
fn a_capped_spill_file_is_joined_to_the_tail() {
    let mut server = Server::start();
    let whole = log(900);
    let overlapping = server.terminal("./build", &spilled(&server, &whole, &capped(&whole, whole.len() - 1_000)));
    assert_eq!(stored_text(&server, &overlapping["output"]), whole);

    let apart = server.terminal("./build", &spilled(&server, &whole, &capped(&whole, whole.len() - 5_000)));
    assert_compacted(&apart["output"]);
    let output = apart["output"].as_str().unwrap();
    assert!(output.contains("the part between is lost") && output.contains("step 900 of"), "{output}");
}

#[test]
fn without_a_spill_file_of_hermes_own_the_loss_is_stated() {
    let mut server = Server::start();
    let mut result = spilled(&server, &log(900), "");
    for path in [Value::Null, json!(server.sandbox.write("elsewhere.log", log(900))), json!(server.home().join("gone"))]
    {
        result["full_output_path"] = path;
        let new = server.terminal("./build", &result);
        let output = new["output"].as_str().unwrap();
        assert!(output.contains("[squelch: Hermes dropped 12,345 characters") && !output.contains(ERROR), "{output}");
        assert!(output.chars().count() <= 4_000 && output.lines().last().unwrap().contains("saved only in part"));
    }
}

#[test]
fn evidence_belongs_to_the_conversations_that_made_it() {
    let mut server = Server::start();
    let id = record_id(&server.terminal("make", &failed(&log(600)))["output"]);
    let finds = |server: &mut Server, session: &str| {
        let inspected =
            server.tool("squelch_inspect", json!({"evidence_id": id, "start_line": 299, "end_line": 301}), session);
        let searched = server.tool("squelch_search", json!({"query": "the ledger"}), session);
        assert_eq!(inspected.contains(ERROR), searched.contains(ERROR), "{inspected}\n{searched}");
        inspected.contains(ERROR)
    };
    assert_eq!(["s1", "s2", ""].map(|session| finds(&mut server, session)), [true, false, false]);

    let sessions = "CREATE TABLE sessions (id TEXT, parent_session_id TEXT, end_reason TEXT);
        INSERT INTO sessions VALUES ('s1', NULL, 'compression'), ('s2', 's1', 'compression'), ('s3', 's2', 'new_session'),
            ('s4', 's3', NULL)";
    rusqlite::Connection::open(server.home().join("state.db")).unwrap().execute_batch(sessions).unwrap();
    assert_eq!(["s3", "s4"].map(|session| finds(&mut server, session)), [true, false]);

    server.set("SQUELCH_HERMES_EVIDENCE_SCOPE", "profile");
    assert!(finds(&mut server, "s4"));
    server.common["home"] = json!(server.sandbox.home().join("other profile"));
    assert!(!finds(&mut server, "s1"));
}

#[test]
fn the_hint_suits_the_way_to_our_tools() {
    let mut server = Server::start();
    let mut output = |host: Value| {
        server.common["host"] = host;
        server.terminal("make", &failed(&log(600)))["output"].as_str().unwrap().to_string()
    };
    let direct = output(json!({"tools": "direct"}));
    assert!(direct.contains("squelch_inspect") && !direct.contains("tool_call"), "{direct}");
    assert!(output(json!({"tools": "deferred"})).contains("tool_call"));
    assert!(output(json!({"tools": "absent", "backend": "local"})).contains(" inspect "));
    assert!(!output(json!({"tools": "absent", "backend": "docker", "shows": 5_000})).contains("inspect"));
}

#[test]
fn a_remote_backend_without_our_tools_loses_nothing_unless_storage_is_off() {
    let mut server = Server::start();
    server.common["host"] = json!({"tools": "absent", "backend": "docker", "shows": 50_000});
    assert_eq!(server.terminal("make", &failed(&log(600))), Value::Null);
    server.set("SQUELCH_REWRITE_BACKENDS", "all");
    let call = json!({"tool_name": "terminal", "args": {"command": "make"}, "session_id": "s1", "tool_call_id": "c2"});
    let proposal = server.ask("pre_tool_call", call)["proposal"].to_string();
    assert!(proposal.contains("wrap --store --hint shell"), "{proposal}");
    server.set("SQUELCH_HERMES_EVIDENCE", "false");
    assert!(server.terminal("make", &failed(&log(600)))["output"].as_str().unwrap().len() <= 4_000);
}

#[test]
fn noisegate_s_artifact_switch_decides_what_is_stored() {
    let mut server = Server::start();
    server.set("NOISEGATE_ARTIFACTS", "0");
    assert!(!server.terminal("make", &failed(&log(600)))["output"].as_str().unwrap().contains("inspect"));
    server.set("NOISEGATE_ARTIFACTS", "1");
    assert!(record_id(&server.terminal("make", &failed(&log(600)))["output"]).starts_with("ng_"));
}

#[test]
fn brief_metadata_adds_at_most_a_hundred_characters() {
    let mut server = Server::start();
    let log: String = (0..900).map(|step| format!("compiling unit {step} of the project\n")).collect();
    let added = |server: &mut Server| {
        let mut result = server.terminal("make", &failed(&log));
        result["output"] = "".into();
        result.to_string().len() - failed("").to_string().len()
    };
    assert!(added(&mut server) > 400);
    server.common["host"]["metadata"] = "brief".into();
    assert!(added(&mut server) <= 100);
}
