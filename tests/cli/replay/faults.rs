use serde_json::{Value, json};

use super::{Chat, build_log, files_below, lines, replay, restore};
use crate::support::Sandbox;

fn reasons(found: &Value) -> Vec<&str> {
    found["skipped"].as_array().unwrap().iter().map(|skip| skip["reason"].as_str().unwrap()).collect()
}

#[test]
fn what_cannot_be_read_is_counted_and_named_and_the_rest_is_played() {
    let sandbox = Sandbox::default();
    let chat =
        lines(&Chat::default().run("pwd", "HALF").run("./pack", &build_log()).records).replace("HALF", "\\ud83d");
    let (first, rest) = chat.split_once('\n').unwrap();
    let huge = format!("{{\"type\":\"user\",\"image\":\"{}\"}}", "A".repeat(25 << 20));
    sandbox.write("a.jsonl", format!("{first}\n{{\"type\":\"hologram\"}}\n\nnot JSON\n{huge}\n{rest}{}", &first[..40]));
    sandbox.write("b.json", "{}");
    let found = replay(&sandbox, &["."]);
    assert_eq!(found["calls"], 2);
    assert_eq!(reasons(&found), ["unknown_record", "damaged_record", "cut_file", "record_too_large", "unknown_format"]);
    let text = sandbox.run(&["replay", "a.jsonl"], "").ok().stdout;
    assert!(text.contains("1 unknown record: hologram") && text.contains("still being written: a.jsonl"), "{text}");
}

#[test]
fn a_transcript_that_went_through_a_formatter_is_read() {
    let sandbox = Sandbox::default();
    let records = Chat::default().run("pwd", "/shop").run("./pack", &build_log()).records;
    let indented: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    for text in [indented, json!(records).to_string(), format!("{:#}", json!(records))] {
        sandbox.write("a.json", text);
        let found = replay(&sandbox, &["a.json"]);
        assert_eq!((&found["calls"], reasons(&found)), (&json!(2), vec![]));
    }
}

#[test]
fn the_first_result_is_one_that_was_cut_if_none_lost_a_name() {
    let sandbox = Sandbox::default();
    Chat::default().run("cat list.txt", &build_log().repeat(2)).run("./pack", &build_log()).save(&sandbox, "a");
    assert_eq!(replay(&sandbox, &["--show", "1"])["command"], "./pack");
}

#[test]
fn a_locked_database_is_named() {
    for locking in
        ["PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE", "PRAGMA locking_mode = EXCLUSIVE; DELETE FROM sessions"]
    {
        let sandbox = Sandbox::default();
        restore(&sandbox, "pi");
        let holder = rusqlite::Connection::open(restore(&sandbox, "hermes")).unwrap();
        holder.execute_batch(locking).unwrap();
        let found = replay(&sandbox, &[]);
        assert_eq!((&found["calls_by_host"], reasons(&found)), (&json!({"pi": 7}), vec!["locked_database"]));
        assert!(sandbox.run(&["replay", ".hermes"], "").ok().stdout.contains("1 locked database: .hermes/state.db"));
    }
}

#[test]
fn rows_that_are_still_in_the_log_are_read_without_touching_it() {
    let sandbox = Sandbox::default();
    let host = rusqlite::Connection::open(restore(&sandbox, "hermes")).unwrap();
    host.execute("DELETE FROM messages WHERE tool_name = 'read_file'", []).unwrap();
    for name in ["state.db", "state.db-wal"] {
        sandbox.write(&format!("copy ?#%/{name}"), std::fs::read(sandbox.home().join(".hermes").join(name)).unwrap());
    }
    let disk = || files_below(sandbox.home()).iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>();
    let before = disk();
    for folder in [".hermes", "copy ?#%"] {
        assert_eq!(replay(&sandbox, &[folder])["calls"], 6, "{folder}");
    }
    assert!(disk() == before);
}

#[test]
fn a_path_without_a_transcript_is_an_error() {
    let sandbox = Sandbox::default();
    sandbox.write("project/package.json", r#"{"name": "shop", "type": "module"}"#);
    sandbox.write("project/empty.jsonl", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", sandbox.home().join("project/up")).unwrap();
    for (args, message) in [
        (&["project"][..], "project holds no transcript"),
        (&["project/package.json"], "package.json holds no transcript"),
        (&["missing"], "cannot read missing"),
        (&[], "found no transcript from the last 30 days"),
    ] {
        let run = sandbox.run(&[&["replay"], args].concat(), "");
        assert!(run.code == Some(2) && run.stderr.contains(message), "{run:?}");
    }
}

#[test]
fn a_transcript_cannot_drive_the_terminal() {
    let (sandbox, codes) = (Sandbox::default(), "\x1b]0;title\x07\x1b[2J\u{9b}2J\x08");
    let log = build_log().replace("packed", &format!("packed{codes}"));
    let mut chat = Chat::default().run(&format!("./pack '{codes}'"), &log).call(codes, json!({}), &log);
    chat.records.push(json!({"type": "\u{9b}2J"}));
    chat.save(&sandbox, codes);
    let views: [&[&str]; 6] =
        [&[], &["--json"], &["--show=1"], &["--show=2"], &["--show=1", "--json"], &["--show=1", "--draft-rule"]];
    for args in views {
        let text = sandbox.run(&[&["replay"], args].concat(), "").ok().stdout;
        assert!(
            text.contains("pack") && !text.contains(|it: char| it.is_control() && it != '\n'),
            "{args:?}: {text:?}"
        );
    }
}
