use serde_json::{Value, json};

use super::{Chat, assert_near, build_log, files_below, lines, replay, restore};
use crate::support::Sandbox;

/// The tokens of [`build_log`], at the rate that holds until counts say better.
fn log_tokens() -> usize {
    build_log().len() * 10 / 33
}

/// A result enters, is carried in the cache once, and is paid for again after the cache has lost it.
fn carries(command: &str, next: &str) -> Chat {
    let size = log_tokens();
    let chat = Chat::default().run(command, &build_log()).counted(0, [1000, 0, 0]);
    let chat = chat.run(next, "").counted(1, [size, 1000, 0]).run("pwd", "").counted(2, [0, 1000 + size, 200]);
    chat.say("assistant", json!("Done.")).counted(3, [1200 + size, 0, 0])
}

#[test]
fn a_result_is_paid_for_in_every_later_request_until_a_compaction() {
    let (sandbox, size) = (Sandbox::default(), log_tokens() as f64);
    let mut chat = carries("cat list.txt", "pwd");
    chat.records.push(json!({"type": "system", "subtype": "compact_boundary"}));
    let chat = chat.say("assistant", json!("Again.")).counted(4, [800, 0, 0]);
    chat.save(&sandbox, "a");
    chat.save(&sandbox, "resumed");
    for (prices, [uncached, cached, output]) in [("1.25,0.1,5", [1.25, 0.1, 5.0]), ("2,1,0", [2.0, 1.0, 0.0])] {
        let bill = replay(&sandbox, &["--prices", prices])["bill"].take();
        let results = size * (2.0 * uncached + cached);
        let share = results / (results + 3000.0 * uncached + 2000.0 * cached + 200.0 * output);
        assert_eq!(bill["requests"], 5);
        assert_near(&bill["tool_results_share"], share);
        assert_near(&bill["share_by_topic"]["reads"], share);
    }
    for prices in ["1,2", "0,0,0", "1,-1,1", "1,NaN,1"] {
        assert!(sandbox.run(&["replay", "--prices", prices], "").stderr.contains("give three numbers"), "{prices}");
    }
}

#[test]
fn a_lost_name_costs_a_turn() {
    let share = |next| {
        let sandbox = Sandbox::default();
        carries("./pack", next).save(&sandbox, "a");
        replay(&sandbox, &[])["levels"]["careful"]["bill_share"].take()
    };
    let size = log_tokens() as f64;
    let (total, turn) = (size * 2.6 + 2200.0 * 1.25 + 200.0 + 1000.0, (1000.0 + size) * 0.1 + 500.0);
    assert_near(&share("ls bundle_450.bin"), share("pwd").as_f64().unwrap() - turn / total);
}

#[test]
fn a_count_of_codex_is_taken_once_wherever_it_stands() {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    for place in 0..3 {
        let mut records = Vec::new();
        for number in 1..=4 {
            let usage = |times| json!({"input_tokens": 1000 * number * times, "cached_input_tokens": 0});
            let info = json!({"last_token_usage": usage(1), "total_token_usage": usage(number)});
            let count = json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}});
            let mut step = vec![
                item(
                    json!({"type": "function_call", "name": "shell", "call_id": number.to_string(), "arguments": "{}"}),
                ),
                item(json!({"type": "function_call_output", "call_id": number.to_string(), "output": "x".repeat(330)})),
            ];
            step.splice(place..place, [count.clone(), count]);
            records.extend(step);
        }
        let sandbox = Sandbox::default();
        sandbox.write("rollout.jsonl", lines(&records));
        let bill = replay(&sandbox, &["rollout.jsonl"])["bill"].take();
        assert_eq!(bill["requests"], 4, "{place}");
        assert_near(&bill["tool_results_share"], 600.0 / 10_000.0);
    }
}

#[test]
fn a_host_without_counts_is_said_to_have_none() {
    let sandbox = Sandbox::default();
    restore(&sandbox, "hermes");
    assert_eq!(replay(&sandbox, &[])["bill"]["tool_results_share"], Value::Null);
    let text = sandbox.run(&["replay"], "").ok().stdout;
    assert!(
        text.contains("No token counts are kept for the requests of hermes") && text.contains("an estimated"),
        "{text}"
    );
}

#[test]
fn the_advice_is_what_would_pay() {
    let hits: String = (1..=900).map(|number| format!("src/part_{number}.rs:7:    let total = 0;\n")).collect();
    let searched = Chat::default().run("rg -n total", &hits).counted(0, [1000, 0, 0]).run("pwd", "");
    let mostly_reads = carries("cat list.txt", "pwd").call("Read", json!({}), &build_log().repeat(120));
    for (chat, advice) in [
        (carries("./pack", "pwd"), "off claude-code's bill: squelch install claude-code"),
        (searched.counted(1, [11_000, 1000, 0]), "squelch install claude-code --level lean"),
        (mostly_reads.run("./pack", &build_log()), "would gain you little in claude-code: 0.0% of the bill."),
    ] {
        let sandbox = Sandbox::default();
        chat.save(&sandbox, "a");
        let text = sandbox.run(&["replay"], "").ok().stdout;
        assert!(text.trim_end().ends_with(advice), "{text}");
        assert_eq!(text.contains("Draft a rule"), advice.ends_with("claude-code"), "{text}");
    }
}

#[test]
fn after_a_long_replay_a_result_is_shown_without_reading_the_other_files() {
    let sandbox = Sandbox::default();
    carries("./pack", "ls bundle_450.bin").save(&sandbox, "b");
    let padding =
        Chat { name: "a", ..Chat::default() }.say("user", json!([{"type": "image", "source": " ".repeat(9 << 20)}]));
    padding.save(&sandbox, "a");
    replay(&sandbox, &[]);
    let [kept] = &files_below(&sandbox.home().join(".cache"))[..] else { panic!("one file is kept") };
    assert!(!std::fs::read_to_string(kept).unwrap().contains("bundle"));

    // If this were read, the name would count as guessed.
    padding.run("touch bundle_450.bin", "").save(&sandbox, "a");
    let lost = || replay(&sandbox, &["--show", "1"])["levels"]["careful"]["lost"].take();
    assert_eq!(lost(), json!(["bundle_450.bin"]));
    std::fs::write(kept, "damaged").unwrap();
    assert_eq!(lost(), json!([]));
}
