//! The MCP server's protocol, line by line. A real client is driven from `tests/hosts`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::mock::Mock;
use crate::support::Sandbox;

fn request(id: u32, method: &str, params: Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

fn speaking(version: &str) -> Value {
    json!({"_meta": {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}})
}

fn handshake(version: &str) -> String {
    let client = json!({"name": "test", "version": "1"});
    request(0, "initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}))
}

fn responses(lines: &str) -> Vec<Value> {
    let run = Sandbox::default().run(&["mcp"], lines).ok();
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_handshake_agrees_on_the_clients_version_or_offers_the_newest() {
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2026-07-28", "2025-11-25"), ("1999", "2025-11-25")] {
        let result = &responses(&handshake(asked))[0]["result"];
        assert_eq!((&result["protocolVersion"], &result["capabilities"]), (&json!(agreed), &json!({"tools": {}})));
    }
}

#[test]
fn a_client_without_a_handshake_gets_the_fields_of_its_version() {
    let ask = |method, params| responses(&request(1, method, params)).remove(0);
    let supported = ask("server/discover", speaking("2026-07-28"))["result"]["supportedVersions"].take();
    assert_eq!(supported[4], "2026-07-28");
    let refusal = ask("server/discover", speaking("2099-01-01"))["error"].take();
    assert_eq!((&refusal["code"], &refusal["data"]["supported"]), (&json!(-32022), &supported));
    assert_eq!(ask("tools/list", speaking("2026-07-28"))["result"]["resultType"], "complete");
    let older = responses(&(handshake("2025-11-25") + &request(1, "tools/list", json!({}))));
    assert_eq!(older[1]["result"].as_object().unwrap().len(), 1);
}

#[test]
fn the_session_outlasts_a_bad_message_which_gets_an_error_if_it_is_json() {
    let cases = [
        ("{bad\n".into(), None),
        ("[]\n".into(), Some(-32600)),
        (request(1, "ping", json!({"padding": "x".repeat(17 << 20)})), Some(-32600)),
        (request(1, "dance", json!({})), Some(-32601)),
        (request(1, "tools/call", json!({"name": "dance"})), Some(-32602)),
        (request(1, "tools/call", json!({"name": "squelch_status", "arguments": [1]})), Some(-32602)),
    ];
    let start = handshake("2025-11-25");
    let unanswered = "\r\n{\"jsonrpc\": \"2.0\", \"method\": \"notifications/initialized\"}\r\n";
    for (line, code) in cases {
        let seen = responses(&format!("{start}{line}{unanswered}\u{feff}{}", request(2, "ping", json!({}))));
        assert!(seen.contains(&json!({"jsonrpc": "2.0", "id": 2, "result": {}})), "{seen:?}");
        let codes: Vec<_> = seen.iter().filter_map(|response| response["error"]["code"].as_i64()).collect();
        assert_eq!((seen.len(), codes), (2 + code.iter().len(), Vec::from_iter(code)), "{seen:?}");
    }
}

#[test]
fn a_slow_call_holds_up_no_ping_and_gets_no_answer_once_cancelled() {
    let (sandbox, (release, released)) = (Sandbox::default(), mpsc::channel());
    let server = Mock::answering(move |_| (released.recv().unwrap(), r#"{"content": []}"#.into()));
    server.configure(&sandbox);
    let mut child = sandbox.command(&["mcp", "--bridge"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let call = |id| request(id, "tools/call", json!({"name": "memory_sessions"}));
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let (start, ping) = (handshake("2025-11-25"), request(3, "ping", json!({})));
    write!(input, "{start}{}{}{cancel}\n{ping}", call(1), call(2)).unwrap();
    let id = |line: std::io::Result<String>| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["id"].take();
    assert_eq!(output.by_ref().take(2).map(id).collect::<Vec<_>>(), [0, 3]);
    drop(input);
    (0..2).for_each(|_| release.send(200).unwrap());
    assert_eq!(output.map(id).collect::<Vec<_>>(), [2]);
    assert!(child.wait().unwrap().success());
    assert_eq!(server.routes(), ["mcp/call", "mcp/call"]);
}
