use serde_json::{Value, json};

use super::{Server, failed, record_id};
use crate::envelope::{ERROR, assert_compacted, log};

#[test]
fn a_person_can_read_explain_and_purge_what_was_cut() {
    let mut server = Server::start();
    assert!(server.slash("explain").starts_with("Nothing has been compacted"));
    let id = record_id(&server.terminal("make ledger", &failed(&log(600)))["output"]);

    let lines = server.slash(&format!("inspect {id} 299 300"));
    assert!(lines.contains("step 299 of") && lines.contains(ERROR) && !lines.contains("step 301 of"), "{lines}");
    for line in ["search open the ledger".into(), format!("search \"open the ledger\" {id}")] {
        assert!(server.slash(&line).contains(ERROR), "{line}");
    }
    let explained = server.slash("explain");
    assert!(explained.starts_with("$ make ledger\n") && explained.contains(ERROR), "{explained}");
    assert!(!server.slash("inspect --help").contains("Usage"));

    server.slash("purge 1");
    assert!(server.slash("search ledger").contains(ERROR));
    server.slash("purge 0");
    assert!(!server.slash("search ledger").contains(ERROR));
}

#[test]
fn statistics_count_compactions_until_they_are_reset() {
    let mut server = Server::start();
    let empty = server.slash_json("stats")["compaction"].take();
    assert_eq!(empty.get("error"), None);
    server.terminal("make", &failed(&log(600)));
    assert_ne!(server.slash_json("stats")["compaction"], empty);
    assert_eq!(server.slash("reset-stats"), "The statistics are reset.");
    assert_eq!(server.slash_json("stats")["compaction"], empty);
}

#[test]
fn replies_are_sentences_and_lists_unless_json_is_asked_for() {
    let mut server = Server::start();
    let id = record_id(&server.terminal("make ledger", &failed(&log(600)))["output"]);
    server.terminal("cat build.log", &failed(&log(600)));
    for (line, expected) in [
        (String::new(), "Stored: 1 record"),
        ("stats".into(), "- file reads: 1 result, 50.0% of all output"),
        (format!("explain {id}"), "Kept:\n- error: 1 line, from line 300"),
        ("explain --all".into(), "Rules that apply:"),
    ] {
        let reply = server.slash(&line);
        assert!(reply.contains(expected) && !reply.contains("\": "), "{line}: {reply}");
    }
    assert_eq!(server.slash_json("explain last")["compacted"], true);
    assert!(server.slash("inspect last open the ledger").contains(ERROR));
}

#[test]
fn off_holds_for_one_profile_and_outlasts_the_process() {
    let mut first = Server::start();
    first.slash("off");
    let mut server = Server::start();
    assert_compacted(&server.terminal("make", &failed(&log(600)))["output"]);

    server.common["home"] = json!(first.home());
    assert_eq!(server.slash_json("")["on"], false);
    assert_eq!(server.terminal("make", &failed(&log(600))), Value::Null);
    let call = json!({"tool_name": "terminal", "args": {"command": "make"}});
    assert_eq!(server.ask("pre_tool_call", call).get("proposal"), None);

    assert_eq!(server.slash("on"), "Squelch is on.");
    assert_compacted(&server.terminal("make", &failed(&log(600)))["output"]);
    assert_eq!(server.slash_json("status")["evidence"]["store"].get("error"), None);
    server.set("NOISEGATE_DISABLE", "1");
    assert!(server.slash("on").contains("stays off"));
}

#[test]
fn config_names_sources_and_ignored_values() {
    let mut server = Server::start();
    server.set("RTK_HERMES_MODE", "suggest");
    server.set("RTK_HERMES_PREVIEW_MARKER", "maybe");
    let config = server.slash_json("config");
    assert_eq!(config["rewrite.mode"], json!({"value": "suggest", "source": "RTK_HERMES_MODE"}));
    assert_eq!(
        config["rewrite.preview_marker"]["ignored"],
        json!(["RTK_HERMES_PREVIEW_MARKER: expected true or false"])
    );
}

#[test]
fn anything_else_gets_the_usage() {
    let mut server = Server::start();
    for line in ["help", "inspect", "purge soon", "off now"] {
        assert!(server.slash(line).contains("/squelch inspect ID [N [M]]"), "{line}");
    }
}

/// What follows `/squelch` in the marker that ends an answer.
fn onward(answer: &str) -> &str {
    answer.trim_end().rsplit_once(": /squelch ").unwrap_or_else(|| panic!("{answer}")).1.strip_suffix(']').unwrap()
}

#[test]
fn a_long_answer_says_how_to_go_on_in_the_chat() {
    let mut server = Server::start();
    let long_line = format!("{}end of the line\n", "word ".repeat(3_000));
    let id = record_id(&server.terminal("make", &failed(&(log(600) + &long_line)))["output"]);
    for (line, expected) in [
        (format!("inspect {id}"), "101 | "),
        (format!("inspect {id} 1-500"), "500 | "),
        (format!("inspect {id} 601"), "end of the line"),
        ("search 'of'".into(), "step 51 of"),
        (format!("search step {id}"), "step 51 of"),
    ] {
        let first = server.slash(&line);
        let next = server.slash(onward(&first));
        assert!(!first.contains(expected) && next.contains(expected), "{line}: {next}");
    }
}

#[test]
fn status_and_purge_keep_to_the_profile_whatever_folder_is_set_for_artifacts() {
    let mut server = Server::start();
    let folder = server.sandbox.home().join("raw");
    server.sandbox.run(&["reduce", "--store-artifact", "--artifact-dir", "raw"], log(700)).ok();
    server.set("NOISEGATE_ARTIFACT_DIR", folder.to_str().unwrap());
    for lines in [600, 601] {
        server.terminal("make", &failed(&log(lines)));
    }
    assert_eq!(server.slash_json("status")["evidence"]["store"]["artifacts"], 2);
    assert!(server.slash("purge 0").starts_with("purged 2 records"));
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn expired_records_go_when_the_plugin_starts() {
    let mut server = Server::start();
    let [old, new] = [600, 601].map(|lines| {
        let id = record_id(&server.terminal("make", &failed(&log(lines)))["output"]);
        server.home().join(format!("plugin-data/squelch/evidence/{id}.txt"))
    });
    std::fs::File::options().write(true).open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    server.ask("register", json!({}));
    assert!(!old.exists() && new.exists());
}

#[test]
fn skipped_settings_and_a_failure_to_store_are_told() {
    let mut server = Server::start();
    server.sandbox.write(".config/squelch/config.toml", "max_chars = ");
    assert!(server.slash_json("status")["skipped_settings"].as_str().unwrap().contains("line 1"));
    server.sandbox.write(".config/squelch/config.toml", "");
    server.sandbox.write("hermes home/plugin-data", "a file in the folder's place");
    server.common["host"]["shows"] = 5_000.into();
    let reply = server.transform("terminal", json!({"command": "make"}), &failed(&log(600)).to_string());
    let logged = reply["log"]["message"].as_str().unwrap();
    assert!(logged.contains("was not stored"), "{logged}");
}
