//! What the ranker finds with no rule for the tool.

use squelch_engine::{Limits, Mode, Piece, Request, Role, Status, reduce};

use crate::CATALOG;

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

pub fn chatter(count: usize) -> String {
    lines(count, |index| format!("copied item {index} to shard {}", index * 7 % 101))
}

pub fn request(exit: i32) -> Request {
    Request { command: "./inhouse".into(), status: Some(Status::Exit(exit)), ..Request::default() }
}

#[track_caller]
pub fn compact(output: &str, exit: i32) -> String {
    let plan = reduce(&CATALOG, &request(exit), output.as_bytes());
    plan.text().unwrap_or_else(|| panic!("{:?}", plan.treatment))
}

#[test]
fn sixty_of_one_cause_are_one_example_and_a_count_and_the_other_stays() {
    let failure =
        |message: &str, place: &str| format!("ERROR: {message}\n    at check ({place})\n    at main (run.js:9:1)\n");
    let same = |index| failure(&format!("no rate for 'C{index}'"), "rates.js:4:2");
    let output: String = (0..60).map(same).chain([failure("ledger is locked", "ledger.js:7:1")]).collect();
    let text = compact(&(output + &chatter(300)), 1);
    assert_eq!(text.matches("no rate for").count(), 1, "{text}");
    assert!(
        text.contains("59 more such errors") && text.contains("ledger is locked\n    at check (ledger.js:7:1)"),
        "{text}"
    );
}

#[test]
fn the_same_words_from_another_place_are_another_cause() {
    let failure = |place| format!("TypeError: value is null\n    at read ({place})\n");
    let output = [failure("a.js:1:1").repeat(100), failure("b.js:2:2"), failure("a.js:1:1").repeat(100)].concat();
    assert!(compact(&output, 1).contains("b.js:2:2"));
}

#[test]
fn a_passing_test_is_no_error_whatever_its_name() {
    let names = ["raises an error: bad input", "FAILED uploads are retried", "panics on fatal error"];
    let passes = lines(300, |index| format!("  ✓ {} {index}", names[index % 3]));
    let text = compact(&format!("{passes}  ✗ adds up\n{passes}"), 1);
    assert!(text.contains("✗ adds up") && text.contains("300 passed") && !text.contains('✓'), "{text}");
}

#[test]
fn names_and_counts_of_zero_are_no_errors() {
    for line in ["built error_handler.o with -Werror", "checked: 0 errors, 0 failures", "errors=0 failed: 0"] {
        let output = [chatter(200), lines(40, |_| line.into()), chatter(200)].concat();
        let plan = reduce(&CATALOG, &request(1), output.as_bytes());
        let is_error =
            |piece: &_| matches!(piece, squelch_engine::Piece::Line(line) if line.role == squelch_engine::Role::Error);
        assert!(!plan.pieces().iter().any(is_error), "{line}");
    }
}

#[test]
fn a_message_keeps_the_line_that_it_is_indented_under() {
    let file = |index| format!("pkg/file{index}.cfg\n{}", "   4  warning  line is long\n".repeat(6));
    let output = [lines(40, file), format!("{}   9  error  key is set twice\n", file(777)), lines(40, file)].concat();
    let text = compact(&output, 1);
    assert!(text.contains("pkg/file777.cfg") && text.contains("key is set twice"), "{text}");
}

#[test]
fn one_odd_value_among_thousands_stays() {
    let state = |index| if index == 3456 { 17 } else { index % 2 };
    let text = compact(&lines(20_000, |index| format!("job {index} left queue with state {}", state(index))), 0);
    assert!(text.contains("job 3456 left queue with state 17") && text.len() < 600, "{text}");
}

#[test]
fn a_zero_among_measurements_stays() {
    let written = |index| if index == 700 { 0 } else { 4000 + index * 7 % 331 };
    assert!(
        compact(&lines(1500, |index| format!("day {} loaded written={}", index + 1, written(index))), 0)
            .contains("written=0\n")
    );
}

#[test]
fn wording_is_told_apart_in_scripts_without_spaces() {
    let line = |index| {
        if index == 150 {
            "表_150.csvの金額を変換できません".into()
        } else {
            format!("表_{index}.csvを取り込みました（{index}件）")
        }
    };
    assert!(compact(&lines(300, line), 0).contains("変換できません"));
}

#[test]
fn a_shell_trace_shows_the_step_that_failed() {
    let trace = lines(300, |index| format!("+ cp part{index}.conf stage/"));
    let text = compact(&format!("{trace}+ check stage/x.conf\n+ rc=1\n{trace}"), 1);
    assert!(text.contains("+ check stage/x.conf\n+ rc=1\n"), "{text}");
}

#[test]
fn one_odd_line_among_thousands_stays() {
    let text = compact(&[chatter(30_000), "tenant 12 uses the old layout\n".into(), chatter(30_000)].concat(), 0);
    assert!(text.contains("tenant 12 uses the old layout") && text.len() < 600, "{text}");
}

#[test]
fn errors_are_heard_in_other_languages_and_in_structured_logs() {
    for error in [
        "Fehler: Zugriff gesperrt",
        "ts=5 level=error msg=\"disk gone\"",
        "x {\"level\":\"error\",\"msg\":\"disk gone\"}",
    ] {
        let output = [chatter(300), format!("{error}\n"), chatter(300)].concat();
        let plan = reduce(&CATALOG, &request(1), output.as_bytes());
        let is_error =
            |piece: &_| matches!(piece, squelch_engine::Piece::Line(line) if line.role == squelch_engine::Role::Error);
        assert_eq!(plan.pieces().iter().filter(|piece| is_error(piece)).count(), 1, "{error}");
    }
}

#[test]
fn a_gap_shorter_than_its_marker_is_not_cut() {
    let output = [chatter(200), "error: first\nok 1\nok 2\nerror: the second\n".into(), chatter(200)].concat();
    assert!(compact(&output, 1).contains("error: first\nok 1\nok 2\nerror: the second\n"));
}

#[test]
fn causes_beyond_the_budget_are_counted() {
    let word = |index: usize| format!("{index:03}").bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let text = compact(&lines(500, |index| format!("error: the {} module is off", word(index))), 1);
    let counted =
        text.split([';', ',']).filter_map(|part| part.trim().split_once(" other error")?.0.parse::<usize>().ok());
    assert_eq!(text.matches("error: the").count() + counted.sum::<usize>(), 500, "{text}");
}

#[test]
fn references_to_stored_text_survive_or_nothing_is_cut() {
    let reference = "[Externalized tool output: 9000 chars, ref=abc123.json]";
    let output = [chatter(9000), format!("{reference}\n[squelch: lines 3-9 cut]\n"), chatter(9000)].concat();
    assert!(compact(&output, 0).contains(&format!("{reference}\n[squelch: lines 3-9 cut]\n")));
    let tight = Request { limits: Limits { max_chars: 90, ..Limits::default() }, ..request(0) };
    assert_eq!(reduce(&CATALOG, &tight, output.as_bytes()).text(), None);
}

#[test]
fn head_tail_mode_takes_the_ends_only() {
    let limits = Limits { head_lines: Some(2), tail_lines: Some(1), ..Limits::default() };
    let output = lines(500, |index| if index == 250 { "error: mid".into() } else { format!("row {index}") });
    let text = reduce(&CATALOG, &Request { mode: Mode::HeadTail, limits, ..request(0) }, output.as_bytes()).text();
    assert_eq!(text.unwrap(), "row 0\nrow 1\n[squelch: lines 3-499 cut; 1 other error, 496 similar lines]\nrow 499\n");
}

#[test]
fn a_cause_in_other_words_does_not_queue_behind_hundreds_on_one_theme() {
    let things =
        ["north", "south", "east", "west", "upper", "lower", "inner", "outer", "front", "rear", "left", "main"];
    let failure = |message: String| {
        let stack = "Traceback (most recent call last):\n  File \"checks.py\", line 9, in check\n    compare()";
        format!("{}\nFAIL: test_it (checks.Site.test_it)\n{}\n{stack}\n{message}\n", "=".repeat(70), "-".repeat(70))
    };
    let themed = |index: usize| {
        failure(format!("AssertionError: the banner of the {} {} door differs", things[index % 12], things[index / 12]))
    };
    let odd = failure("OverflowError: counter wrapped around".into()) + "\n";
    let output = [lines(70, themed), odd.repeat(2), lines(70, |index| themed(index + 70))].concat();
    let request = Request { command: "python -m unittest".into(), ..request(1) };
    let text = reduce(&CATALOG, &request, output.as_bytes()).text().unwrap();
    assert!(text.contains("counter wrapped around") && text.contains("door differs"), "{text}");
}

#[test]
fn a_lone_warning_among_hundreds_stays_beside_a_link_error() {
    let warning = |index| format!("pump.c:{index}:5: warning: unused variable ‘spare{index}’ [-Wunused-variable]");
    let telling =
        "pump.c:700:5: warning: implicit declaration of function ‘drain_tnak’ [-Wimplicit-function-declaration]";
    let error = "pump.c:(.text+0x1a): undefined reference to `drain_tnak'\ncollect2: error: ld returned 1 exit status";
    let output = format!("{}{telling}\n{}{error}\n", lines(80, warning), lines(80, warning));
    let compact = |output: &str| {
        reduce(&CATALOG, &Request { command: "gcc pump.c".into(), ..request(1) }, output.as_bytes()).text().unwrap()
    };
    let others = lines(70, |index| {
        format!("pump.c:{index}:1: warning: odd {} code in the loop [-Wodd]", super::needs::word(index))
    });
    assert!(compact(&format!("{others}{output}")).contains("pump.c:700"));
}

#[test]
fn a_recursive_frame_is_not_shown_again_and_again() {
    let frames = "  File \"a.py\", line 3, in f\n    return f(n)\n".repeat(500);
    let text = compact(&format!("Traceback (most recent call last):\n{frames}KeyError: 1\n"), 1);
    assert!((1..=3).contains(&text.matches("line 3, in f").count()) && text.contains("KeyError"), "{text}");
}

#[test]
fn a_warning_that_stays_as_the_last_line_is_still_a_warning() {
    let output = format!("error: the disk is gone\n{}warning: unused variable `spare`\n", chatter(300));
    let plan = reduce(&CATALOG, &request(1), output.as_bytes());
    assert!(plan.pieces().iter().any(|piece| matches!(piece, Piece::Line(line) if line.role == Role::Warning)));
}
