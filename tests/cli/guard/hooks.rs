use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{SENTENCE, counter, fixture};
use crate::support::Sandbox;

const DATA: &str = "profile/plugin-data/squelch";

/// A hook server for one profile, asked one event at a time.
struct Host {
    sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    env: Value,
}

impl Host {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        let mut command = sandbox.command(&["hook", "hermes", "--serve"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), sandbox, server, env: json!({}) }
    }

    fn ask(&mut self, hook: &str, mut arguments: Value) -> Value {
        arguments.as_object_mut().unwrap().entry("session_id").or_insert("s".into());
        let home = self.sandbox.home().join("profile");
        let event = json!({"id": 1, "event": hook, "arguments": arguments, "home": home, "env": self.env});
        self.server.stdin.as_ref().unwrap().write_all(format!("{event}\n").as_bytes()).unwrap();
        let reply: Value = serde_json::from_str(&(&mut self.replies).lines().next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["error"], Value::Null);
        reply["result"].clone()
    }

    fn write_file(&mut self, content: &str) -> Value {
        self.ask("pre_tool_call", json!({"tool_name": "write_file", "args": {"path": "a.md", "content": content}}))
    }

    fn stream(&mut self, session: &str, text: &str) {
        assert_eq!(self.ask("on_stream_delta", json!({"session_id": session, "delta": text})), Value::Null);
    }

    fn answer(&mut self, text: &str) -> Value {
        self.ask("transform_llm_output", json!({"response_text": text}))
    }

    fn warns(&mut self, messages: u64) -> bool {
        self.ask("pre_llm_call", json!({"message_count": messages}))["context"].is_string()
    }

    /// Oldest first.
    fn incidents(&self) -> Vec<Value> {
        let listed = self.sandbox.run(&["guard", "incidents", "--json", "--hermes-home", "profile"], "").ok().json();
        listed["incidents"].as_array().unwrap().iter().rev().cloned().collect()
    }

    fn actions(&self) -> Vec<String> {
        let words = |record: &Value| ["hook", "action", "verdict"].map(|key| record[key].as_str().unwrap()).join(" ");
        self.incidents().iter().map(words).collect()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.server.wait().ok();
    }
}

fn secret() -> String {
    ["gh", "p_", "R8kLq2Zx7Vb4Nm1Tc9Yw3Hd6Fs0Ja5Pe8UoG"].concat()
}

#[test]
fn a_looping_call_goes_to_the_gate_and_its_text_is_not_recorded() {
    let mut host = Host::new();
    let directive = host.write_file(&SENTENCE.repeat(40));
    assert_eq!(
        (&directive["action"], &directive["rule_key"]),
        (&json!("approve"), &json!("degeneracy-guard:write_file"))
    );
    let message = directive["message"].as_str().unwrap();
    assert!(message.contains("`content`, one line repeats 40 times") && message.contains(SENTENCE), "{message}");
    assert_eq!(host.actions(), ["pre_tool_call asked loop"]);
    let record = &host.incidents()[0];
    assert_eq!((&record["tool"], &record["characters"]), (&json!("write_file"), &json!(SENTENCE.len() * 40)));
    assert!(record["detector_version"].is_u64() && !record.to_string().contains("deploy"));
}

#[test]
fn the_prompt_is_short_and_holds_no_secret_or_escape() {
    let filler: String = ('a'..='s').map(|letter| format!("Then {letter} {}.\n", "goes on ".repeat(20))).collect();
    let directive = Host::new().write_file(&format!("Use \x1b[2J the key {}.\n{filler}", secret()).repeat(18));
    let message = directive["message"].as_str().unwrap();
    assert!(message.chars().count() < 2000 && message.contains("… and 10 more"), "{message}");
    assert!(!message.contains(&secret()) && !message.contains('\x1b'), "{message}");
}

#[test]
fn data_runs_unasked_and_near_asks_only_on_request() {
    let mut host = Host::new();
    assert_eq!(host.write_file(&"INSERT INTO t VALUES (0);\n".repeat(40)), Value::Null);
    assert_eq!(host.write_file(&counter()), Value::Null);
    host.env = json!({"SQUELCH_GUARD_ASK_NEAR": "1"});
    assert_eq!(host.write_file(&counter())["action"], "approve");
    assert_eq!(host.actions(), ["pre_tool_call observed near", "pre_tool_call asked near"]);
}

#[test]
fn allowed_tools_are_read_on_each_call() {
    let mut host = Host::new();
    for (allowed, asks) in [("patch, write_file", false), ("write", true), ("write_file", false)] {
        host.env = json!({"DEGENERACY_GUARD_ALLOW_TOOLS": allowed});
        assert_eq!(host.write_file(&SENTENCE.repeat(40)).is_object(), asks, "{allowed}");
    }
    assert_eq!(host.incidents().len(), 1);
}

#[test]
fn records_are_private_and_bounded_and_leave_other_files_alone() {
    let mut host = Host::new();
    let foreign = host.sandbox.write("state/incidents/0-notes.json", "{}");
    let ours: Vec<_> =
        (0..199).map(|n| host.sandbox.write(&format!("state/incidents/squelch-1{n:03}.json"), "")).collect();
    host.env = json!({"DEGENERACY_GUARD_HOME": host.sandbox.home().join("state")});
    host.write_file(&SENTENCE.repeat(40));
    assert!(ours[0].exists());
    host.write_file(&SENTENCE.repeat(40));
    assert!(!ours[0].exists() && ours[1].exists() && foreign.exists() && host.incidents().is_empty());
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        host.env = json!({});
        host.write_file(&SENTENCE.repeat(40));
        let folder = host.sandbox.home().join(DATA).join("incidents");
        let record = folder.read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!([folder, record].map(|path| path.metadata().unwrap().permissions().mode() & 0o777), [0o700, 0o600]);
    }
}

#[test]
fn the_guard_asks_even_if_it_cannot_record() {
    let mut host = Host::new();
    host.env = json!({"DEGENERACY_GUARD_HOME": host.sandbox.write("a-file", "")});
    assert_eq!(host.write_file(&SENTENCE.repeat(40))["action"], "approve");
}

#[test]
fn an_answer_keeps_one_copy_of_each_loop_and_all_else() {
    let mut host = Host::new();
    let looped = SENTENCE.repeat(30);
    let notice =
        format!("{SENTENCE}[squelch: removed a repetition loop, one line repeated 30 times; one copy is kept]");
    assert_eq!(host.answer(&format!("Résumé.\n\n{looped}The dep")), format!("Résumé.\n\n{notice}"));
    let quoted = format!("```\n{looped}```\n");
    assert_eq!(host.answer(&format!("{looped}{quoted}{looped}Bye.")), format!("{notice}\n{quoted}{notice}\nBye."));
    assert_eq!(host.answer(&format!("Here:\n```\n{}```", "0 0 0 0\n".repeat(50))), Value::Null);
    assert_eq!(host.answer(&counter()), Value::Null);
    assert_eq!(host.actions()[1..], ["transform_llm_output replaced loop", "transform_llm_output observed near"]);
    let many = |loops| (0..loops).map(|n| format!("{looped}Part {}. Next.\n", n * n)).collect::<String>();
    assert!(host.answer(&many(8)).as_str().unwrap().ends_with("Next.\n"));
    assert!(host.answer(&many(9)).as_str().unwrap().ends_with("which has more loops]"));
}

#[test]
fn an_answer_keeps_one_copy_of_a_loop_without_line_breaks() {
    let mut host = Host::new();
    for (before, phrase, times, after) in [
        ("Fixed. ", "It is a shell script. ", 3000, "Bye."),
        ("好。", "问题已经解决。", 300, "再见"),
        ("| a |", " ", 50_000, "|"),
    ] {
        let notice = format!("[squelch: removed a repetition loop, a phrase repeated {times} times; one copy is kept]");
        let answer = host.answer(&format!("{before}{}{after}", phrase.repeat(times)));
        assert_eq!(answer, format!("{before}{}\n{notice}\n{after}", phrase.trim()));
    }
    let answer = host.answer(&format!("Done.{}Bye.", "\r\n".repeat(5001)));
    assert_eq!(
        answer,
        "Done.\n[squelch: removed a repetition loop, one line repeated 5000 times; one copy is kept]\nBye."
    );
}

#[test]
fn a_stream_is_recorded_once_and_again_if_nobody_acted() {
    let mut host = Host::new();
    for session in ["s", "unanswered"] {
        (0..20).for_each(|_| host.stream(session, SENTENCE));
    }
    host.answer(&SENTENCE.repeat(20));
    for session in ["s", "unanswered", "unanswered"] {
        host.ask("post_llm_call", json!({"session_id": session}));
    }
    let observed = "on_stream_delta observed loop";
    assert_eq!(
        host.actions(),
        [observed, observed, "transform_llm_output replaced loop", "post_llm_call unconsumed loop"]
    );
}

#[test]
fn turns_responses_and_reasoning_are_scored_apart() {
    let mut host = Host::new();
    let half = SENTENCE.repeat(6);
    host.stream("s", &half);
    host.ask("post_llm_call", json!({}));
    host.stream("s", &half);
    host.ask("on_stream_delta", json!({"delta": half, "kind": "reasoning"}));
    host.ask("on_stream_delta", json!({"delta": half, "iteration": 2}));
    assert!(host.actions().is_empty());
    host.ask("on_stream_delta", json!({"delta": half, "kind": "reasoning"}));
    assert_eq!(host.actions(), ["on_stream_delta observed loop"]);
}

#[test]
fn a_tail_is_redacted_before_it_is_cut_to_800_characters() {
    let mut host = Host::new();
    // Cut first, the tail would begin in the middle of the key.
    let looped = "é".repeat(433) + "\n" + &SENTENCE.repeat(12);
    host.stream("s", &format!("{}\nThe key is {}\n{looped}", counter(), secret()));
    let incidents = host.incidents();
    let tail = incidents[0]["tail"].as_str().unwrap();
    assert!(tail.chars().count() == 800 && tail.ends_with(&looped) && !tail.contains(&secret()[28..]), "{tail}");
}

#[test]
fn the_quietest_of_too_many_streams_is_forgotten() {
    for (others, incidents) in [(63, 1), (64, 0)] {
        let mut host = Host::new();
        host.stream("s", &SENTENCE.repeat(11));
        (0..others).for_each(|session| host.stream(&session.to_string(), "Hello"));
        host.stream("s", SENTENCE);
        assert_eq!(host.incidents().len(), incidents);
    }
}

#[test]
fn a_long_session_is_warned_at_500_and_every_50_after() {
    let mut host = Host::new();
    let counts = [499, 500, 502, 549, 557, 599, 600, 780, 790, 40, 510];
    assert_eq!(counts.into_iter().filter(|&count| host.warns(count)).collect::<Vec<_>>(), [500, 557, 600, 780, 510]);
    for (others, warns_again) in [(0..255, false), (255..256, true)] {
        others
            .for_each(|id| drop(host.ask("pre_llm_call", json!({"session_id": id.to_string(), "message_count": 500}))));
        assert_eq!(host.warns(510), warns_again);
    }
}

#[test]
fn a_stored_counter_is_honoured_and_a_newer_one_is_left_alone() {
    let mut host = Host::new();
    let name = format!("{DATA}/long-sessions.json");
    host.sandbox.write(&name, std::fs::read(fixture("guard/long-sessions-v1.json")).unwrap());
    assert_eq!([560, 600].map(|count| host.warns(count)), [false, true]);
    let newer = host.sandbox.write(&name, r#"{"schema": 2}"#);
    assert!(!host.warns(700));
    assert_eq!(std::fs::read_to_string(newer).unwrap(), r#"{"schema": 2}"#);
}
