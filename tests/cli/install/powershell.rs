//! The spelling that hooks and hints have on Windows, in a real PowerShell.

use std::path::Path;

use serde_json::{Value, json};
use squelch::config::installed::plain_word;

use super::read;
use crate::reduce::{ERROR, log};
use crate::support::{Sandbox, feed, installed_program};

#[test]
fn a_path_is_spelled_without_quotes_or_not_at_all() {
    let home = Path::new("/Users/Jo O'Neil");
    let word = |path: &Path| plain_word(path, Some(home));
    assert_eq!(word(&home.join("AppData/squelch.exe")).unwrap(), "~/AppData/squelch.exe");
    assert_eq!(word("D:/data/squelch.exe".as_ref()).unwrap(), "D:/data/squelch.exe");
    assert_eq!(word("D:/my data/squelch.exe".as_ref()), None);
}

#[test]
fn a_hook_gets_its_event_its_hint_works_and_a_missing_binary_fails_nothing() {
    let (sandbox, Some(pwsh)) = (Sandbox::default(), installed_program("pwsh")) else { return };
    let home = sandbox.write("Jo O'Neil/keep", "").with_file_name("");
    feed(sandbox.command(&["install", "copilot"]).env("HOME", &home), "").ok();
    let hooks: Value = serde_json::from_str(&read(&sandbox, "Jo O'Neil/.copilot/hooks/squelch.json")).unwrap();
    // Gemini CLI adds this ending.
    let hook = hooks["hooks"]["postToolUse"][0]["powershell"].as_str().unwrap().to_owned()
        + "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }";
    let run = |line: &str, input: &str| {
        let mut shell = sandbox.program(&pwsh);
        shell.env("HOME", &home).env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        feed(shell.args(["-NoProfile", "-Command", line]), input).ok()
    };
    let text = format!("{}<shellId: 0 completed with exit code 2>", log(900));
    let result = json!({"resultType": "success", "textResultForLlm": text});
    let event = json!({"toolName": "bash", "toolArgs": {"command": "make"}, "toolResult": result}).to_string();
    let reply = run(&hook, &event).stdout;
    let hint = regex::Regex::new(r"~\S*squelch inspect ev_\w+ \d+ \d+").unwrap().find(&reply).expect(&reply);
    assert!(reply.contains(ERROR) && run(hint.as_str(), "").stdout.contains("Compiling"));
    std::fs::remove_dir_all(home.join(".local/share/squelch")).unwrap();
    assert_eq!(run(&hook, &event).stdout, "");
}
