use serde_json::json;

use super::{assert_refused, contents, data_file, fake_token, memory, recall, save};
use crate::support::{Sandbox, feed};

#[test]
fn a_memory_is_saved_recalled_listed_exported_and_forgotten() {
    let sandbox = Sandbox::default();
    let flags = ["--type", "workflow", "--concept", "shipping", "--file", "ops/run.sh", "--json"];
    let saved =
        sandbox.run(&[&["memory", "save", "-"], &flags[..]].concat(), "\u{feff}Deploy on Tuesday\r\nby hand\r\n");
    let id = saved.ok().json()["memory"]["id"].as_str().unwrap().to_owned();

    assert!(
        memory(&sandbox, &["recall", "shipping"]).ok().stdout.ends_with("workflow\n  Deploy on Tuesday\n  by hand\n")
    );
    let listed = memory(&sandbox, &["search", "ops/run.sh"]).ok().stdout;
    assert!(listed.starts_with(&id) && listed.ends_with("  Deploy on Tuesday by hand\n"), "{listed}");
    let export = memory(&sandbox, &["export"]).ok().json();
    assert_eq!((&export["schema"], &export["memories"][0]["files"]), (&json!(1), &json!(["ops/run.sh"])));

    memory(&sandbox, &["forget", &id]).ok();
    assert!(memory(&sandbox, &["recall", "deploy"]).ok().stdout.starts_with("Nothing matches"));
}

#[test]
fn another_profile_project_or_identity_neither_recalls_nor_forgets() {
    let sandbox = Sandbox::default();
    let id = save(&sandbox, "quokka listens on 8443");
    for other in [["--hermes-home", "elsewhere"], ["--project", "beta"], ["--agent-id", "guest"]] {
        let run = |args: &[&str]| memory(&sandbox, &[args, &other].concat());
        assert_eq!(run(&["recall", "quokka", "--json"]).ok().json()["results"], json!([]));
        assert_eq!(run(&["export"]).ok().json()["memories"], json!([]));
        assert_refused(&run(&["forget", &id]), "has no memory");
    }
    let moved = feed(sandbox.command(&["memory", "recall", "quokka"]).env("HERMES_HOME", "~/elsewhere"), "");
    assert!(moved.ok().stdout.starts_with("Nothing matches"));
    assert_eq!(recall(&sandbox, "quokka"), ["quokka listens on 8443"]);
}

#[test]
fn one_unknown_id_means_that_nothing_is_forgotten() {
    let sandbox = Sandbox::default();
    let id = save(&sandbox, "quokka");
    assert_refused(&memory(&sandbox, &["forget", &id, "mem_zzz"]), "mem_zzz");
    assert_eq!(recall(&sandbox, "quokka").len(), 1);
}

#[test]
fn saving_the_same_text_again_keeps_one_record() {
    let sandbox = Sandbox::default();
    assert_eq!(save(&sandbox, "quokka"), save(&sandbox, " quokka\n"));
    assert_eq!(contents(&memory(&sandbox, &["export"]).json()["memories"]), ["quokka"]);
}

#[test]
fn reading_creates_nothing() {
    let sandbox = Sandbox::default();
    assert!(recall(&sandbox, "quokka").is_empty());
    assert!(!sandbox.home().join(".hermes").exists());
}

#[test]
fn neither_a_secret_nor_a_forgotten_memory_is_on_disk() {
    let sandbox = Sandbox::default();
    memory(&sandbox, &["save", &format!("quokka token {}", fake_token()), "--concept", &fake_token()]).ok();
    memory(&sandbox, &["forget", &save(&sandbox, "zyzzyva")]).ok();
    let disk = String::from_utf8_lossy(&std::fs::read(data_file(&sandbox, "memory.db")).unwrap()).to_lowercase();
    assert!(disk.contains("quokka token"));
    assert!(!disk.contains(&fake_token()[8..].to_lowercase()) && !disk.contains("zyzzyva"));
}

#[cfg(unix)]
#[test]
fn the_store_is_private_whatever_the_umask() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::default();
    feed(sandbox.program("sh").args(["-c", "umask 0; \"$0\" memory save quokka", crate::support::BINARY]), "").ok();
    let mode = |name| data_file(&sandbox, name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(""), mode("memory.db"), mode("memory.json")], [0o700, 0o600, 0o600]);
}

#[test]
fn stored_control_characters_do_not_reach_the_terminal() {
    let sandbox = Sandbox::default();
    save(&sandbox, "quokka \u{1b}[2J");
    for action in ["recall", "search"] {
        let shown = memory(&sandbox, &[action, "quokka"]).ok().stdout;
        assert!(shown.contains("quokka [2J"), "{shown:?}");
    }
}

#[test]
fn limits_hold_at_their_boundaries_and_bad_input_is_named() {
    let sandbox = Sandbox::default();
    save(&sandbox, &"é".repeat(8000));
    assert_refused(&memory(&sandbox, &["save", &"é".repeat(8001)]), "this has 8001");
    memory(&sandbox, &["recall", "x", "-n", "100", "--agent-id", &"a".repeat(128)]).ok();
    assert_refused(&memory(&sandbox, &["recall", "x", "--agent-id", &"a".repeat(129)]), "128 characters");
    for limit in ["0", "101"] {
        assert_refused(&memory(&sandbox, &["recall", "x", "-n", limit]), "from 1 to 100");
    }
    for flag in ["--project", "--agent-id"] {
        assert_refused(&memory(&sandbox, &["recall", "x", flag, " * "]), "wildcard");
    }
    assert_refused(&memory(&sandbox, &["save", " "]), "empty");
    assert_refused(&memory(&sandbox, &["recall", " "]), "empty");
    assert_refused(&sandbox.run(&["memory", "save", "-"], b"caf\xe9"), "not UTF-8");
}
