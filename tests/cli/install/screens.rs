//! What `install` and `doctor` show to a person.

#![cfg(unix)]

use serde_json::json;

use super::{CONFIG, file_names, program};
use crate::support::{BINARY, Sandbox, feed};

#[test]
fn an_install_sums_itself_up_in_fifteen_lines_and_only_a_dry_run_shows_the_diff() {
    let with_everything = vec!["hermes", "--memory", "--backend", "server", "--with-mcp"];
    for args in squelch::hosts::ALL.iter().map(|host| vec![host.name()]).chain([with_everything]) {
        let sandbox = Sandbox::default();
        sandbox.write(CONFIG, "plugins:\n  enabled: [noisegate, detox, rtk-rewrite, degeneracy-guard]\n");
        let run =
            |more: &[&str]| sandbox.run(&[&["install", "--level", "lean"], &args[..], more].concat(), "").ok().stdout;
        assert!(run(&["--dry-run"]).contains("\n    + "));
        let said = run(&[]);
        assert!(said.lines().count() <= 15 && !said.contains("    + ") && said.contains("Restart"), "{said}");
    }
}

/// With Codex on `PATH`, and Pi known only by its folder.
fn with_two_hosts() -> (Sandbox, String) {
    let sandbox = Sandbox::default();
    sandbox.write(".pi/agent/settings.json", "{}");
    let path = program(&sandbox, "codex", "echo codex-cli 9.0.0");
    (sandbox, path)
}

#[test]
fn without_a_terminal_a_bare_install_lists_the_hosts_and_changes_nothing() {
    let (sandbox, path) = with_two_hosts();
    let (before, run) = (file_names(&sandbox), |args| feed(sandbox.command(args).env("PATH", &path), "y\ny\n"));
    let listed = run(&["install"]).ok().stdout;
    let hosts: Vec<_> =
        listed.lines().filter_map(|line| line.strip_prefix("  squelch install ")?.split(' ').next()).collect();
    assert_eq!(hosts, ["codex", "pi"]);
    assert_eq!(run(&["install", "--json"]).ok().json(), json!({"hosts": hosts}));
    assert!(run(&["install", "--memory"]).stderr.contains("squelch install hermes"));
    assert_eq!(file_names(&sandbox), before);
    assert!(Sandbox::default().run(&["install"], "").stderr.contains("found no agent host"));
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_terminal_it_asks_about_each_and_doctor_then_shows_only_those() {
    let (sandbox, path) = with_two_hosts();
    let mut terminal = sandbox.program("script");
    terminal.args(["-qec", r#""$0" install"#.replace("$0", BINARY).as_str(), "/dev/null"]).env("PATH", &path);
    let said = feed(&mut terminal, "what?\nn\n\n").ok().stdout;
    assert_eq!(["in Codex?", "in Pi?"].map(|question| said.matches(question).count()), [2, 1], "{said}");
    let screen = feed(sandbox.command(&["doctor"]).env("PATH", &path), "").ok().stdout;
    let hosts: Vec<_> = screen.lines().skip(3).take_while(|line| !line.is_empty()).collect();
    assert_eq!(hosts, ["Codex: Squelch is not in it; `squelch install codex` sets it up", "Pi: works"]);
    assert!(!screen.contains("max_chars"));
}
