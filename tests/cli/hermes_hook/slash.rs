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
