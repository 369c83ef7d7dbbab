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
fn an_earlier_wrap_hook_goes_and_the_users_hooks_outlive_ours() {
    let sandbox = Sandbox::default();
    let command = format!("{}/.local/share/squelch/bin/squelch hook claude-code || true", sandbox.home().display());
    let ours = json!({"type": "command", "command": command, "timeout": 30});
    let mine = json!({"type": "command", "command": "echo squelch-ish hook claude-code"});
    let group = |hooks: &[&Value]| json!([{"matcher": "Bash", "hooks": hooks}]);
    let earlier = json!({"hooks": {"PreToolUse": group(&[&ours]), "PostToolUse": group(&[&ours, &mine])}});
    sandbox.write(CLAUDE, earlier.to_string());

    sandbox.run(&["install", "claude-code"], "").ok();
    let hooks = settings(&sandbox, CLAUDE)["hooks"].take();
    assert!(
        !hooks["PreToolUse"].to_string().contains("squelch") && hooks["SessionStart"].to_string().contains("squelch")
    );
    assert_eq!(hooks["PostToolUse"].to_string().matches("bin/squelch").count(), 1);
    sandbox.run(&["uninstall", "claude-code"], "").ok();
    let left = settings(&sandbox, CLAUDE);
    assert!(left["hooks"]["PostToolUse"] == group(&[&mine]) && !left.to_string().contains("bin/squelch"), "{left}");
}

#[test]
fn an_install_over_the_first_releases_hooks_leaves_what_a_new_one_would() {
    for (host, file, after) in HOSTS {
        let (tool, wraps) = if host == "gemini" { ("run_shell_command", None) } else { ("Bash", Some("PreToolUse")) };
        let (new, upgraded) = (Sandbox::default(), Sandbox::default());
        let command = format!("{} hook {host} || true", upgraded.home().join(BINARY).display());
        let group = json!([{"matcher": tool, "hooks": [{"type": "command", "command": command, "timeout": 30}]}]);
        let hooks: Value = wraps.into_iter().chain([after]).map(|event| (event, group.clone())).collect();
        upgraded.write(file, json!({"hooks": hooks}).to_string());

        let [new, upgraded] = [new, upgraded].map(|sandbox| {
            sandbox.run(&["install", host], "").ok();
            let mut hooks = settings(&sandbox, file)["hooks"].take();
            hooks.as_object_mut().unwrap().retain(|_, groups| *groups != json!([]));
            hooks
        });
        assert_eq!(upgraded, new, "{host}");
    }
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
    assert_refused(&sandbox, &["install", "codex", "--memory"], "do not apply to codex");
}

#[test]
fn uninstalling_from_shared_settings_leaves_no_empty_hooks() {
    let (first, second) = (Sandbox::default(), Sandbox::default());
    first.write(GEMINI, r#"{"theme": "dark"}"#);
    first.run(&["install", "gemini"], "").ok();
    second.write(GEMINI, read(&first, GEMINI));
    second.run(&["install", "gemini"], "").ok();
    second.run(&["uninstall", "gemini"], "").ok();
    assert_eq!(settings(&second, GEMINI), json!({"theme": "dark"}));
}
