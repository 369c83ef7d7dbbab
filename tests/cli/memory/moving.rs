//! A Hermes home that is restored to another path, or cloned.

use serde_json::{Value, json};

use super::mock::Mock;
use super::provider::Session;
use super::{assert_refused, data_file, memory, recall, save};
use crate::support::{Sandbox, feed, repository};

const ORIGIN: &str = "memory-origin.json";

/// Another home with a copy of the profile.
fn restored(from: &Sandbox) -> Sandbox {
    let to = Sandbox::default();
    feed(from.program("cp").arg("-a").arg(".hermes").arg(to.home()), "").ok();
    to
}

fn with_a_memory() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write(".hermes/.env", "AGENTMEMORY_PROJECT_NAME=alpha");
    save(&sandbox, "quokka one");
    sandbox
}

fn identity(sandbox: &Sandbox) -> Value {
    memory(sandbox, &["export"]).ok().json()["agentId"].take()
}

#[test]
fn embedded_memories_follow_their_home_and_copies_then_go_their_own_ways() {
    let first = with_a_memory();
    let second = restored(&first);
    save(&second, "quokka two");
    assert_eq!(recall(&restored(&second), "quokka"), ["quokka two", "quokka one"]);
    assert_eq!(recall(&first, "quokka"), ["quokka one"]);
}

#[test]
fn a_gateways_authors_keep_their_own_memories_across_a_move() {
    let before = Session::on("telegram");
    let call = |session: &Session, author: &str, name: &str| {
        let arguments = json!({"content": "quokka", "query": "quokka"});
        session.call("tool", json!({"name": name, "arguments": arguments, "author": author}))["value"].take()
    };
    call(&before, "ann", "memory_save");
    let after = Session::on("telegram");
    feed(before.sandbox.program("cp").arg("-a").arg(".hermes").arg(after.sandbox.home()), "").ok();
    assert_eq!(call(&after, "ann", "memory_recall")["results"][0]["content"], "quokka");
    let other = call(&after, "bob", "memory_recall");
    assert_eq!((&other["results"], &other["note"]), (&json!([]), &Value::Null));
}

#[test]
fn a_clone_on_a_shared_server_stays_apart() {
    let (first, server) = (with_a_memory(), Mock::answering(|_| (200, r#"{"memories": [], "sessions": []}"#.into())));
    server.configure(&first);
    first.write(".hermes/plugin-data/squelch/memory.json", r#"{"schema": 1, "backend": "server"}"#);
    assert_ne!(identity(&restored(&first)), identity(&first));
    assert_refused(&memory(&first, &["adopt", "hermes-0"]), "AGENTMEMORY_AGENT_ID");
}

#[test]
fn an_earlier_releases_database_follows_once_it_has_been_read() {
    let first = with_a_memory();
    std::fs::remove_file(data_file(&first, ORIGIN)).unwrap();
    recall(&first, "anything");
    assert_eq!(recall(&restored(&first), "quokka"), ["quokka one"]);
}

#[test]
fn what_an_earlier_move_left_behind_is_named_and_can_be_adopted() {
    let first = with_a_memory();
    let former = identity(&first);
    std::fs::remove_file(data_file(&first, ORIGIN)).unwrap();
    let second = restored(&first);
    save(&second, "numbat");
    let answer = memory(&second, &["recall", "quokka"]).ok().stdout;
    let command = answer.split('`').find_map(|part| part.strip_prefix("squelch memory adopt ")).unwrap();
    assert_eq!(command, former);
    assert!(memory(&second, &["adopt", command]).ok().stdout.starts_with("Took over 1 record "));
    assert_eq!(recall(&second, "quokka numbat").len(), 2);
    assert_eq!(memory(&second, &["recall", "wombat"]).ok().stdout, "Nothing matches in project alpha.\n");
    assert_refused(&memory(&second, &["adopt", command]), "has no records");
}

#[test]
fn a_noted_origin_is_read_and_a_newer_or_damaged_one_is_refused() {
    let sandbox = with_a_memory();
    let frozen = repository().join("tests/fixtures/memory/origin-v1").join(ORIGIN);
    std::fs::copy(frozen, data_file(&sandbox, ORIGIN)).unwrap();
    assert_eq!(identity(&sandbox), "hermes-76187ede6aca86f616de1dce3d857818");
    for (text, cause) in [(r#"{"schema": 2}"#, "needs a newer Squelch"), ("{", "names no home")] {
        std::fs::write(data_file(&sandbox, ORIGIN), text).unwrap();
        assert_refused(&memory(&sandbox, &["recall", "quokka"]), cause);
    }
}

/// Hermes' gateway service runs there.
#[test]
fn what_was_saved_from_inside_the_home_is_found_once_the_home_has_another_name() {
    let sandbox = Sandbox::default();
    let inside = |name: &str, args: &[&str]| {
        let home = sandbox.home().join(name);
        feed(sandbox.command(&[&["memory"], args].concat()).env("HERMES_HOME", &home).current_dir(&home), "")
            .ok()
            .stdout
    };
    let rename = |from: &str, to: &str| std::fs::rename(sandbox.home().join(from), sandbox.home().join(to)).unwrap();
    sandbox.write("my home/config.yaml", "");
    inside("my home", &["save", "quokka one"]);
    rename("my home", "restored");
    assert!(inside("restored", &["recall", "quokka"]).contains("quokka one"));

    std::fs::remove_file(sandbox.home().join("restored/plugin-data/squelch").join(ORIGIN)).unwrap();
    let answer = inside("restored", &["recall", "quokka"]);
    let hint = answer.split('`').find_map(|part| part.strip_prefix("squelch memory ")).unwrap();
    let words = squelch_engine::command::ShellLine::from(hint).simple_commands().unwrap().remove(0).argv;
    assert!(inside("restored", &words.iter().map(String::as_str).collect::<Vec<_>>()).contains("quokka one"));
}
