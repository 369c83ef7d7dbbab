//! Other compactors, as their own installers register them.

use serde_json::json;

use super::{doctor, messages};
use crate::support::Sandbox;

fn hooks(event: &str, command: &str) -> String {
    json!({"hooks": {event: [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

#[test]
fn each_host_names_a_rival_and_its_file_at_install_and_in_doctor() {
    let copilot = json!({"version": 1, "hooks": {"PreToolUse": [{"type": "command", "command": "rtk hook copilot"}]}});
    for (host, file, text, name) in [
        ("claude-code", ".claude/settings.json", hooks("PreToolUse", "rtk hook claude"), "rtk"),
        ("claude-code", ".claude/settings.local.json", hooks("PreToolUse", "bash \"$HOME/filter.sh\""), "rtk"),
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"enabledPlugins": {"context-mode@a": true}}"#.into(),
            "context-mode",
        ),
        ("codex", ".codex/hooks.json", hooks("PostToolUse", "tokenjuice codex-post-tool-use"), "tokenjuice"),
        ("codex", ".codex/config.toml", "[[hooks.PreToolUse]]\nhooks = [{command = 'rtk hook codex'}]\n".into(), "rtk"),
        ("gemini", ".gemini/settings.json", hooks("BeforeTool", "/opt/hooks/rtk-hook-gemini.sh"), "rtk"),
        ("copilot", ".copilot/hooks/rewrite.json", copilot.to_string(), "rtk"),
        ("opencode", ".config/opencode/plugins/rtk.ts", String::new(), "rtk"),
        ("opencode", "opencode.jsonc", r#"{"plugin": ["openrtk@1"], /* mine */}"#.into(), "openrtk"),
        ("kilo", ".kilocode/rules/rtk-rules.md", String::new(), "rtk"),
        ("pi", ".pi/agent/extensions/short.ts", r#"await pi.exec("rtk", ["rewrite", line])"#.into(), "rtk"),
        (
            "openclaw",
            ".openclaw/openclaw.json",
            "{plugins: {entries: {tokenjuice: {enabled: true}}}}".into(),
            "tokenjuice",
        ),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write("filter.sh", "exec rtk rewrite \"$1\"\n");
        sandbox.write(file, text);
        let said = sandbox.run(&["install", host], "").ok().stdout;
        assert!(said.contains(&format!("Warning: {name} also cuts")), "{file}: {said}");
        let problems = messages(&doctor(&sandbox), "problem");
        assert!(problems.starts_with(&format!("{host}: {name} also")) && problems.trim().ends_with(file), "{problems}");
    }
}

#[test]
fn a_likeness_a_mention_and_a_rival_that_is_off_are_no_rivals() {
    let sandbox = Sandbox::default();
    sandbox.write("notify.sh", "# I used rtk before this.\n");
    sandbox.write(".pi/agent/extensions/rtk.ts.disabled", "");
    sandbox.run(&["install", "pi"], "").ok();
    for settings in [
        hooks("PreToolUse", "smartkit check"),
        hooks("PreToolUse", "~/notify.sh"),
        hooks("Stop", "rtk gain"),
        r#"{"enabledPlugins": {"rtk@a": false}}"#.into(),
    ] {
        sandbox.write(".claude/settings.json", settings);
        sandbox.run(&["install", "claude-code"], "").ok();
        doctor(&sandbox).ok();
    }
}
