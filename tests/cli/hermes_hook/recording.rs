//! Calls whose shell records them, as with a shim that can set `BASH_ENV`.

use serde_json::{Value, json};

use super::{Server, failed, record_id};
use crate::envelope::{ERROR, assert_compacted, log};
use crate::support::feed;

impl Server {
    fn recording() -> Self {
        let mut server = Self::start();
        server.common["host"]["records"] = true.into();
        server.sandbox.write("build.log", log(600));
        server.script("bin/make", "cat build.log; exit 2");
        server
    }

    /// What bash prints for a line that the plugin has been told of, in a script like Hermes'.
    fn run(&mut self, line: &str) -> String {
        let reply = self.propose(json!({"command": line}));
        assert_eq!((&reply["result"], reply.get("proposal")), (&Value::Null, None), "the call must stay as it is");
        let script = format!("PATH=$HOME/bin:$PATH\neval '{line}'\necho the folder");
        let mut bash = self.sandbox.program("bash");
        let run = feed(bash.args(["-c", &script]).env("BASH_ENV", reply["startup_file"].as_str().unwrap()), "");
        run.stdout.strip_suffix("the folder\n").unwrap().into()
    }

    fn early_hook(&mut self, line: &str, output: &str, code: i32) -> Value {
        self.ask("transform_terminal_output", json!({"command": line, "output": output, "returncode": code}))["result"]
            .take()
    }

    fn recordings(&self) -> usize {
        let entries = self.home().join("plugin-data/squelch/recordings").read_dir().unwrap();
        entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
    }
}

#[test]
fn the_middle_that_hermes_dropped_is_in_the_result_and_its_own_note_stays() {
    let mut server = Server::recording();
    let output = server.run("make test");
    let shown = format!("{}\n[dropped]\n{}\n[timed out]", &output[..1000], &output[output.len() - 1000..]);
    let result = server.early_hook("make test", &shown, 124);
    assert_compacted(&result);
    assert!(result.as_str().unwrap().ends_with("\n[timed out]"));
    let range = json!({"evidence_id": record_id(&result), "start_line": 300, "end_line": 300});
    assert!(server.tool("squelch_inspect", range.clone(), "s1").contains(ERROR));
    assert!(!server.tool("squelch_inspect", range, "s2").contains(ERROR));
    assert!(server.slash("explain").contains(ERROR));
    assert_eq!(server.recordings(), 0);
}

#[test]
fn a_chain_is_cut_once_and_its_read_stays_whole() {
    let mut server = Server::recording();
    let line = "make test; cat build.log; make check";
    let output = server.run(line);
    let result = server.early_hook(line, &output, 2);
    let result = result.as_str().unwrap();
    assert!(result.contains(&log(600)) && result.len() < log(600).len() + 8000, "{result}");

    let line = "make test; make check";
    let output = server.run(line);
    assert!(server.early_hook(line, &output, 2).is_string());
    assert_eq!(server.terminal(line, &failed(&output)), Value::Null, "the late hook must not look again");
}

#[test]
fn a_recording_of_another_output_is_not_used() {
    let mut server = Server::recording();
    server.run("make test");
    let other = format!("another run\n{}", log(600));
    assert_eq!(server.early_hook("make test", &other, 2), Value::Null);
    assert_compacted(&server.terminal("make test", &failed(&other))["output"]);
}

#[test]
fn a_denied_call_leaves_nothing_and_twins_are_not_recorded() {
    let mut server = Server::recording();
    server.propose(json!({"command": "make test"}));
    assert_eq!(server.recordings(), 1);
    server.terminal("make test", &json!({"output": "", "exit_code": -1, "status": "blocked"}));
    assert_eq!(server.recordings(), 0);

    server.propose(json!({"command": "make test"}));
    assert_eq!(server.propose(json!({"command": "make test"})).get("startup_file"), None);
    assert_eq!((server.recordings(), server.declined()), (0, json!({"not_recordable": 1})));
}

#[test]
fn a_conversation_is_forgotten_once_a_request_has_lost_a_result() {
    let mut server = Server::start();
    let id = squelch::conversation::ConversationId::new("hermes", "s1", "").unwrap();
    let state = squelch::conversation::Conversations::Folder(server.home().join("plugin-data/squelch/conversations"));
    let topic = squelch::conversation::Topic::Runs;
    for (results, is_kept) in [
        (json!([["a", 500]]), false),
        (json!([["a", 500], ["b", 900]]), true),
        (json!([["a", 520], ["b", 900]]), true),
        (json!([["a", 40], ["b", 900]]), false),
        (json!([["b", 900], ["c", 900]]), false),
    ] {
        state.update(&id, topic, |_| b"state".into());
        server.ask("pre_api_request", json!({"session_id": "s1", "results": results}));
        assert_eq!(!state.read(&id, topic).is_empty(), is_kept, "{results}");
    }
}
