use std::collections::BTreeMap;
use std::io::{BufRead, Read, Write};
use std::process::Stdio;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::{Server, failed};
use crate::envelope::log;
use crate::support::{Sandbox, repository};

#[test]
fn the_frozen_exchanges_of_version_1_still_hold() {
    let mut server = Server::start();
    let frozen = std::fs::read_to_string(repository().join("tests/fixtures/hook-protocol-1.jsonl")).unwrap();
    for line in frozen.lines() {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let mut event = exchange["send"].clone();
        event["home"] = server.common["home"].clone();
        assert_eq!(server.exchange(event.to_string()), exchange["expect"]);
    }
}

#[test]
fn the_manifest_has_this_version_and_these_tools() {
    let (_, manifest) = squelch::hosts::hermes::PLUGIN_FILES.iter().find(|(name, _)| *name == "plugin.yaml").unwrap();
    let manifest = &yaml_rust2::YamlLoader::load_from_str(manifest).unwrap()[0];
    let mut server = Server::start();
    assert_eq!(server.ask("ping", Value::Null)["result"]["version"].as_str(), manifest["version"].as_str());
    let offered = server.ask("register", Value::Null)["result"]["tools"].take();
    let declared = manifest["provides_tools"].as_vec().unwrap().iter().map(|name| name.as_str());
    assert!(offered.as_array().unwrap().iter().map(|tool| tool["name"].as_str()).eq(declared));
}

#[test]
fn one_event_is_answered_while_stdin_stays_open() {
    for (args, input, expected) in [
        (&["hook", "hermes"][..], "{\n\"event\": \"ping\"\n}", "\"version\""),
        (&["hook", "hermes"], "}", "not JSON"),
        (&["hook", "hermes"], "", "no event arrived within 50 ms"),
        (&["hook", "hermes", "--serve"], "", "no event arrived within 50 ms"),
    ] {
        let sandbox = Sandbox::default();
        let mut command = sandbox.command(args);
        command.env("SQUELCH_HERMES_TIMEOUT_MS", if input.is_empty() { "50" } else { "600000" });
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let mut reply = String::new();
        child.stdout.take().unwrap().read_to_string(&mut reply).unwrap();
        assert!(child.wait().unwrap().success() && reply.contains(expected), "{reply}");
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_server_goes_on() {
    let mut server = Server::start();
    let deep = format!(r#"{{"id": 5, "event": "ping", "arguments": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for (line, id, cause) in [
        (&b"{broken"[..], Value::Null, "not valid JSON"),
        (b"[1, 2]", Value::Null, "not a JSON object"),
        (b"\xff\xfe", Value::Null, "not a JSON object"),
        (br#"{"id": 3}"#, json!(3), "missing field `event`"),
        (br#"{"id": "four", "event": "dance"}"#, json!("four"), "no event \"dance\""),
        (deep.as_bytes(), json!(5), "recursion limit"),
        (br#"{"id": 6, "protocol": 2, "kind": "ping"}"#, json!(6), "protocol 2"),
    ] {
        let reply = server.exchange(line);
        assert!(reply["id"] == id && reply["error"].as_str().unwrap().contains(cause), "{reply}");
    }
    let unanswered = "\n{\"event\": \"on_stream_delta\"}\n{\"event\": \"dance\"}\n";
    assert_eq!(server.exchange(format!("{unanswered}{}", json!({"id": 7, "event": "ping"})))["id"], 7);
}

#[test]
fn an_event_may_take_64_mebibytes_with_its_line_end() {
    let mut server = Server::start();
    for (length, cause) in [((64 << 20) - 1, "not a JSON object"), (64 << 20, "longer than")] {
        assert!(server.exchange(vec![b'x'; length])["error"].as_str().unwrap().contains(cause));
    }
    assert_eq!(server.ask("ping", Value::Null)["id"], 1);
}

/// The event with this number, and a text that its reply alone can hold.
fn mixed_event(number: u64, common: &Value) -> (Value, String) {
    let random = number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
    let ids = |mut call: Value| {
        (call["session_id"], call["tool_call_id"]) = (format!("s{}", random % 3).into(), format!("c{number}").into());
        call
    };
    let result = |tool: &str, command: &str, output: String| {
        ids(json!({"tool_name": tool, "args": {"command": command}, "result": failed(&output).to_string()}))
    };
    let unchanged = format!("\"id\":{number},\"result\":null}}");
    let own_error = format!("error: job {number} failed");
    let (name, arguments, expected) = match random % 16 {
        0 => ("transform_tool_result", result("terminal", "make", log(200) + &own_error), own_error),
        1 => ("transform_tool_result", result("terminal", "cat a.log", log(200)), unchanged),
        2..5 => ("transform_tool_result", result("read_file", "", log(200)), unchanged),
        5..8 => ("transform_tool_result", result("terminal", "make", own_error), unchanged),
        8 | 9 => {
            let command = format!("make target{number}");
            ("pre_tool_call", ids(json!({"tool_name": "terminal", "args": {"command": command}})), command + "\"")
        }
        10..13 => ("pre_tool_call", ids(json!({"tool_name": "read_file", "args": {"path": "a"}})), unchanged),
        13 => ("pre_llm_call", ids(json!({"message_count": 3})), unchanged),
        14 => ("unheard_of", Value::Null, "no event".into()),
        _ => ("ping", Value::Null, "version".into()),
    };
    let mut event = common.clone();
    (event["id"], event["event"], event["arguments"]) = (number.into(), name.into(), arguments);
    (event, expected)
}

#[test]
fn mixed_events_from_eight_threads_each_get_their_own_reply() {
    const EVENTS: u64 = 2_000;
    let mut server = Server::start();
    let stdin = Mutex::new(server.child.stdin.take().unwrap());
    let mut replies = BTreeMap::new();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let (stdin, common) = (&stdin, &server.common);
            scope.spawn(move || {
                for number in (thread..EVENTS).step_by(8) {
                    let delta = json!({"event": "on_stream_delta", "arguments": {"delta": format!("word {number} ")}});
                    let lines = format!("{}\n{delta}\n", mixed_event(number, common).0);
                    stdin.lock().unwrap().write_all(lines.as_bytes()).unwrap();
                }
            });
        }
        for line in (&mut server.replies).lines().take(EVENTS as usize).map(Result::unwrap) {
            replies.insert(serde_json::from_str::<Value>(&line).unwrap()["id"].as_u64(), line);
        }
    });
    for number in 0..EVENTS {
        let (reply, expected) = (&replies[&Some(number)], mixed_event(number, &server.common).1);
        assert!(reply.contains(&expected), "wanted {expected} in {reply}");
    }
    drop(stdin);
    assert_eq!((&mut server.replies).lines().count(), 0);
}
