use serde_json::{Value, json};

use super::{Chat, assert_near, build_log, replay};
use crate::support::Sandbox;

const LINE: &str = "return the total with its tax";

/// A file is read and carried for ten requests. After a pause the model says `words`, and makes one more request.
fn paused(seconds: i64, is_cached: bool, words: &str) -> Value {
    let text = format!("{}   901\t{LINE}\n", build_log());
    let size = 1000 + text.len() * 10 / 33;
    let read = Chat::default().call("Read", json!({"file_path": "list"}), &text).counted(0, [1000, 0, 0]);
    let chat = (2..=10).fold(read.run("pwd", "").counted(1, [size - 1000, 1000, 0]), |chat, second| {
        chat.run("pwd", "").counted(second, [0, size, 0])
    });
    let chat = chat.run(words, "").counted(10 + seconds, if is_cached { [0, size, 0] } else { [size, 0, 0] });
    let sandbox = Sandbox::default();
    chat.run("pwd", "").counted(11 + seconds, [0, size, 0]).save(&sandbox, "a");
    assert!(!sandbox.run(&["replay"], "").ok().stdout.contains("lear"), "Claude Code cannot clear");
    replay(&sandbox, &[])["clearing"].take()
}

#[test]
fn a_clearing_gains_what_later_requests_would_have_paid() {
    assert_eq!(paused(299, false, "pwd")["results"], 0);
    let (cold, warm) = (paused(300, false, "pwd"), paused(300, true, "pwd"));
    let (tokens, marker) = ((build_log().len() + 37) as f64 / 3.3, 68.0);
    let bill = |uncached: f64, cached: f64| (1000.0 + tokens) * (uncached * 1.25 + cached * 0.1) + 100.0;
    assert_near(&cold["bill_share"], (tokens - marker) * 1.35 / bill(2.0, 10.0));
    assert_eq!([&cold["results"], &cold["fetches"]], [1, 0]);
    assert_near(&cold["cache_cost_share"], 0.0);
    assert_near(&warm["bill_share"], ((tokens - marker) * 0.2 - marker * 1.15) / bill(1.0, 11.0));
}

#[test]
fn using_what_only_a_cleared_result_held_costs_a_fetch() {
    for (words, fetches) in [
        ("ls bundle_450.bin bundle_451.bin".into(), 1),
        (format!("patch <<END\n-    {LINE}\nEND"), 1),
        // The marker has this name, and nothing ever had the other.
        ("ls bundle_1.bin bundle_999.bin".into(), 0),
    ] {
        let found = paused(300, false, &words);
        assert_eq!(found["fetches"], fetches, "{words}");
        assert_eq!(found["bill_share"].as_f64().unwrap() < 0.0, fetches > 0, "{found}");
    }
}
