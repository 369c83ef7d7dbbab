//! A recording leaves no named pipe and no copy of the output.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use serde_json::json;

use super::*;

const LINE: &str = "cat notes.txt; make test 2>&1 | tail -1";

fn count(folder: &Path) -> usize {
    squelch::recording::folders_in(folder).count()
}

#[test]
fn no_named_pipe_exists_while_a_line_runs() {
    for (shell, way) in every_way() {
        let ran = Project::new().recorded(&shell, "make quiet | tail -1; find . -type p; make ok", way);
        assert!(ran.text().starts_with("built in") && !ran.parts.is_empty(), "{}", ran.text());
    }
}

#[test]
fn finishing_takes_the_files_away_and_leaves_them_readable() {
    let project = Project::new();
    let mut ran = project.recorded(Path::new("bash"), LINE, Way::Direct);
    assert_eq!(count(&project.folder()), 0);
    assert!(copied(&ran.parts.remove(1).piped.unwrap()).contains("it broke"));
}

#[test]
fn the_copy_goes_when_the_process_that_was_to_finish_it_is_killed() {
    let project = Project::new();
    let mut server = project.0.command(&["hook", "pi", "--serve"]);
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let event = json!({"event": "arm", "command": LINE, "shell": "bash"});
    writeln!(server.stdin.as_ref().unwrap(), "{event}").unwrap();
    let reply = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let reply: serde_json::Value = serde_json::from_str(&reply).unwrap();
    let startup = Path::new(reply["variables"]["BASH_ENV"].as_str().unwrap());
    let mut bash = project.shell(Path::new("bash"), LINE);
    bash.env("BASH_ENV", startup);
    project.capture(bash, Way::Direct);
    assert_eq!(count(startup.parent().unwrap()), 1);
    server.kill().and_then(|()| server.wait()).unwrap();
    let is_gone = || (count(startup.parent().unwrap()) == 0).then_some(());
    assert!(squelch::system::deadline::poll(Duration::from_secs(60), is_gone).is_some());
}

#[test]
fn what_a_crash_left_goes_with_the_next_recording_a_purge_or_an_uninstall() {
    let user = rustix::process::getuid().as_raw();
    let (data, hermes) = (".local/share/squelch/recordings", ".hermes/plugin-data/squelch/recordings");
    let claude_code = &format!("claude-{user}/squelch/session")[..];
    for (folder, args) in [
        (data, &["artifacts", "purge", "0"][..]),
        (hermes, &["artifacts", "purge", "0"]),
        (claude_code, &["artifacts", "purge", "0"]),
        (data, &["uninstall", "codex"]),
        (hermes, &["uninstall", "hermes"]),
        (claude_code, &["uninstall", "claude-code"]),
        (data, &["hook", "pi", "--serve"]),
    ] {
        let sandbox = Sandbox::default();
        let copy = sandbox.write(&format!("{folder}/left/output"), "raw");
        let event = json!({"event": "arm", "command": LINE, "shell": "bash"}).to_string();
        feed(sandbox.command(args).env("CLAUDE_CODE_TMPDIR", sandbox.home()), event).ok();
        assert!(!copy.exists(), "{folder} after {args:?}");
    }
}
