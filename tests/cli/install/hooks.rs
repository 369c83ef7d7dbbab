use serde_json::{Value, json};

use super::{assert_refused, file_names, read, snapshot};
use crate::support::{Sandbox, feed};

const CLAUDE: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";
const HOSTS: [(&str, &str, &str); 3] = [
    ("claude-code", CLAUDE, "PostToolUse"),
    ("codex", ".codex/hooks.json", "PostToolUse"),
    ("gemini", GEMINI, "AfterTool"),
];
const BINARY: &str = ".local/share/squelch/bin/squelch";

fn settings(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&read(sandbox, name)).unwrap()
}

#[test]
fn other_settings_stay_and_uninstall_restores_every_byte() {
    for (host, file, event) in HOSTS {
        let sandbox = Sandbox::default();
        let head =
            format!("{{\r\n\t\"big\": 1.50e3,\r\n\t\"hooks\": {{\r\n\t\t\"{event}\": [\r\n\t\t\t{{ \"hooks\": [] }}");
        let original = format!("{head}\r\n\t\t]\r\n\t}},\r\n\t\"name\": \"\\u00e9\"\r\n}}");
        sandbox.write(file, &original);
        let before = snapshot(&sandbox);
        assert!(sandbox.run(&["install", host, "--dry-run"], "").ok().stdout.contains("Would edit"));
        assert_eq!(snapshot(&sandbox), before);

        sandbox.run(&["install", host], "").ok();
        let edited = read(&sandbox, file);
        assert!(edited.starts_with(&head) && edited.contains("\r\n\t},\r\n\t\"name\": \"\\u00e9\""), "{edited}");
        assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
        assert_eq!(read(&sandbox, &format!("{file}.squelch.bak")), original);
        let installed = snapshot(&sandbox);
        sandbox.run(&["install", host], "").ok();
        assert_eq!(snapshot(&sandbox), installed);

        sandbox.run(&["uninstall", host], "").ok();
        assert_eq!((file_names(&sandbox), read(&sandbox, file)), (vec![file.to_owned()], original));
    }
}

#[test]
fn the_registered_command_runs_from_an_awkward_folder_and_never_fails() {
    let sandbox = Sandbox::default();
    let data = sandbox.home().join("it's $HOME; a \"folder\"");
    feed(sandbox.command(&["install", "codex"]).env("XDG_DATA_HOME", &data).env("CODEX_HOME", "elsewhere"), "").ok();
    let command = settings(&sandbox, "elsewhere/hooks.json")["hooks"]["PostToolUse"][0]["hooks"][0]["command"].take();
    let event = json!({
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
        "tool_response": "compiling\n".repeat(2000),
    });
    let run = || feed(sandbox.program("sh").args(["-c", command.as_str().unwrap()]), event.to_string()).ok();
    assert!(run().json()["stopReason"].is_string());
    std::fs::remove_dir_all(data).unwrap();
    assert_eq!(run().stdout, "");
}

#[test]
fn wrap_is_opt_in_and_the_users_hooks_outlive_ours() {
    let sandbox = Sandbox::default();
    assert!(sandbox.run(&["install", "claude-code", "--wrap"], "").ok().stdout.contains("permission rules"));
    let mut edited = settings(&sandbox, CLAUDE);
    assert_eq!(edited["hooks"]["PreToolUse"], edited["hooks"]["PostToolUse"]);
    let mine = json!({"type": "command", "command": "echo squelch-ish hook claude-code"});
    edited["hooks"]["PostToolUse"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    sandbox.write(CLAUDE, edited.to_string());

    assert!(sandbox.run(&["install", "claude-code"], "").ok().stdout.contains("no longer wrapped"));
    assert_eq!(settings(&sandbox, CLAUDE)["hooks"], json!({"PostToolUse": edited["hooks"]["PostToolUse"]}));
    sandbox.run(&["uninstall", "claude-code"], "").ok();
    assert_eq!(settings(&sandbox, CLAUDE), json!({"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [mine]}]}}));
}

#[test]
fn the_binary_stays_until_the_last_host_is_uninstalled() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "codex"], "").ok();
    sandbox.run(&["install", "gemini"], "").ok();
    sandbox.run(&["uninstall", "codex"], "").ok();
    assert!(sandbox.home().join(BINARY).exists());
    sandbox.run(&["uninstall", "gemini"], "").ok();
    assert_eq!(file_names(&sandbox), [""; 0]);
}

#[test]
fn comments_stay_where_the_host_allows_them() {
    let sandbox = Sandbox::default();
    sandbox.write(GEMINI, "\u{feff}// mine\n{\n  \"theme\": \"x\" /* why */\n}\n");
    assert!(sandbox.run(&["install", "gemini"], "").ok().stdout.contains("starts with a byte order mark"));
    let edited = read(&sandbox, GEMINI);
    assert!(edited.starts_with("\u{feff}// mine\n") && edited.contains("/* why */") && edited.contains("AfterTool"));
}

#[test]
fn what_cannot_be_done_safely_changes_nothing() {
    let sandbox = Sandbox::default();
    for (text, cause) in [
        ("{\"a\": ", "cannot be parsed"),
        ("{\"a\": \"//,}\",\n\"b\": [1,]}", "line 2 has a trailing comma"),
        ("// a comment\n{}", "line 1 has a comment"),
        ("{\"a\": 1,\n/* b */}", "line 2 has a comment"),
        ("[]", "top level is not a mapping"),
        ("{\"hooks\": []}", "`hooks` is not a mapping"),
        ("{\"hooks\": {\"PostToolUse\": {}}}", "`hooks.PostToolUse` is not a list"),
        ("{\"hooks\": {}, \"hooks\": {\"Stop\": []}}", "without changing other values"),
    ] {
        sandbox.write(CLAUDE, text);
        assert_refused(&sandbox, &["install", "claude-code"], cause);
    }
    assert_refused(&sandbox, &["install", "gemini", "--wrap"], "needs no --wrap");
    assert_refused(&sandbox, &["install", "codex", "--memory"], "do not apply to codex");
}
