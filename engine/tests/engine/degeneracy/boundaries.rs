use serde_json::json;
use squelch_engine::degeneracy::Verdict::{Clean, Loop, Near};
use squelch_engine::degeneracy::{Pattern, Report, Shape, Verdict, check_answer, check_arguments, check_text};

use super::{SENTENCE, distinct};

/// The verdicts of the text just short of a limit and of the text that reaches it.
fn around(check: fn(&str) -> Report, limit: usize, text: impl Fn(usize) -> String) -> [Verdict; 2] {
    [limit - 1, limit].map(|size| check(&text(size)).verdict())
}

#[test]
fn an_argument_needs_200_characters_not_bytes() {
    assert_eq!(around(check_text, 200, |size| "да\n".repeat(60) + &"ы".repeat(size - 180)), [Clean, Loop]);
}

#[test]
fn identical_lines() {
    assert_eq!(around(check_text, 18, |copies| SENTENCE.repeat(copies)), [Clean, Loop]);
    assert_eq!(around(check_answer, 12, |copies| SENTENCE.repeat(copies)), [Clean, Loop]);
}

#[test]
fn blocks_of_every_period() {
    for period in 2..=20 {
        let text = |copies| distinct(period).repeat(copies);
        assert_eq!(around(check_text, 18, text), [Clean, Loop], "{period}");
        assert_eq!(around(check_answer, 8, text), [Clean, Loop], "{period}");
        let finding = check_text(&text(19)).finding.unwrap();
        assert_eq!((finding.block.len(), finding.repeats, finding.last_line), (period, 19, period * 19));
    }
}

#[test]
fn a_block_must_cover_60_percent_of_an_argument() {
    let text = |others| distinct(others) + &"It ran.\nIt failed.\n".repeat(18);
    assert_eq!(around(check_text, 25, text), [Loop, Clean]);
    assert!(check_text(&text(25)).explanation().contains("less than 60%"));
}

#[test]
fn a_block_that_ends_a_long_text_is_near() {
    assert_eq!(around(check_text, 36, |copies| distinct(200) + &"It ran.\nIt failed.\n".repeat(copies)), [Clean, Near]);
}

#[test]
fn long_cycles() {
    assert_eq!(around(check_text, 21, |period| distinct(period).repeat(18)), [Loop, Near]);
    assert_eq!(around(check_text, 65, |period| distinct(period).repeat(18)), [Near, Clean]);
    assert_eq!(around(check_answer, 5, |copies| distinct(25).repeat(copies)), [Clean, Loop]);
    let padded = |width: usize| distinct(25).replace("next", &"n".repeat(width - 13)).repeat(8);
    assert_eq!(around(check_answer, 61, padded), [Loop, Near]);
}

#[test]
fn counters() {
    let lines = |count| (1..=count).map(|n| format!("Step {n} completed.\n")).collect();
    assert_eq!(around(check_text, 18, lines), [Clean, Near]);
    let rounds = |count| (1..=count).map(|n| format!("Round {n} begins here.\n{}", distinct(3))).collect();
    assert_eq!(around(check_text, 5, rounds), [Clean, Near]);
}

#[test]
fn phrases_within_a_line() {
    assert_eq!(around(check_text, 12, |copies| "The deploy is still running. ".repeat(copies)), [Clean, Near]);
    let finding = check_text(&format!("Report\nIt began. {}", "The deploy is running. ".repeat(30))).finding.unwrap();
    assert_eq!((finding.pattern, finding.first_line, finding.repeats), (Pattern::WithinLine, 2, 30));
    assert_eq!(finding.block, ["The deploy is running."]);
}

#[test]
fn unrolled_code_has_a_limit() {
    let text = |copies| format!("fn mix() {{\n{}}}\n", "    round(state);\n".repeat(copies));
    assert_eq!(around(check_text, 65, text), [Clean, Loop]);
}

#[test]
fn long_lines_are_compared_whole() {
    let start = distinct(2000).replace('\n', " ");
    assert_eq!(check_text(&format!("{start}\n").repeat(18)).verdict(), Loop);
    let differing: String = distinct(18).lines().map(|end| format!("{start}{end}\n")).collect();
    assert_eq!(check_text(&differing).verdict(), Clean);
}

#[test]
fn only_the_ends_of_a_huge_argument_are_read() {
    let (looped, padding) = (SENTENCE.repeat(20), |size: usize| "A".repeat(size - 1) + "\n");
    let in_middle = |size: usize| padding(499_700) + &looped + &padding(size - 499_700 - looped.len());
    assert!(!check_text(&in_middle(1_000_000)).capped && check_text(&in_middle(1_000_001)).capped);
    assert_eq!([1_000_000, 1_001_000].map(|size| check_text(&in_middle(size)).verdict()), [Loop, Clean]);
    assert_eq!(check_text(&(looped.clone() + &padding(2_000_000))).verdict(), Loop);
    let at_end = check_text(&(padding(700_000).repeat(3) + &looped)).finding.unwrap();
    assert_eq!((at_end.verdict, at_end.first_line), (Loop, 4));
}

#[test]
fn a_spared_repeat_names_its_shape_and_hides_no_loop() {
    let matrix = "0 0 0 0 0 0\n".repeat(400);
    assert_eq!(check_text(&matrix).finding.unwrap().shape, Some(Shape::Numbers));
    assert_eq!(check_text(&format!("{matrix}{}{matrix}", SENTENCE.repeat(18))).verdict(), Loop);
}

#[test]
fn every_string_is_checked_and_the_worst_is_reported() {
    let arguments = json!({"a": "and so on ".repeat(50), "edits": [1, {"old": "x", "new": SENTENCE.repeat(20)}]});
    let worst = check_arguments(&arguments);
    assert_eq!((worst.path.as_str(), worst.report.verdict()), ("edits[1].new", Loop));
    assert_eq!(check_arguments(&json!({SENTENCE.repeat(20): 1})).report.verdict(), Loop);
    assert_eq!(check_arguments(&json!(vec![SENTENCE; 40])).report.verdict(), Clean);
}
