//! What the real worker cannot produce: conflicts, redirects, stalls, malformed replies, and a view of the wire.

use serde_json::{Value, json};
use squelch::memory::identity::{agent_id, digest, session_id};

use super::mock::{Mock, Request, STALL};
use super::provider::Session;
use super::{data_file, fake_token};

fn served_by(answer: impl FnMut(&Request) -> (u16, String) + Send + 'static) -> (Session, Mock) {
    let (session, server) = (Session::on("cli"), Mock::answering(answer));
    server.configure(&session.sandbox);
    (session, server)
}

fn agreeable(_: &Request) -> (u16, String) {
    (200, json!({"success": true, "memory": {"id": "mem_1"}, "results": [], "observations": []}).to_string())
}

#[test]
fn no_failure_passes_for_an_empty_recall_or_a_save() {
    let failures = [
        (403, "", "authentication"),
        (302, "", "http_error"),
        (307, "", "http_error"),
        (503, "<html>", "http_error"),
        (200, r#"{"success": false, "error": "no"}"#, "http_error"),
        (200, "<html>", "invalid_response"),
        (200, "{}", "invalid_response"),
    ];
    for (status, body, code) in failures {
        let (session, server) = served_by(move |_| (status, body.into()));
        assert_eq!(session.save("quokka")["errorCode"], code, "{status}");
        assert_eq!(session.tool("memory_recall", json!({"query": "quokka"}))["errorCode"], code, "{status}");
        let prefetched = session.call("prefetch", json!({"query": "quokka"}));
        assert!(prefetched["value"].as_str().unwrap().starts_with("Memory could not be searched"));
        assert_eq!(server.routes(), ["remember", "search", "search"]);
        assert!(!data_file(&session.sandbox, "memory.db").exists());
    }
}

#[test]
fn a_stalled_server_is_given_up_on() {
    let (session, _server) = served_by(|_| (STALL, String::new()));
    let answer = session.save("quokka");
    assert_eq!(answer["errorCode"], "unavailable");
    assert!(answer["error"].as_str().unwrap().ends_with("within 5 seconds"), "{answer}");
}

#[test]
fn the_credential_comes_from_the_secret_scope_on_each_call_and_is_never_echoed() {
    let (mut session, server) = served_by(|request| (500, json!({"error": request.authorization}).to_string()));
    session.context.vars.insert("AGENTMEMORY_SECRET".into(), Some("from-the-process".into()));
    for secret in ["", "${AGENTMEMORY_SECRET}", "first-value", "second-value", "third-value\r\nX-Injected: 1"] {
        session.known["variables"] = json!({"AGENTMEMORY_SECRET": secret});
        assert!(!session.save("quokka").to_string().contains("-value"));
    }
    let sent: Vec<_> = server.requests().into_iter().map(|request| request.authorization).collect();
    assert_eq!(json!(sent), json!([null, null, "Bearer first-value", "Bearer second-value"]));
}

#[test]
fn secrets_are_masked_before_they_leave() {
    let (session, server) = served_by(agreeable);
    let text = format!("quokka {}", fake_token());
    session.save(&text);
    session.recall(&text);
    session.turn(&text, &text);
    session.mirror("add", &text, None);
    assert_eq!(server.routes(), ["remember", "search", "session/start", "observe", "remember"]);
    assert!(!format!("{:?}", server.requests()).contains(&fake_token()[8..]));
}

#[test]
fn a_turn_has_the_form_that_agentmemorys_provider_sends() {
    let (session, server) = served_by(agreeable);
    session.turn("question", "answer");
    let home = session.sandbox.home().join(".hermes").canonicalize().unwrap();
    let identity = agent_id(&home, "cli", None).unwrap();
    let mut sent = server.requests().remove(1).body;
    assert!(sent["timestamp"].take().as_str().unwrap().ends_with('Z'));
    let expected = json!({"sessionId": session_id(&home, &identity, "s1"), "project": "alpha", "agentId": identity,
        "cwd": session.sandbox.home().join("alpha"), "hookType": "post_tool_use", "timestamp": null,
        "data": {"tool_name": "conversation", "tool_input": "question", "tool_output": "answer"}});
    assert_eq!(sent, expected);
}

#[test]
fn a_turn_is_not_sent_to_a_session_that_failed_to_start() {
    let (session, server) = served_by(|_| (503, "{}".into()));
    assert_ne!(session.turn("question", "answer")["failure"], Value::Null);
    assert_eq!(server.routes(), ["session/start"]);
}

#[test]
fn a_failed_end_is_tried_again_and_a_rewind_ends_nothing() {
    let mut ends = 0;
    let (session, server) = served_by(move |request| {
        ends += usize::from(request.route == "session/end");
        if ends == 1 { (503, "{}".into()) } else { agreeable(request) }
    });
    session.turn("one", "answer");
    session.call("end_sessions", json!({"keep": "s1"}));
    session.turn("two", "answer");
    let failed = [(); 3].map(|()| session.call("end_sessions", json!({}))["failure"].is_string());
    assert_eq!(failed, [true, false, false]);
    assert_eq!(server.routes(), ["session/start", "observe", "observe", "session/end", "session/end"]);
}

#[test]
fn an_entry_that_agentmemorys_provider_mirrored_is_evolved_and_a_conflict_saves_nothing() {
    let (mut session, server) = served_by(|request| match request.route.as_str() {
        "evolve" => (409, json!({"code": "not_latest", "error": "not the latest version"}).to_string()),
        _ => agreeable(request),
    });
    session.known["variables"] = json!({"AGENTMEMORY_AGENT_ID": "team"});
    let home = session.sandbox.home().join(".hermes").canonicalize().unwrap();
    let key = digest(&[&server.url, "alpha", "team", home.to_str().unwrap(), "memory", "old"]);
    let ownership = json!({key: "mem_theirs"}).to_string();
    let path = session.sandbox.write(".hermes/agentmemory-mirrors.json", &ownership);

    assert!(session.mirror("replace", "new", Some("old"))["failure"].as_str().unwrap().contains("409"));
    assert_eq!(server.routes(), ["memories/mem_theirs", "evolve"]);
    assert_eq!(server.requests()[1].body, json!({"memoryId": "mem_theirs", "newContent": "new"}));
    assert_eq!(std::fs::read_to_string(path).unwrap(), ownership);
}

#[test]
fn foreign_results_are_dropped_and_long_ones_stay_within_the_prefetch_budget() {
    let (session, _server) = served_by(|_| {
        let long = json!({"observation": {"id": "obs_1", "title": "t".repeat(201), "narrative": "n".repeat(1001) + " quokka"}});
        let foreign = json!({"observation": {"id": "mem_2", "narrative": "foreign quokka", "agentId": "another"}});
        (200, json!({"results": [foreign, long, long, long, long, long]}).to_string())
    });
    let block = session.call("prefetch", json!({"query": "quokka"}))["value"].as_str().unwrap().to_owned();
    assert!(block.contains(&format!(" {}…: {}…\n", "t".repeat(199), "n".repeat(999))) && !block.contains("foreign"));
    assert!(block.chars().count() <= 6000 && block.lines().count() == 5);
}

#[test]
fn a_servers_weak_match_answers_a_search_but_is_not_added_to_a_turn() {
    let (session, server) = served_by(|_| {
        let found = |id: &str, text: &str| json!({"observation": {"id": id, "narrative": text}});
        let results = [found("mem_1", "The hotel has a pool"), found("mem_2", "Keep the connection pool below 20")];
        (200, json!({"results": results}).to_string())
    });
    assert_eq!(session.call("prefetch", json!({"query": "is it in there"}))["value"], "");
    assert!(server.routes().is_empty());
    let block = session.call("prefetch", json!({"query": "connection pool exhausted"}))["value"].to_string();
    assert!(block.contains("below 20") && !block.contains("hotel"), "{block}");
    assert_eq!(session.recall("connection pool exhausted").len(), 2);
}
