//! The fixtures are one conversation, held in each real host by `tests/live/record_transcripts.py`.

use serde_json::{Value, json};

use super::{Chat, build_log, files_below, lines, replay, restore};
use crate::support::Sandbox;

const HOSTS: [&str; 7] = ["claude-code", "codex", "copilot", "gemini", "hermes", "opencode", "pi"];

fn shown(sandbox: &Sandbox, path: &str, number: usize) -> Value {
    replay(sandbox, &[path, "--show", &number.to_string()])
}

#[test]
fn one_conversation_reads_alike_from_every_host() {
    for host in HOSTS {
        let sandbox = Sandbox::default();
        // Neither its name nor its place tells whose it is.
        std::fs::rename(restore(&sandbox, host), sandbox.home().join("saved")).unwrap();
        let found = replay(&sandbox, &["saved"]);
        let has_read_tool = host != "codex";
        assert_eq!(found["calls_by_host"], json!({host: 6 + u64::from(has_read_tool)}));
        assert_eq!(found["skipped"], json!([]), "{host}");
        // The commands print 19,474 characters, and some hosts drop the last line break of each.
        assert!((19_468..=19_474).contains(&found["shell_chars"].as_u64().unwrap()), "{host}: {found}");
        assert_eq!(found["tool_chars"] != found["shell_chars"], has_read_tool, "{host}");
        assert_eq!(found["runs"], json!({"total": 4, "repeated": 1, "repeated_after_own_filter": 1}), "{host}");
        assert_eq!(found["losses"][0]["names"]["careful"], json!(["unit_117.o"]), "{host}");
        // One request for each call, and one for the answer. The scripted model gave only some hosts counts.
        let bill = &found["bill"]["hosts"][host];
        assert_eq!(bill["requests"], 7 + u64::from(has_read_tool), "{host}");
        assert_eq!(bill["has_counts"], !["codex", "gemini", "hermes"].contains(&host), "{host}");
        assert!((0.0..1.0).contains(&bill["tool_results_share"].as_f64().unwrap()), "{host}");
        assert_eq!(found["walls"][0]["largest"]["command"], "cat steps.py", "{host}");

        let failed = shown(&sandbox, "saved", 3);
        assert_eq!((&failed["command"], &failed["exit_code"]), (&json!("make test LINES=120"), &json!(2)), "{host}");
        let original = failed["original"].as_str().unwrap();
        assert!(original.starts_with("compiling before_1.o") && original.trim_end().ends_with("Error 1"), "{host}");
        assert!(failed["levels"]["careful"]["result"].as_str().unwrap().contains("'balance' undeclared"), "{host}");
    }
}

#[test]
fn each_host_is_found_in_its_place_and_nothing_on_disk_changes() {
    let sandbox = Sandbox::default();
    HOSTS.iter().for_each(|host| drop(restore(&sandbox, host)));
    // Other commands index a rule file once it is a moment old.
    let rule = sandbox.write(".config/squelch/rules/own.toml", "schema = 1\nversion = 1\nid = 'own'\n");
    std::fs::File::open(rule).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let disk = || {
        let files = files_below(sandbox.home()).into_iter();
        files.map(|path| (std::fs::read(&path).unwrap(), path)).collect::<Vec<_>>()
    };
    let before = disk();
    let found = replay(&sandbox, &[]);
    assert!(found["calls_by_host"].as_object().unwrap().keys().eq(HOSTS), "{found}");
    sandbox.run(&["replay", "--show", "1"], "").ok();
    assert!(disk() == before);
}

#[test]
fn only_the_last_days_are_read_unless_a_path_is_named() {
    let sandbox = Sandbox::default();
    let (file, database) = (restore(&sandbox, "pi"), restore(&sandbox, "hermes"));
    let earlier = std::time::SystemTime::now() - std::time::Duration::from_hours(31 * 24);
    std::fs::File::open(file).unwrap().set_modified(earlier).unwrap();
    let aged = "UPDATE messages SET timestamp = timestamp - 31 * 86400";
    rusqlite::Connection::open(database).unwrap().execute(aged, []).unwrap();
    let calls =
        [&[][..], &["--days", "32"], &["."], &[".", "--days", "30"]].map(|args| replay(&sandbox, args)["calls"].take());
    assert_eq!(calls, [0, 14, 14, 0]);
}

#[test]
fn documents_of_older_releases_are_read_whole_or_cut() {
    let sandbox = Sandbox::default();
    let said = format!(
        "Command: ./pack\nDirectory: (root)\nOutput: {}\nError: (none)\nExit Code: 3\nSignal: (none)",
        build_log()
    );
    let call = json!({"id": "1", "name": "run_shell_command", "args": {"command": "./pack"},
                      "result": [{"functionResponse": {"response": {"output": said}}}]});
    let gemini =
        json!({"sessionId": "s", "projectHash": "p", "messages": [{"id": "m", "type": "gemini", "toolCalls": [call]}]});
    let state =
        json!({"status": "completed", "input": {"command": "./pack"}, "output": build_log(), "metadata": {"exit": 3}});
    let parts = [json!({"type": "tool", "tool": "bash", "callID": "1", "state": state})];
    let opencode = json!({"info": {"id": "ses_1"}, "messages": [{"info": {"role": "assistant"}, "parts": parts}]});
    for document in [gemini, opencode] {
        let (spread, tight) = (format!("\u{feff}{document:#}").replace('\n', "\r\n"), document.to_string());
        for text in [&spread, &tight, &tight[..tight.len() - 2]] {
            sandbox.write("export.json", text);
            let result = shown(&sandbox, "export.json", 1);
            assert_eq!((&result["original"], &result["exit_code"]), (&json!(build_log()), &json!(3)));
        }
        assert_eq!(replay(&sandbox, &["export.json"])["skipped"][0]["reason"], "cut_file");
    }
}

#[test]
fn each_output_of_codex_is_matched_with_its_command() {
    let log = build_log();
    let header = "Script completed\nWall time 0.1 seconds\nOutput:\n";
    let script = |source: &str| json!({"type": "custom_tool_call", "name": "exec", "input": source});
    let direct = |name: &str, arguments: Value| json!({"type": "function_call", "name": name, "arguments": arguments.to_string()});
    let blocks = |texts: &[&str]| texts.iter().map(|text| json!({"text": text})).collect::<Value>();
    let running = json!("Chunk ID: 1\nProcess running with session ID 7\nOutput:\n");
    let cases = [
        (
            vec![(
                direct("shell", json!({"command": ["bash", "-lc", "./pack"]})),
                json!(json!({"output": log}).to_string()),
            )],
            json!("./pack"),
        ),
        (
            vec![
                (direct("exec_command", json!({"cmd": "./pack"})), running),
                (direct("write_stdin", json!({"session_id": 7})), json!(format!("Chunk ID: 2\nOutput:\n{log}"))),
            ],
            json!("./pack"),
        ),
        (
            vec![(
                script(r#"[tools.exec_command({cmd: 'pwd'}), tools.exec_command({cmd: "./pack \"a\""})]"#),
                blocks(&[header, "/", &log]),
            )],
            json!("./pack \"a\""),
        ),
        (
            vec![
                (
                    script("text(await tools.exec_command({cmd: `./pack`}))"),
                    json!("Script running with cell ID 8\nOutput:\n"),
                ),
                (direct("wait", json!({"cell_id": "8"})), blocks(&[header, &log])),
            ],
            json!("./pack"),
        ),
        // It might be a file read, so nothing may be claimed for it.
        (vec![(script("tools.exec_command({cmd: `${program} x`})"), blocks(&[header, &log]))], Value::Null),
    ];
    for (exchanges, command) in cases {
        let sandbox = Sandbox::default();
        let items = exchanges
            .into_iter()
            .flat_map(|(call, output)| [call, json!({"type": "function_call_output", "output": output})]);
        let records: Vec<_> = items.map(|item| json!({"type": "response_item", "payload": item})).collect();
        sandbox.write("rollout.jsonl", lines(&records));
        let result = shown(&sandbox, "rollout.jsonl", 1);
        assert_eq!((&result["command"], &result["original"]), (&command, &json!(log)));
        assert_eq!(result["levels"]["careful"]["result"].is_null(), command.is_null());
    }
}

#[test]
fn an_output_that_a_script_of_codex_uses_is_left_whole() {
    for (printed, is_used) in [("r.output", false), ("r.output.slice(1)", true)] {
        let sandbox = Sandbox::default();
        let source = format!("const r = await tools.exec_command({{cmd: './pack'}}); text({printed})");
        let items = [
            json!({"type": "custom_tool_call", "name": "exec", "input": source}),
            json!({"type": "custom_tool_call_output", "output": build_log()}),
        ];
        sandbox.write("rollout.jsonl", lines(&items.map(|item| json!({"type": "response_item", "payload": item}))));
        let found = replay(&sandbox, &["rollout.jsonl"]);
        assert_eq!(found["levels"]["lean"]["results"], u8::from(!is_used));
        assert_eq!(found["walls"].to_string().contains("used_by_a_script"), is_used, "{found}");
    }
}

#[test]
fn a_call_that_was_saved_several_times_counts_once() {
    let sandbox = Sandbox::default();
    let mut first = Chat::default().run("./pack", &build_log());
    let subagent = Chat { name: "sub", ..Chat::default() }.run("pwd", "/shop");
    subagent.save(&sandbox, "first/subagents/agent-a");
    let copied =
        |record| json!({"type": "progress", "data": {"type": "agent_progress", "agentId": "a", "message": record}});
    first.records.extend(subagent.records.iter().map(copied));
    first.save(&sandbox, "first");
    first.run("./pack", &build_log()).save(&sandbox, "resumed");
    let found = replay(&sandbox, &[]);
    assert_eq!([&found["calls"], &found["repeated_calls"], &found["levels"]["careful"]["results"]], [3, 3, 2]);

    let database = rusqlite::Connection::open(restore(&sandbox, "hermes")).unwrap();
    let compressed_in_place = "UPDATE messages SET active = 0, compacted = 1;
        INSERT INTO messages (id, session_id, role, content, tool_calls, tool_call_id, timestamp, active, compacted)
        SELECT id + 100, session_id, role, 'shortened', tool_calls, tool_call_id, timestamp, 1, 0 FROM messages";
    database.execute_batch(compressed_in_place).unwrap();
    assert_eq!(replay(&sandbox, &[".hermes"])["calls"], 7);
}

#[test]
fn transcripts_are_found_where_a_channel_a_variable_or_a_setting_has_put_them() {
    for (host, place, variable, setting) in [
        ("opencode", ".local/share/opencode/opencode-dev.db", None, None),
        ("opencode", "data/mine.sqlite", Some(("OPENCODE_DB", "data/mine.sqlite")), None),
        ("pi", "logs/one.jsonl", Some(("PI_CODING_AGENT_SESSION_DIR", "logs")), None),
        ("pi", "logs/one.jsonl", None, Some((".pi/agent/settings.json", r#"{"sessionDir": "~/logs"}"#))),
        ("pi", "logs/one.jsonl", None, Some((".pi/settings.json", r#"{"sessionDir": "logs"}"#))),
    ] {
        let sandbox = Sandbox::default();
        std::fs::rename(restore(&sandbox, host), sandbox.write(place, "")).unwrap();
        setting.iter().for_each(|(file, text)| drop(sandbox.write(file, text)));
        let mut command = sandbox.command(&["replay", "--json"]);
        command.envs(variable.map(|(name, path)| (name, sandbox.home().join(path))));
        assert_eq!(crate::support::feed(&mut command, "").ok().json()["calls_by_host"], json!({host: 7}), "{place}");
    }
}
