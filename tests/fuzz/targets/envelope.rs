//! Envelopes as `reduce-json` reads them, and tool results as the Hermes hook does.

#![no_main]

use serde_json::{Value, json};
use squelch::call::settings::Settings;
use squelch::call::{Delivery, ToolCall};
use squelch::config::context::Context;
use squelch::envelope::{self, ToolResult, Verbosity};
use squelch_engine::Size;
use squelch_fuzz::promises::is_shown_form;

/// Small, so that short inputs are cut too.
const MAX_CHARS: usize = 200;

/// Keeps the user's own settings, rules and statistics out of it.
fn use_scratch_home() {
    let home = concat!(env!("CARGO_MANIFEST_DIR"), "/target/home");
    for (name, _) in std::env::vars_os() {
        // SAFETY: no other thread has started yet.
        unsafe { std::env::remove_var(name) };
    }
    // SAFETY: as above.
    unsafe { std::env::set_var("HOME", home) };
}

squelch_fuzz::fuzz_target!(init: use_scratch_home(), |input: &str| {
    let (mut settings, delivery) = (Settings::resolve(&Context::default()), Delivery::default());
    settings.set_budget(Some(MAX_CHARS), None);
    let reduce = |text: &str| envelope::reduce(&settings, &delivery, text.as_bytes()).text;
    if let Some(result) = check(input, reduce) {
        let before: Value = serde_json::from_str(input.trim_start_matches('\u{feff}')).expect("only JSON is changed");
        assert!(serde_json::from_str::<Value>(&result).is_ok(), "the result is not JSON: {result}");
        assert_ne!(before["tool_name"], "read_file", "a file read was cut");
    }
    let hook = |tool, command, text: &str| {
        let arguments = &json!({"command": command});
        let result = ToolResult { tool, arguments, text, call: ToolCall::default(), verbosity: Verbosity::Full };
        envelope::compact_result(&settings, &delivery, &result, &|_| None).map(|compacted| compacted.text)
    };
    check(input, |result| hook("terminal", "./build.sh", result));
    assert_eq!(hook("terminal", "cat notes.txt", input), None, "a file read was cut");
    assert_eq!(hook("unheard_of", "./build.sh", input), None, "an unknown tool's result was cut");
});

fn check(input: &str, reduce: impl Fn(&str) -> Option<String>) -> Option<String> {
    let result = reduce(input)?;
    assert!(Size::of(result.as_bytes()).chars < Size::of(input.as_bytes()).chars, "not smaller: {result}");
    assert_eq!(reduce(input).as_ref(), Some(&result), "not deterministic");
    assert_eq!(reduce(&result), None, "not idempotent: {result}");
    compare_texts(input, &result);
    Some(result)
}

/// The same keys in the same order and the same values, but for cut texts and one last member of metadata.
fn compare(before: &Value, after: &Value) {
    match (before, after) {
        _ if before == after => {}
        (Value::String(before), Value::String(after)) => compare_texts(before, after),
        (Value::Object(before), Value::Object(after)) => {
            assert!(before.keys().eq(after.keys().take(before.len())), "other keys: {after:?}");
            let added: Vec<&str> = after.keys().skip(before.len()).map(|key| key.trim_start_matches('_')).collect();
            assert!(matches!(added[..], [] | ["squelch"]), "{added:?} were added");
            before.values().zip(after.values()).for_each(|(before, after)| compare(before, after));
        }
        _ => panic!("{before} became {after}"),
    }
}

fn compare_texts(before: &str, after: &str) {
    let parse = |text: &str| serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    match (parse(before), parse(after)) {
        (Ok(before), Ok(after)) => compare(&before, &after),
        (Ok(Value::Object(_) | Value::Array(_)), Err(_)) => panic!("JSON was cut to {after}"),
        _ => {
            assert!(!after.trim().is_empty(), "the result is empty");
            let mut lines = before.strip_prefix('\u{feff}').unwrap_or(before).split('\n');
            let mut prefix = "";
            for shown in after.lines() {
                if !shown.starts_with("[squelch") {
                    let is_real = lines.any(|line| is_shown_form(shown, line.as_bytes(), prefix));
                    assert!(is_real, "{shown:?} is no line of the input");
                } else if let Some((_, stated)) = shown.split_once("without a prefix like \"") {
                    prefix = stated.strip_suffix("\"]").unwrap_or(stated);
                }
            }
        }
    }
}
