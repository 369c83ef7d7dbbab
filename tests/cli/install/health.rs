//! What `doctor` learns by running things, and from a host's own transcripts.

#![cfg(unix)]

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{doctor, messages, program, read};
use crate::reduce::log;
use crate::support::{Sandbox, feed, repository};

#[test]
fn the_command_in_the_settings_is_the_one_that_is_run() {
    for (host, file) in [
        ("claude-code", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("copilot", ".copilot/hooks/squelch.json"),
        ("opencode", ".config/opencode/plugins/squelch.js"),
        ("openclaw", ".openclaw/extensions/squelch/index.js"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.run(&["install", host], "").ok();
        sandbox.write(file, read(&sandbox, file).replace(".local/share", ".local/gone"));
        let problems = messages(&doctor(&sandbox), "problem");
        assert!(problems.contains("does not work") && problems.contains(&format!("install {host}")), "{problems}");
    }
}

#[test]
fn a_shell_that_skips_the_route_is_a_problem() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "claude-code"], "").ok();
    let in_zsh = || feed(sandbox.command(&["doctor", "--json"]).env("SHELL", "/usr/bin/zsh"), "");
    assert!(messages(&in_zsh().ok(), "ok").contains("shell route: in /usr/bin/zsh"));
    sandbox.write(".zshenv", "trap : EXIT\n");
    assert!(messages(&in_zsh(), "problem").starts_with("claude-code: the shell route does not work"));

    sandbox.run(&["uninstall", "claude-code"], "").ok();
    sandbox.run(&["install", "codex"], "").ok();
    sandbox.write(".codex/squelch.sh", "");
    assert!(messages(&doctor(&sandbox), "problem").starts_with("codex: the shell route does not work"));
}

#[test]
fn a_host_that_is_older_than_the_tested_one_leaves_the_verdict_in_doubt() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "codex"], "").ok();
    for (version, verdict) in
        [("0.99.0", "In doubt."), ("0.146.0", "In doubt."), ("0.146.1", "Healthy."), ("1.2.0", "Healthy.")]
    {
        let path = program(&sandbox, "codex", &format!("echo codex-cli {version}"));
        let screen = feed(sandbox.command(&["doctor"]).env("PATH", path), "").ok().stdout;
        assert!(screen.starts_with(verdict) && screen.contains(&format!("Codex {version}: ")), "{screen}");
    }
}

#[test]
fn the_oldest_release_of_each_host_is_one_that_the_tests_install() {
    let lists = ["live/package.json", "live/slow/package.json", "hosts/install"];
    let pinned = lists.map(|list| std::fs::read_to_string(repository().join("tests").join(list)).unwrap()).concat();
    for host in squelch::hosts::ALL {
        assert!(pinned.contains(host.about().oldest), "{}", host.name());
    }
}

/// Claude Code, which has had Squelch for years.
fn installed() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "claude-code"], "").ok();
    feed(sandbox.program("sh").args(["-c", "touch -t 200001010000 .local/share/squelch/*/*"]), "").ok();
    sandbox
}

/// Each call is a command and its result, made so many hours ago.
fn converse(sandbox: &Sandbox, calls: &[(&str, &str, u64)]) {
    let records = calls.iter().enumerate().flat_map(|(id, (command, result, hours))| {
        let time = (SystemTime::now() - Duration::from_hours(*hours)).duration_since(SystemTime::UNIX_EPOCH).unwrap();
        let time = jiff::Timestamp::from_second(time.as_secs() as i64).unwrap().to_string();
        let record = |role: &str, block: Value| {
            let message = json!({"role": role, "content": [block]});
            format!("{}\n", json!({"parentUuid": null, "type": role, "timestamp": time, "message": message}))
        };
        [
            record(
                "assistant",
                json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": command}}),
            ),
            record("user", json!({"type": "tool_result", "tool_use_id": id.to_string(), "content": result})),
        ]
    });
    sandbox.write(".claude/projects/shop/chat.jsonl", records.collect::<String>());
}

fn verdict(sandbox: &Sandbox) -> String {
    sandbox.run(&["doctor"], "").stdout.split('.').next().unwrap().into()
}

#[test]
fn large_outputs_that_were_never_counted_show_a_dead_route() {
    let (sandbox, log) = (installed(), log(900));
    let preview = "<persisted-output>\nOutput too large (139KB). Full output saved to: /x\n</persisted-output>";
    for (calls, expected) in [
        (&[("make test", log.as_str(), 1)][..], "Not healthy"),
        (&[("make build", preview, 1)], "Not healthy"),
        (&[("make test", "ok", 1), ("cat build.log", &log, 1)], "Healthy"),
        (&[("make test", &log, 24 * 8)], "Healthy"),
        (&[("make test", &log, 2), ("make test", "[squelch: lines 1-900 cut]", 1)], "Healthy"),
    ] {
        converse(&sandbox, calls);
        assert_eq!(verdict(&sandbox), expected, "{}", calls[0].0);
    }
    converse(&sandbox, &[("make test", &log, 1)]);
    assert!(messages(&doctor(&sandbox), "problem").contains("the route is dead"));
    sandbox.run(&["uninstall", "claude-code"], "").ok();
    sandbox.run(&["install", "claude-code"], "").ok();
    assert_eq!(verdict(&sandbox), "Healthy", "that output came before this install");
}

#[test]
fn a_route_that_has_worked_is_found_out_when_it_stops() {
    let (sandbox, log) = (installed(), log(900));
    let event = json!({
        "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"},
        "tool_response": {"stdout": "notes.txt"},
    });
    sandbox.run(&["hook", "claude-code"], event.to_string()).ok();
    let verdicts = || {
        [1, 3].map(|count| {
            converse(&sandbox, &vec![("make test", log.as_str(), 1); count]);
            verdict(&sandbox)
        })
    };
    assert_eq!(verdicts(), ["Healthy", "In doubt"]);
    feed(sandbox.program("sh").args(["-c", "touch -t 200101010000 .local/share/squelch/stats/*"]), "").ok();
    assert_eq!(verdicts(), ["In doubt", "Not healthy"]);
}
