//! The hosts for which Squelch writes files of its own, and what holds for the settings of every host.

use super::{assert_refused, file_names, read, snapshot};
use crate::support::{Sandbox, feed};

const HOSTS: [(&str, &str); 6] = [
    ("gemini", ".gemini/policies/squelch.toml"),
    ("opencode", ".config/opencode/plugins/squelch.js"),
    ("pi", ".pi/agent/extensions/squelch.js"),
    ("copilot", ".copilot/hooks/squelch.json"),
    ("kilo", ".config/kilo/plugins/squelch.js"),
    ("openclaw", ".openclaw/extensions/squelch/index.js"),
];

#[test]
fn an_edited_file_needs_force_and_uninstall_leaves_nothing() {
    for (host, file) in HOSTS {
        let sandbox = Sandbox::default();
        let printed = sandbox.run(&["install", host], "").ok().stdout;
        assert_eq!(
            printed.contains("~/.local/share/squelch/bin/squelch inspect"),
            !["pi", "openclaw"].contains(&host),
            "{printed}"
        );
        let installed = snapshot(&sandbox);
        sandbox.run(&["install", host], "").ok();
        assert_eq!(snapshot(&sandbox), installed);
        sandbox.run(&["uninstall", host], "").ok();
        assert_eq!(file_names(&sandbox), [""; 0]);

        sandbox.write(file, "mine");
        assert_refused(&sandbox, &["install", host], "--force");
    }
}

#[test]
fn no_settings_name_the_home() {
    let sandbox = Sandbox::default();
    for host in HOSTS.map(|(host, _)| host).into_iter().chain(["claude-code"]) {
        sandbox.run(&["install", host], "").ok();
    }
    for file in HOSTS.map(|(_, file)| file).into_iter().chain([".gemini/settings.json", ".claude/settings.json"]) {
        assert!(!read(&sandbox, file).contains(sandbox.home().to_str().unwrap()), "{file}");
    }
}

#[test]
fn the_installed_copy_keeps_to_its_store() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "pi"], "").ok();
    let installed = || sandbox.program(sandbox.home().join(".local/share/squelch/bin/squelch"));
    let log: String = (0..2_000).map(|unit| format!("compiling unit_{unit}.o\n")).collect();
    let event = serde_json::json!({"event": "result", "tool": "bash", "command": "make", "exit_code": 0, "text": log});
    let reply =
        feed(installed().args(["hook", "pi"]).env("XDG_DATA_HOME", sandbox.home().join("moved")), event.to_string());
    let id = regex::Regex::new(r"ev_\w+").unwrap().find(&reply.stdout).unwrap().as_str();
    assert!(sandbox.run(&["inspect", id, "7", "7"], "").ok().stdout.contains("unit_6.o"));
    let elsewhere = feed(installed().args(["inspect", id, "7", "7"]).env("HOME", sandbox.home().join("other")), "");
    assert!(elsewhere.ok().stdout.contains("unit_6.o"));
}

#[test]
fn the_first_releases_hook_is_replaced() {
    let sandbox = Sandbox::default();
    let hook = r#"{"type": "command", "command": "/home/old/.local/share/squelch/bin/squelch hook gemini || true"}"#;
    let settings = format!(r#"{{"hooks": {{"AfterTool": [{{"matcher": "run_shell_command", "hooks": [{hook}]}}]}}}}"#);
    sandbox.write(".gemini/settings.json", settings);
    sandbox.run(&["install", "gemini"], "").ok();
    let settings: serde_json::Value = serde_json::from_str(&read(&sandbox, ".gemini/settings.json")).unwrap();
    let [group] = &settings["hooks"]["AfterTool"].as_array().unwrap()[..] else { panic!("{settings}") };
    assert_eq!(group["hooks"][0]["command"], "~/.local/share/squelch/bin/squelch hook gemini || true");
}

#[test]
fn doctor_names_a_hook_that_cannot_run() {
    for (host, file, text, cause) in [
        (
            "gemini",
            ".gemini/trustedFolders.json",
            r#"{"/": "TRUST_FOLDER", "HOME": "DO_NOT_TRUST"}"#,
            "untrusted folder",
        ),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "`hooksConfig.enabled` is false"),
        ("gemini", ".gemini/settings.json", r#"{"tools": {"sandbox": "docker"}}"#, "runs in a container"),
        ("codex", ".codex/config.toml", "features.shell_snapshot_v2 = true", "set it to false"),
        (
            "codex",
            ".codex/config.toml",
            "shell_environment_policy.set.SQUELCH_ENABLED = 'false'",
            "switches Squelch off",
        ),
        ("claude-code", ".claude/settings.json", r#"{"env": {"SQUELCH_ENABLED": "0"}}"#, "switches Squelch off"),
        ("copilot", ".copilot/settings.json", "// mine\n{\"disableAllHooks\": true,}", "`disableAllHooks` is true"),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["-extensions/squelch.js"]}"#, "keeps the extension"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(file, text.replace("HOME", sandbox.home().to_str().unwrap()));
        sandbox.run(&["install", host], "").ok();
        let run = sandbox.run(&["doctor"], "");
        let lines: Vec<&str> = run.stdout.lines().collect();
        assert!(
            lines[0].starts_with("Not healthy. Problems: 1.")
                && lines.iter().any(|line| line.starts_with("  problem") && line.contains(cause)),
            "{}",
            run.stdout
        );
        assert_eq!(run.code, Some(1));
    }
}
