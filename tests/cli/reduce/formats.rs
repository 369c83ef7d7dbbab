use super::{ERROR, log};
use crate::support::{Sandbox, feed};

#[test]
fn json_carries_the_text_its_pieces_and_the_metadata() {
    let (sandbox, input) = (Sandbox::default(), log(900));
    let json = sandbox.run(&["reduce", "--format", "json", "--exit-code", "1"], &input).ok().json();
    let text = sandbox.run(&["reduce", "--exit-code", "1"], &input).stdout;
    assert_eq!(json["text"], text);
    assert_eq!(json["metadata"]["exit_code"], 1);
    let pieces = json["pieces"].as_array().unwrap();
    assert_eq!(
        pieces.iter().map(|piece| piece["text"].as_str().unwrap()).collect::<Vec<_>>(),
        text.lines().collect::<Vec<_>>()
    );
    let error = pieces.iter().find(|piece| piece["text"] == ERROR).unwrap();
    assert_eq!((error["line"].as_u64(), error["role"].as_str()), (Some(451), Some("error")));
}

#[test]
fn json_of_unchanged_output_is_valid_for_any_bytes() {
    let text = "\"é\\\u{1}\n".repeat(30_000);
    let json = Sandbox::default()
        .run(&["reduce", "--json", "--command", "cat f"], [text.as_bytes(), b"\xc3"].concat())
        .ok()
        .json();
    assert!(json["text"] == text + "\u{fffd}");
    assert_eq!((json["compacted"].as_bool(), json["pieces"].as_array().map(Vec::len)), (Some(false), Some(0)));
}

#[test]
fn a_report_has_detoxs_sections_with_the_originals_numbers() {
    let (sandbox, input) = (Sandbox::default(), log(900));
    let args = ["reduce", "--format", "report", "--store", "--tool", "terminal", "--exit-code", "1"];
    let report = sandbox.run(&args, &input).ok().stdout;
    let id = crate::evidence::id_in(&report);
    let mut rest = report.as_str();
    for part in [
        "=== [SQUELCH: terminal] (generic) ===\n",
        &format!("Original output (30,497 chars, 900 lines) kept as evidence {id}.\n"),
        "--- Extracted summary ---\n",
        "[squelch: exit 1]\n",
        "--- Head (lines 1-5) ---\n  1 | Compiling unit 1 of",
        "--- Diagnostic findings (",
        &format!("451 [ERROR] | {ERROR}\n"),
        "--- Tail (lines 896-900) ---\n896 | Compiling unit 896 of",
        "--- Retrieval ---\n",
        &format!("inspect {id} 409 448\n"),
        &format!("search error {id}\n=== [END SQUELCH REPORT {id}] ===\n"),
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of order in\n{report}")).1;
    }
    assert_eq!(sandbox.run(&args, &report).stdout, report);
    let unstored = sandbox.run(&args[..3], &input).stdout;
    assert!(unstored.contains("not stored") && !unstored.contains("Retrieval"), "{unstored}");
}

#[test]
fn a_report_keeps_to_each_of_its_settings() {
    let sandbox = Sandbox::default();
    let word = |number: u32| -> String { number.to_string().bytes().map(|digit| char::from(digit + 49)).collect() };
    let input: String =
        (100..900).map(|number| format!("error: {} broke {}\n", word(number), word(number * 7))).collect();
    let report = |name: &str, value: usize| {
        let mut command = sandbox.command(&["reduce", "--format", "report", "--store"]);
        feed(command.env(format!("SQUELCH_REPORT_{name}"), value.to_string()), &input).ok().stdout
    };
    assert!(report("MIN_SIZE", input.len()) == input);
    assert!(report("MIN_SIZE", input.len() - 1).chars().count() <= 3000);
    assert!(report("MAX_REPORT_CHARS", 1500).chars().count() <= 1500);
    assert!(report("MAX_REPORT_CHARS", 100) == input);
    assert!(report("MAX_REPORT_PERCENT", 10).chars().count() <= input.len() / 10);
    assert!(report("HEAD_LINES", 2).contains("--- Head (lines 1-2) ---"));
    assert!(report("TAIL_LINES", 2).contains("--- Tail (lines 799-800) ---"));
}
