//! What has to stay so that the reader need not call again.

use squelch_engine::explain::{Fate, Omission, Situation};
use squelch_engine::{Analysis, Frame, Reason, Reducer, Request, Treatment};

use super::ranking::{chatter, lines, request};
use crate::CATALOG;

pub fn analyse(command: &str, output: &str, exit: i32, options: &Request) -> Analysis<'static> {
    let request = Request { command: command.into(), status: request(exit).status, ..options.clone() };
    let mut reducer = Reducer::new(&CATALOG, &request);
    reducer.push(output.as_bytes());
    reducer.finish(request.status)
}

/// What the reader gets within the default limits.
fn shown(command: &str, output: &str, exit: i32) -> String {
    analyse(command, output, exit, &Request::default()).plan(&Frame::default()).text().unwrap_or_else(|| output.into())
}

/// A different word for each number, since digits do not tell one wording from another.
pub fn word(index: usize) -> String {
    format!("{index:04}").bytes().map(|digit| char::from(digit + 49)).collect()
}

fn type_error(file: usize, line: usize) -> String {
    format!(
        "src/part{file}.ts({line},7): error TS2322: Type 'string' is not assignable to type 'number' in this module."
    )
}

#[test]
fn one_more_error_never_names_fewer_files() {
    let named = |count: usize| {
        let text = shown("tsc", &lines(count, |file| type_error(file, 3)), 2);
        (0..count).filter(|file| text.contains(&format!("src/part{file}.ts"))).count()
    };
    for count in [30, 38, 45, 80, 120] {
        assert_eq!(named(count), count);
    }
    assert!(named(200) >= 120 && named(8_000) >= 120);
}

#[test]
fn every_file_is_named_before_any_has_all_its_places() {
    let text = shown("tsc", &lines(40 * 12, |index| type_error(index / 12, index % 12 + 1)), 2);
    assert!((0..40).all(|file| text.contains(&format!("src/part{file}.ts:"))), "{text}");
}

#[test]
fn a_linter_without_a_rule_or_an_alarming_word_has_its_places_listed() {
    let finding =
        |index| format!("lib/unit{index}.zz:4:1: prefer a guard clause to this nested condition, for clarity");
    let text = shown("./inhouse", &(lines(60, finding) + &chatter(300)), 1);
    assert!((0..60).all(|index| text.contains(&format!("lib/unit{index}.zz:4"))), "{text}");
}

#[test]
fn every_cause_is_there_before_any_is_there_in_full() {
    let failure = |index: usize| {
        let values =
            lines(30, |row| format!("    row {row}: Error: the {} column differs {}", word(row), "x".repeat(90)));
        format!("✗ check {index}\n    Error: the {} gate is shut\n{values}", word(index + 100))
    };
    let text = shown("./inhouse", &lines(8, failure), 1);
    assert!((100..108).all(|index| text.contains(&format!("the {} gate", word(index)))), "{text}");
}

#[test]
fn interleaved_tasks_each_keep_their_own_failure() {
    let failing = |task: &str, test: &str, message: &str| {
        let passes = lines(150, |index| format!("--- PASS: TestFine{index} (0.00s)"));
        let own = format!("{passes}--- FAIL: {test} (0.00s)\n    a_test.go:9: {message}\nFAIL\tshop/{task}\t0.1s\n");
        own.lines().map(|line| format!("[{task}] {line}\n")).collect::<Vec<_>>()
    };
    let (cart, bill) = (failing("cart", "TestSum", "sum is 3"), failing("bill", "TestTax", "no rate"));
    let output: String = cart.into_iter().zip(bill).map(|(one, other)| one + &other).collect();
    let text = shown("mise run test", &output, 1);
    for fact in ["TestSum", "sum is 3", "FAIL\tshop/cart", "TestTax", "no rate", "FAIL\tshop/bill", "300 passed"] {
        assert!(text.contains(fact), "{fact}: {text}");
    }
}

#[test]
fn a_pass_that_logs_errors_on_its_way_comes_down_to_its_verdict() {
    let trace = |index| format!("Error: the {} socket is shut\n    at connect (net{index}.js:3:1)", word(index));
    let output = lines(200, trace) + "Results: 200 passed, 0 failed\n";
    let text = shown("./inhouse", &output, 0);
    assert!(text.contains("200 passed, 0 failed") && text.len() < 1_600, "{text}");
    assert!(shown("./inhouse", &output.replace("0 failed", "2 failed"), 1).len() > 3_500);
}

#[test]
fn a_tools_own_errors_give_way_to_its_passing_verdict_only_if_the_status_agrees() {
    let thrown =
        |index| format!("error: the {} queue is full\n      at submit (/app/jobs{index}.test.ts:4:9)\n", word(index));
    let output =
        format!("bun test v1.3.0\n{} 90 pass\n 0 fail\nRan 90 tests across 4 files. [8.00ms]\n", lines(90, thrown));
    let situation =
        |exit| analyse("git commit -m fix", &output, exit, &Request::default()).explain(&Frame::default()).situation;
    assert_eq!([situation(0), situation(1)], [Some(Situation::Success), Some(Situation::Explained)]);
}

#[test]
fn a_heading_stays_if_a_line_of_its_section_does() {
    let section = |index| {
        format!("=== shard {index} ===\n{}{}", chatter(60), if index == 57 { "error: it is full\n" } else { "" })
    };
    assert!(shown("./inhouse", &lines(90, section), 1).contains("=== shard 57 ==="));
}

#[test]
fn what_the_command_echoes_stays() {
    let errors = lines(200, |index| format!("error: the {} module is off", word(index)));
    let output = format!("{}second half\n{errors}", chatter(300));
    assert!(shown("./one; echo second half; ./two", &output, 1).contains("second half"));
}

#[test]
fn a_marker_that_counts_passes_counts_failures_too() {
    let test = |index: usize| format!("test case_{index} ... {}", if index == 150 { "FAILED" } else { "ok" });
    let causes = lines(60, |index| {
        format!("---- t{index} stdout ----\nError: the {} gate is shut {}", word(index), "x".repeat(80))
    });
    let text = shown("cargo test", &(lines(300, test) + &causes), 101);
    assert!(text.starts_with("[squelch: lines 1-300 cut; 1 failed, 299 passed]"), "{text}");
}

#[test]
fn a_cut_that_loses_a_cause_and_saves_little_is_not_made() {
    let options = Request { may_stretch: true, ..Request::default() };
    let outcome = |output: String| analyse("./inhouse", &output, 1, &options).plan(&Frame::default()).treatment;
    let causes = |count| lines(count, |index| format!("✗ check {index}\n    Error: the {} gate is shut", word(index)));
    assert_eq!(outcome(causes(150)), Treatment::Whole(Reason::NoGain));
    assert!(matches!(outcome(causes(400)), Treatment::Ranked));
    assert!(matches!(outcome(causes(2) + &chatter(150)), Treatment::Ranked), "noise is cut however little it saves");
}

#[test]
fn the_suggested_range_and_the_reasons_point_at_what_did_not_fit() {
    let causes = lines(200, |index| format!("error: the {} module is off", word(index)));
    let analysis = analyse("./inhouse", &(chatter(900) + &causes), 1, &Request::default());
    let (first, last) = analysis.worth_reading(&analysis.plan(&Frame::default())).unwrap();
    assert!(first > 880 && last > 900, "{first}-{last}");
    let fate = analysis.explain(&Frame::default()).lines.iter().find(|line| line.number == last).map(|line| line.fate);
    assert_eq!(fate, Some(Fate::Cut(Some(Omission::NoRoom))));
}

#[test]
fn where_only_repeats_were_cut_the_suggested_range_holds_the_next_of_them() {
    let repeats = lines(200, |index| format!("error: shard {index} is read-only"));
    let analysis = analyse("./inhouse", &(chatter(900) + &repeats + &chatter(900)), 1, &Request::default());
    let (first, last) = analysis.worth_reading(&analysis.plan(&Frame::default())).unwrap();
    assert!(first > 900 && last <= 1100, "{first}-{last}");
}

fn logged_traceback(index: usize) -> String {
    let frame = format!("  File \"/app/{}.py\", line 5, in check\n    raise ValueError(why)", word(index));
    format!("Traceback (most recent call last):\n{frame}\nValueError: the {} queue is full", word(index))
}

#[test]
fn a_passing_run_shows_only_samples_of_the_traces_that_it_logged() {
    let output = format!("{}60 passed in 0.31s\n", lines(60, logged_traceback));
    for command in ["pytest -s", "pytest -s 2>&1 | cat"] {
        let text = shown(command, &output, 0);
        assert!(text.contains("60 passed") && text.matches("Traceback").count() <= 2, "{text}");
    }
}

#[test]
fn a_later_pass_does_not_excuse_the_errors_of_an_earlier_command() {
    let errors = lines(30, |index| format!("error: the {} order has no total", word(index)));
    let output = format!("{}{errors}===== test session starts =====\n60 passed in 0.31s\n", chatter(300));
    let text = shown("./reconcile; pytest", &output, 0);
    assert!((0..30).all(|index| text.contains(&format!("the {} order", word(index)))), "{text}");
}

#[test]
fn of_tests_that_log_their_way_one_has_its_whole_log_and_each_its_failures() {
    let step = |test: usize, step: usize| {
        let (topic, item) = (word(step), word(40 + step));
        format!("    flow_test.go:{step}: entering {topic} for order {test}\n")
            + &lines(4, |row| format!("        + warehouse/{item}/parcel-{row}.json"))
    };
    let failure = |test: usize| {
        let early =
            format!("    flow_test.go:9{test}: {} mismatch:\n        -left\n        +right {test}\n", word(80 + test));
        let steps = |range: std::ops::Range<usize>| range.map(|at| step(test, at)).collect::<String>();
        let last = format!("    flow_test.go:20{test}: the {} is open\n", word(90 + test));
        format!("--- FAIL: TestFlow{test} (0.10s)\n{}{early}{}{last}", steps(1..8), steps(8..16))
    };
    let output = (0..5).map(failure).collect::<String>() + "FAIL\tshop\t0.6s\n";
    let analysis = analyse("go test", &output, 1, &Request { may_stretch: true, ..Request::default() });
    let text = analysis.plan(&Frame::default()).text().unwrap();
    assert!(text.contains(&failure(0)), "{text}");
    for test in 1..5 {
        assert!(text.contains(&format!("+right {test}")) && text.contains(&format!("flow_test.go:20{test}")), "{text}");
    }
}

#[test]
fn a_fault_deep_in_a_long_report_of_one_test_stays() {
    let check = |index: usize| {
        let fault = if index == 7 { "#   Unable to open the display\n" } else { "" };
        format!("#   not ok - {}\n{}{fault}", word(index), lines(6, |row| format!("#     {} {row}", word(50 + row))))
            + &lines(20, |row| format!("#   ok - check {index}.{row}"))
    };
    let report = "1..1\nnot ok 1 all checks\n#  in test file test/all.bats, line 26)\n".to_owned();
    let text = shown("bats test", &(report + &(0..16).map(check).collect::<String>()), 1);
    assert!(text.contains("Unable to open the display"), "{text}");
}

#[test]
fn where_a_step_only_says_that_it_failed_the_warnings_have_their_places() {
    let warning = |line: usize| format!("warning[unpinned]: the action is not pinned\n  --> ci.yml:{line}:9\n   |\n\n");
    let log = chatter(400) + &[12, 40, 77].map(warning).concat() + "##[error]Process completed with exit code 13.\n";
    let text = shown("gh run view 7 --log", &log, 0);
    assert!(text.contains("ci.yml:12:9") && (text.contains("ci.yml:40,77") || text.contains("ci.yml:77:9")), "{text}");
}

#[test]
fn a_file_is_counted_once_though_it_is_written_in_two_ways() {
    let error = |index: usize| {
        let folder = if index.is_multiple_of(2) { "/home/dev/shop/" } else { "" };
        format!("{folder}src/cart.c:{index}:1: error: 'total' undeclared\n")
    };
    let text = shown("gcc", &(1..200).map(error).collect::<String>(), 1);
    assert!(text.contains("in src/cart.c (197)]"), "{text}");
}

#[test]
fn a_name_that_a_rule_marks_is_listed_as_it_is() {
    let failure = |index: usize| {
        let report = "     AssertionError: expected 1 to equal 2\n      at Context.<anonymous> (test/a.js:9:3)\n\n";
        format!("  {}) pointer\n       works for [{index}]:\n{report}", index + 1)
    };
    let text = shown(
        "mocha",
        &("  0 passing (4ms)\n  40 failing\n\n".to_owned() + &(0..40).map(failure).collect::<String>()),
        1,
    );
    assert!(text.contains("works for [38], works for [39]"), "{text}");
}

#[test]
fn many_chains_of_errors_that_end_alike_are_one_cause() {
    let failure = |index: usize| {
        let first = format!("E   TypeError: {} wants more\n\napp/curry.py:30: TypeError\n\n", word(index));
        let last = "E   NameError: name 'ready' is not defined\n\napp/curry.py:33: NameError\n";
        format!(
            "____ test_{index} ____\n{first}During handling of the above exception, another exception occurred:\n\n{last}"
        )
    };
    let text = shown("pytest", &((0..40).map(failure).collect::<String>() + "40 failed in 1.0s\n"), 1);
    assert!(text.contains("39 more failed tests with NameError"), "{text}");
}
