//! `reduce-json`, and through it the envelope code that Hermes' hook shares.

use serde_json::{Value, json};

use crate::support::{Sandbox, feed};

pub const ERROR: &str = "error: cannot open the ledger: permission denied";

/// A build log with one error in the middle.
pub fn log(lines: usize) -> String {
    let line = |n| if n == lines / 2 { format!("{ERROR}\n") } else { format!("step {n} of the build is done\n") };
    (1..=lines).map(line).collect()
}

#[track_caller]
pub fn assert_compacted(text: &Value) {
    let text = text.as_str().unwrap();
    assert!(text.contains(ERROR) && text.contains("[squelch") && text.chars().count() <= 4_000, "{text}");
}

fn reduce(envelope: &Value) -> Value {
    Sandbox::default().run(&["reduce-json"], envelope.to_string()).ok().json()
}

#[track_caller]
fn assert_exact(input: impl ToString) {
    let input = input.to_string();
    let run = Sandbox::default().run(&["reduce-json"], &input).ok();
    assert!(run.stdout == input, "changed: {}", input.replace(json!(log(600)).to_string().trim_matches('"'), "LOG"));
}

fn nested(envelope: &Value) -> Value {
    serde_json::from_str(envelope["result"].as_str().unwrap()).unwrap()
}

#[test]
fn every_shape_of_result_is_compacted_in_place() {
    let result = json!({"output": log(600), "exit_code": 2});
    let direct = reduce(&result);
    assert_compacted(&direct["output"]);
    assert_eq!(direct["squelch"]["original_result_chars"], result.to_string().len());
    assert_eq!(direct["squelch"]["fields"]["output"]["source"], "json_field:output");
    assert_eq!(direct["squelch"]["fields"]["output"]["exit_code"], 2);

    assert_eq!(reduce(&json!({"tool_name": "terminal", "result": result}))["result"], direct);
    assert_eq!(nested(&reduce(&json!({"result": result.to_string()}))), direct);
    assert_compacted(&nested(&reduce(&json!({"tool": "terminal", "result": json!(log(600)).to_string()}))));

    let plain = reduce(&json!({"toolName": "terminal", "result": log(600)}));
    assert_compacted(&plain["result"]);
    assert_eq!(plain.get("squelch"), None);

    let mixed = reduce(&json!({"tool_name": "terminal", "result": result, "stderr": log(700)}));
    assert_compacted(&mixed["result"]["output"]);
    assert_compacted(&mixed["stderr"]);

    assert_compacted(&reduce(&json!({"tool_name": "browser_console", "result": log(600)}))["result"]);
}

#[test]
fn all_other_bytes_stay() {
    let (before, after) =
        ("{ \"big\": 123456789012345678901234567890, \"\\u006futput\" : ", ",\n \"exit\": 1, \"x\": 1.10");
    let run = Sandbox::default().run(&["reduce-json"], format!("{before}{}{after} }}\n", json!(log(600)))).ok();
    assert!(run.stdout.starts_with(before) && run.stdout.contains(after) && run.stdout.ends_with(" }\n"));
    assert_compacted(&run.json()["output"]);
}

#[test]
fn doubtful_json_comes_back_byte_for_byte() {
    let text = json!(log(600));
    for input in [
        String::new(),
        "null".into(),
        text.to_string(),
        format!("[{text}]"),
        format!(r#"{{"exit_code": 1, "output": {text}"#),
        format!(r#"{{"exit_code": 1, "output": {text}}} trailing"#),
        format!(r#"{{"exit_code": 1, "exit_code": 0, "output": {text}}}"#),
        format!(r#"{{"exit_code": 1, "output": {text}, "deep": [{{"a": 1, "\u0061": 2}}]}}"#),
        format!(r#"{{"exit_code": 1, "output": {text}, "n": 1e999}}"#),
        format!(r#"{{"exit_code": 1, "output": {text}, "n": NaN}}"#),
        format!(r#"{{"exit_code": 1, "output": {text}, "s": "\ud800"}}"#),
        format!(r#"{{"exit_code": 1, "output": {text}, "n": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)),
    ] {
        assert_exact(input);
    }
    let repeated = format!("{{\"output\": {text},\n\"output\": {text}}}");
    for result in [json!(repeated), json!([text]), Value::Null] {
        assert_exact(json!({"tool_name": "terminal", "result": result}));
    }
    assert_eq!(Sandbox::default().run(&["reduce-json"], b"\xff{\x00").ok().bytes, b"\xff{\x00");
}

#[test]
fn an_envelope_past_the_limit_streams_through() {
    let sandbox = Sandbox::default();
    for (length, reason) in [(64 << 20, "invalid_json"), ((64 << 20) + 1, "limit:max_envelope_bytes")] {
        let run = sandbox.run(&["reduce-json", "--metadata"], vec![b'x'; length]).ok();
        assert!(run.bytes.len() == length && run.stderr.contains(reason), "{}", run.stderr);
    }
}

#[test]
fn only_listed_tools_are_compacted() {
    let result = json!({"output": log(600), "command": "make", "exit_code": 1});
    for tool in ["terminal", "process", "process_manage", "read_terminal", "browser_console"] {
        assert_compacted(&reduce(&json!({"tool_name": tool, "result": result}))["result"]["output"]);
    }
    for tool in ["read_file", "execute_code", "mcp_github_logs", "web_extract", "lcm_expand", "memory", "new_tool"] {
        assert_exact(json!({"tool_name": tool, "result": result}));
    }
    assert_exact(json!({"output": log(600)}));
    assert_exact(json!({"name": "read_file", "result": result}));
    assert_exact(json!({"tool_name": "terminal", "tool": "read_file", "result": result}));
    assert_exact(json!({"tool_name": "terminal", "result": {"tool_name": "read_file", "output": log(600)}}));
}

#[test]
fn a_process_keeps_its_metadata_and_needs_a_command_or_an_error() {
    let poll = json!({"session_id": "proc_1", "command": "docker logs api", "status": "running", "pid": 41});
    let mut result = poll.clone();
    result["output_preview"] = log(600).into();
    let reduced = reduce(&json!({"tool_name": "process", "result": result}));
    assert_compacted(&reduced["result"]["output_preview"]);
    assert!(poll.as_object().unwrap().iter().all(|(key, value)| reduced["result"][key] == *value));

    assert_compacted(&reduce(&json!({"tool_name": "process", "output_preview": log(600)}))["output_preview"]);
    assert_exact(json!({"tool_name": "process", "output_preview": log(600).replace(ERROR, "half way")}));
    assert_exact(json!({"tool_name": "process", "command": "tail -f src/app.py", "output": log(600)}));
}

#[test]
fn an_editor_loses_only_diagnostics_and_stores_nothing() {
    let sandbox = Sandbox::default();
    let text = log(600);
    let result = json!({
        "diff": text, "output": text, "content": text, "errors": [text], "tsc": json!([text]).to_string(),
        "lsp_diagnostics": text, "lint": {"status": "error", "output": text, "source": text},
    });
    let envelope = json!({"tool_name": "patch", "args": {"code": "cat a"}, "result": result});
    // Whoever wants a way back gets them whole.
    assert_eq!(sandbox.run(&["reduce-json", "--store"], envelope.to_string()).ok().json(), envelope);
    let mut reduced =
        sandbox.run(&["reduce-json", "--store-artifact"], envelope.to_string()).ok().json()["result"].take();
    for path in ["/lsp_diagnostics", "/lint/output"] {
        let field = reduced.pointer_mut(path).unwrap();
        assert_compacted(field);
        *field = text.as_str().into();
    }
    assert!(reduced.as_object_mut().unwrap().remove("squelch").unwrap()["fields"]["lint.output"].is_object());
    assert_eq!(reduced, result);
    assert_eq!(sandbox.run(&["search", "ledger"], "").stdout.matches(ERROR).count(), 0);
    assert_exact(json!({"tool_name": "write_file", "result": text}));
}

#[test]
fn a_wrapper_counts_as_its_tool_only_beyond_doubt() {
    let wrapped = |args: Value| json!({"tool_name": "tool_call", "args": args, "result": log(600)});
    let call = json!({"name": "terminal", "arguments": {"command": "make"}});
    for args in [
        call.clone(),
        json!({"calls": [call]}),
        json!({"name": "tool_call", "arguments": call}),
        json!({"name": "terminal", "arguments": r#"{"command": "make"}"#}),
        json!({"name": "terminal", "command": "make"}),
        json!({"tool": {"name": "terminal"}}),
    ] {
        assert_compacted(&reduce(&wrapped(args))["result"]);
    }
    for args in [
        json!({}),
        json!({"name": 7}),
        json!({"name": "mcp_github_list_issues"}),
        json!({"calls": [call, call]}),
        json!({"name": "terminal", "tool_name": "read_file"}),
        json!({"name": "terminal", "function": {"name": "read_file"}}),
        json!({"name": "terminal", "arguments": {"command": "cat a.py"}}),
        json!({"name": "terminal", "arguments": "{broken"}),
        json!({"name": "terminal", "arguments": {"command": "make"}, "args": {"command": "pytest"}}),
        json!({"name": "terminal", "arguments": {"command": "make"}, "command": "pytest"}),
        json!({"name": "terminal", "arguments": {"command": "make", "cmd": "pytest"}}),
    ] {
        assert_exact(wrapped(args));
    }
    let mut detached = wrapped(json!({"name": "terminal"}));
    detached["arguments"] = json!({"command": "make"});
    assert_exact(detached);

    let chain = |depth| (1..depth).fold(call.clone(), |inner, _| json!({"name": "tool_call", "arguments": inner}));
    assert_compacted(&reduce(&wrapped(chain(8)))["result"]);
    assert_exact(wrapped(chain(9)));
}

#[test]
fn an_exact_command_under_any_alias_wins() {
    for alias in [
        json!({"cmd": "cat a.py"}),
        json!({"shell_command": "git diff"}),
        json!({"code": "rg ledger"}),
        json!({"argv": ["cat", "a b.py"]}),
        json!({"command": "  ", "cmd": "cat a.py"}),
    ] {
        for key in ["args", "arguments", "input"] {
            assert_exact(json!({"tool_name": "terminal", "command": "pytest", key: alias, "result": log(600)}));
        }
    }
    assert_exact(json!({"tool_name": "terminal", "args": ["cat", "a.py"], "result": log(600)}));
    assert_compacted(&reduce(&json!({"command": "", "argv": ["make", "a; cat b"], "result": log(600)}))["result"]);
}

#[test]
fn a_code_beats_a_failed_status_which_beats_zero() {
    for (hints, marker) in [
        (json!({"exit_code": 0, "return_code": 7, "status": "failed"}), Some("[squelch: exit 7]")),
        (json!({"returncode": -9}), Some("[squelch: exit -9]")),
        (json!({"exit": 0, "status": "Error"}), Some("[squelch: failed, exit status unknown]")),
        (json!({"exit": 0, "status": "exited"}), None),
    ] {
        let mut envelope = hints;
        envelope["output"] = log(600).into();
        let reduced = reduce(&envelope);
        let is_status = |line: &&str| line.starts_with("[squelch: exit") || line.starts_with("[squelch: failed");
        assert_eq!(reduced["output"].as_str().unwrap().lines().find(is_status), marker);
    }
}

#[test]
fn metadata_takes_the_first_free_key() {
    let reduced = reduce(&json!({"output": log(600), "exit": 1, "squelch": "theirs", "_squelch": null}));
    assert_eq!((&reduced["squelch"], &reduced["_squelch"]), (&json!("theirs"), &Value::Null));
    assert_eq!(reduced["__squelch"]["compacted"], true);
}

#[test]
fn an_envelope_can_set_sizes_and_nothing_else() {
    let sandbox = Sandbox::default();
    let options = json!({"max_chars": 500, "mode": "off", "artifact_enabled": true, "artifact_dir": "kept"});
    let envelope = json!({"output": log(600), "exit": 1, "noisegate": options});
    let reduced = sandbox.run(&["reduce-json"], envelope.to_string()).ok().json();
    assert!(reduced["output"].as_str().unwrap().len() <= 500 && !sandbox.home().join("kept").exists());
    assert_exact(json!({"output": log(600), "exit": 1, "squelch": {"max_chars": 99_999, "max_lines": 999}}));
}

#[test]
fn an_artifact_is_stored_only_for_a_single_field_of_a_smaller_envelope() {
    let sandbox = Sandbox::default();
    let stored = |envelope: Value, flags: &[&str]| {
        let args = [&["reduce-json", "--store-artifact", "--artifact-dir", "store"], flags].concat();
        let run = sandbox.run(&args, envelope.to_string()).ok();
        let files = std::fs::read_dir(sandbox.home().join("store")).into_iter().flatten().flatten();
        (run.json(), files.filter(|file| file.file_name().to_string_lossy().starts_with("ng_")).count())
    };
    let (two, count) = stored(json!({"stdout": log(600), "stderr": log(700), "exit": 1}), &[]);
    assert_compacted(&two["stdout"]);
    assert_eq!(count, 0);

    let no_gain = json!({"output": "ok\n".repeat(100), "exit": 1});
    assert_eq!(stored(no_gain.clone(), &["--max-lines", "90"]), (no_gain, 0));

    let (one, count) = stored(json!({"stdout": log(600), "stderr": "short", "exit": 1}), &[]);
    let id = one["squelch"]["fields"]["stdout"]["artifact"]["id"].as_str().unwrap();
    assert_eq!((sandbox.run(&["cat", "--artifact-dir", "store", id], "").ok().stdout, count), (log(600), 1));
}

#[test]
fn metadata_describes_the_envelope_and_a_plain_result() {
    let sandbox = Sandbox::default();
    let describe = |input: String| {
        let run = sandbox.run(&["reduce-json", "--metadata"], &input).ok();
        let metadata: Value = serde_json::from_str(&run.stderr).unwrap();
        assert_eq!(metadata["original_chars"], input.len());
        assert_eq!(metadata["saved_chars"], input.len() - run.stdout.len());
        assert_eq!(metadata["source"], "reduce-json");
        metadata
    };
    let changed = describe(json!({"command": "make", "result": log(600)}).to_string());
    assert_eq!((&changed["reason"], &changed["field_original_lines"]), (&json!("changed"), &json!(600)));
    for (input, reason) in [
        (json!({"command": "cat a.py", "result": log(600)}).to_string(), "file_read_passthrough"),
        (json!({"command": "make", "result": "ok"}).to_string(), "below_threshold"),
        (json!({"tool_name": "read_file", "result": log(600)}).to_string(), "unchanged"),
        ("{".into(), "invalid_json"),
    ] {
        assert_eq!(describe(input)["reason"], reason);
    }
}

#[test]
fn metadata_names_the_limit_that_any_field_reached() {
    let sandbox = Sandbox::default();
    let check = |envelope: Value, reason: &str| {
        let input = envelope.to_string();
        let run = sandbox.run(&["reduce-json", "--metadata", "--rules-dir", "rules"], &input).ok();
        assert!(run.stdout == input, "changed despite {reason}");
        assert_eq!(serde_json::from_str::<Value>(&run.stderr).unwrap()["reason"], reason);
    };
    sandbox.write(
        "rules/slow.toml",
        "schema = 1\nversion = 1\nid = 'slow'\ndescription = 'Slow'\n[when]\nargv = ['slow']\n\
         [[lines]]\nmatch = '^(?:a(?=a)|a)*(?<!a)b'\nkeep = 'count'\n",
    );
    let text = format!("{}b\n{}", "a".repeat(60), log(600));
    for (command, reason) in [
        ("make all && ".repeat(90_000) + "make", "limit:command_bytes"),
        (format!("make {}true{}", "$(".repeat(20_000), ")".repeat(20_000)), "limit:command_depth"),
        ("slow".into(), "limit:pattern_backtracking"),
    ] {
        check(json!({"command": command, "output": text}), reason);
        check(json!({"command": command, "result": text}), reason);
        check(json!({"command": command, "result": {"stdout": "ok", "stderr": text}}), reason);
        check(json!({"command": command, "result": "ok", "stderr": text}), reason);
    }
}

#[test]
fn noisegate_s_switches_and_markers_work() {
    let sandbox = Sandbox::default();
    let input = json!({"output": log(600), "exit": 1}).to_string();
    for (name, value) in [("NOISEGATE_DISABLE", "1"), ("NOISEGATE_BYPASS", "yes"), ("NOISEGATE", "off")] {
        assert_eq!(feed(sandbox.command(&["reduce-json"]).env(name, value), &input).ok().stdout, input);
    }
    assert_exact(json!({"output": format!("[noisegate:bypass]\n{}", log(600)), "exit": 1}));
    assert_exact(json!({"output": log(600), "command": "NOISEGATE_RAW=1 make"}));
}

#[cfg(unix)]
#[test]
fn under_noisegate_s_name_the_keys_and_markers_are_noisegate_s() {
    let sandbox = Sandbox::default();
    let link = sandbox.home().join("noisegate");
    std::os::unix::fs::symlink(crate::support::BINARY, &link).unwrap();
    let input = json!({"output": log(600), "exit_code": 0, "status": "failed", "noisegate": 1}).to_string();
    let reduced = feed(sandbox.program(link).arg("reduce-json"), input).ok().json();
    assert!(reduced["output"].as_str().unwrap().ends_with("[noisegate: exit_code=1]"));
    assert_eq!(reduced["_noisegate"]["compacted"], true);
}

#[test]
fn an_envelope_comes_from_a_file_too_and_a_failure_to_store_is_told() {
    let sandbox = Sandbox::default();
    sandbox.write("envelope.json", json!({"tool_name": "terminal", "result": log(600)}).to_string());
    sandbox.write(".local", "a file in the folder's place");
    let run = sandbox.run(&["reduce-json", "envelope.json", "--store"], "").ok();
    assert!(run.json()["result"] == log(600));
    assert!(run.stderr.contains("the full text was not stored"), "{}", run.stderr);
}
