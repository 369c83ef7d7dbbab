//! The fingerprints by which one run's failures are compared with the next run's.

use squelch_engine::{Changes, Failures, Frame, Request};

use super::needs::analyse;
use super::ranking::{chatter, lines};

fn failures(command: &str, output: &str, exit: i32) -> Option<Failures> {
    analyse(command, output, exit, &Request::default()).failures()
}

fn go_failure(test: &str, line: usize) -> String {
    format!("--- FAIL: {test} (0.{line}s)\n    sum_test.go:{line}: the sum is wrong")
}

#[test]
fn stored_fingerprints_keep_their_meaning() {
    let output = format!("{}\na.ts(1,2): error TS2322: Type 'a' is wrong.\n", go_failure("TestSum", 9));
    let found: Vec<u64> = failures("./check", &output, 1).unwrap().iter().map(|(fingerprint, _)| fingerprint).collect();
    assert_eq!((Failures::VERSION, found), (1, vec![2254381230257059410, 3078398624288509808]));
}

#[test]
fn a_failure_is_the_same_after_its_line_has_moved() {
    let run =
        |tests: &[&str], line| failures("go test", &lines(tests.len(), |at| go_failure(tests[at], line)), 1).unwrap();
    let (before, after) = (run(&["TestA", "TestB", "TestC"], 9), run(&["TestD", "TestC", "TestB"], 14));
    assert_eq!((before.len(), after.iter().filter(|&(failure, _)| before.contains(failure)).count()), (3, 2));
}

#[test]
fn a_test_that_fails_in_another_way_is_told_apart_from_one_that_is_unchanged() {
    let run = |messages: [&str; 3], line: usize| {
        let failure = |at: usize| {
            format!("--- FAIL: Test{} (0.{line}s)\n    sum_test.go:{line}: {}", ["A", "B", "C"][at], messages[at])
        };
        failures("go test", &lines(3, failure), 1).unwrap()
    };
    let before = run(["got 3, want 4", "got 3, want 4", "no file /tmp/build81734412/a after 12ms"], 9);
    let after = run(["got 5, want 4", "the cart is empty", "no file /tmp/build90021733/a after 31ms"], 14);
    assert_eq!(after.since(&before), Changes { different: 2, unchanged: 1, ..Changes::default() });
}

#[test]
fn the_same_error_twice_in_one_file_is_two_failures() {
    let run = |count| failures("tsc", &lines(count, |at| format!("a.ts({at},2): error TS2322: Wrong.")), 2).unwrap();
    assert_eq!(run(3).len(), 3);
    assert!(run(2).iter().all(|(failure, _)| run(3).contains(failure)));
}

#[test]
fn failures_that_cannot_all_be_told_apart_are_not_given() {
    assert_eq!(failures("go test", "ok  \tshop\t0.1s\n", 0), Some(Failures::default()));
    assert_eq!(failures("./inhouse", &(chatter(9) + "error: it broke\n"), 1), None);
    assert_eq!(failures("go test | tail", &go_failure("TestA", 9), 0), None);
    assert_eq!(failures("go test", &lines(5_000, |at| go_failure(&format!("Test{at}"), 9)), 1), None);
}

#[test]
fn a_new_failure_is_shown_first_and_costs_no_cause() {
    let run = |extra: &str| {
        let same = |from: usize| lines(150, |at| go_failure(&format!("TestOld{}", from + at), 9));
        format!("{}{extra}{}--- FAIL: TestOdd (0.0s)\n    odd_test.go:3: no such ledger\n", same(0), same(150))
    };
    let now = run(&(go_failure("TestFresh", 9) + "\n"));
    let text = |options: &Request| analyse("go test", &now, 1, options).plan(&Frame::default()).text().unwrap();
    let mut options = Request::default();
    assert!(!text(&options).contains("TestFresh"));
    options.earlier_failures = failures("go test", &run(""), 1);
    let text = text(&options);
    assert!(
        text.contains("TestFresh") && text.contains("no such ledger") && text.contains("300 more such failed tests"),
        "{text}"
    );
}
