use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{assert_refused, contents, data_file, memory, recall, save};
use crate::support::{Sandbox, repository};

fn exported(sandbox: &Sandbox) -> Vec<String> {
    contents(&memory(sandbox, &["export", "--project", "alpha"]).ok().json()["memories"])
}

/// Floods a provider process with saves, kills it after `count` acknowledgements, and returns those.
fn save_until_killed(sandbox: &Sandbox, round: usize, count: usize) -> Vec<String> {
    let mut command = sandbox.command(&["hook", "hermes", "--serve"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let home = sandbox.home().join(".hermes");
    let start = json!({"hermes_home": home, "platform": "cli", "agent_context": "primary", "workspace": "alpha"});
    let event = move |id: usize| {
        let arguments = json!({"method": "tool", "name": "memory_save", "variables": {}, "start": start,
            "arguments": {"content": format!("quokka {round} {id}")}});
        json!({"protocol": 1, "id": id, "event": "memory", "home": home, "arguments": arguments})
    };
    let flood = std::thread::spawn(move || (1..).try_for_each(|id| writeln!(input, "{}", event(id))));
    let mut replies = BufReader::new(output).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let acknowledged: Vec<Value> = replies.by_ref().take(count).collect();
    child.kill().unwrap();
    child.wait().unwrap();
    flood.join().unwrap().unwrap_err();
    assert_eq!(acknowledged.len(), count);
    let content = |reply: &Value| reply["result"]["value"]["memory"]["content"].as_str().map(String::from);
    acknowledged.iter().map(|reply| content(reply).unwrap_or_else(|| panic!("{reply}"))).collect()
}

#[test]
fn killing_a_writer_loses_no_acknowledged_save() {
    let sandbox = Sandbox::default();
    for round in 1..=8 {
        let acknowledged = save_until_killed(&sandbox, round, round * 3);
        let stored = exported(&sandbox);
        assert!(acknowledged.iter().all(|text| stored.contains(text)), "round {round}");
    }
    let database = rusqlite::Connection::open(data_file(&sandbox, "memory.db")).unwrap();
    assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    database.execute("INSERT INTO postings (postings, rank) VALUES ('integrity-check', 1)", []).unwrap();
}

#[test]
fn processes_that_create_the_store_at_once_all_save() {
    let sandbox = Sandbox::default();
    std::thread::scope(|threads| {
        for number in 0..12 {
            let sandbox = &sandbox;
            threads.spawn(move || memory(sandbox, &["save", "--project", "alpha", &format!("quokka {number}")]).ok());
        }
    });
    assert_eq!(exported(&sandbox).len(), 12);
}

#[test]
fn version_1_files_are_read_and_written() {
    let sandbox = Sandbox::default();
    for name in ["memory.db", "memory.json"] {
        let frozen = std::fs::read(repository().join("tests/fixtures/memory/v1").join(name)).unwrap();
        sandbox.write(&format!(".hermes/plugin-data/squelch/{name}"), frozen);
    }
    sandbox.write(".hermes/.env", "AGENTMEMORY_PROJECT_NAME=alpha\nAGENTMEMORY_AGENT_ID=team\n");
    assert_eq!(recall(&sandbox, "deploying"), ["The café service deploys on Tuesdays"]);
    assert_eq!(recall(&sandbox, "备份"), ["数据库每天凌晨备份"]);
    save(&sandbox, "Deploy by hand");
    assert_eq!(recall(&sandbox, "deploy").len(), 2);
}

#[test]
fn a_newer_or_damaged_database_is_refused_and_left_alone() {
    let sandbox = Sandbox::default();
    save(&sandbox, "quokka");
    let path = data_file(&sandbox, "memory.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let newer = std::fs::read(&path).unwrap();
    for (bytes, cause) in [(newer, "schema 2 needs a newer Squelch"), (b"damaged ".repeat(99), "not a database")] {
        std::fs::write(&path, &bytes).unwrap();
        assert_refused(&memory(&sandbox, &["recall", "quokka"]), cause);
        assert_refused(&memory(&sandbox, &["save", "numbat"]), cause);
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
    }
}
