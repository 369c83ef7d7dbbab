//! Output past the reader's bounds. The benchmark measures time and memory on larger forms of these.

use squelch_engine::{Frame, Reason, Reducer, reduce};

use super::ranking::{chatter, compact, lines, request};
use crate::CATALOG;

const ERROR: &str = "error: the disk is gone";

fn letters(index: usize) -> String {
    (0..5).map(|place| char::from(b'a' + (index / 26usize.pow(place) % 26) as u8)).collect()
}

#[test]
fn an_error_survives_floods_that_overflow_the_pool() {
    let floods =
        [chatter(20_000), "\n".repeat(40_000), lines(40_000, |index| format!("note {} and so on", letters(index)))];
    for flood in floods {
        let text = compact(&format!("{flood}{ERROR}\n    at write (disk.js:3:1)\n{flood}"), 1);
        assert!(text.contains(&format!("{ERROR}\n    at write (disk.js:3:1)\n")), "{text}");
    }
}

#[test]
fn an_error_survives_between_long_lines() {
    for width in [250, 3000] {
        let flood = ("step x. ".repeat(width) + "\n").repeat(250_000 / width);
        assert!(compact(&format!("{flood}{ERROR}\n{flood}"), 1).contains(ERROR), "{width}");
    }
}

#[test]
fn counts_stay_true_when_lines_are_dropped_early() {
    let text = compact(&format!("{}{ERROR}\n", lines(30_000, |index| format!("ok {index} - works"))), 1);
    assert!(text.starts_with("[squelch: lines 1-30000 cut; 30000 passed]\n"), "{text}");
}

#[test]
fn a_huge_line_shows_the_error_at_its_end_however_it_arrives() {
    let output = format!("{} {ERROR}\n", "é.".repeat(200_000));
    let whole = reduce(&CATALOG, &request(1), output.as_bytes());
    assert!(whole.text().unwrap().contains(ERROR));
    let mut reducer = Reducer::new(&CATALOG, &request(1));
    output.as_bytes().chunks(4099).for_each(|chunk| reducer.push(chunk));
    assert_eq!(reducer.finish(request(1).status).plan(&Frame::default()), whole);
}

#[test]
fn unfinished_escape_sequences_hide_nothing() {
    for opener in ["\x1b]0;", "\x1b[", "\x1bP"] {
        let output = [lines(300, |_| opener.repeat(20)), format!("{ERROR}\n"), chatter(300)].concat();
        assert!(compact(&output, 1).contains(ERROR), "{opener:?}");
    }
}

#[test]
fn an_error_that_was_drawn_over_is_shown() {
    let bar = |steps| "progress 10% of the work\r".repeat(steps);
    for steps in [200, 5_000] {
        let bar = bar(steps);
        let text = compact(&format!("{bar}{ERROR}{}at sector 7\r{bar}done\n", " ".repeat(40)), 1);
        assert_eq!(text, format!("{ERROR} … at sector 7 … done\n[squelch: exit 1]\n"));
        assert_eq!(compact(&format!("{bar}done\n"), 0), "done\n");
    }
    let too_long_to_search = reduce(&CATALOG, &request(1), format!("{}{ERROR}\rdone\n", bar(30_000)).as_bytes());
    assert_eq!(too_long_to_search.reason(), Some(&Reason::Limit(squelch_engine::plan::Limit::OverdrawnError)));
}

#[test]
fn a_second_thread_makes_no_difference() {
    let line = |number: usize| match number % 9_000 {
        8_000 => format!("error: cannot open shelf {number}\n"),
        rest if rest % 700 < 500 => format!("tests/test_shelf.py::test_{number} PASSED\n"),
        rest => format!("restocked shelf {rest} with {number} boxes\n"),
    };
    let (log, request): (String, _) = ((0..30_000).map(line).collect(), request(1));
    let (start, rest) = log.as_bytes().split_at(300_001);
    let mut reducer = Reducer::new(&CATALOG, &request);
    assert_eq!(reducer.push_in_parallel(|_| ()), None, "the opening may still protect the output");
    reducer.push(start);
    reducer.push_in_parallel(|push| rest.chunks(7_001).for_each(push)).unwrap();
    let plan = reducer.finish(request.status.clone()).plan(&Frame::default());
    assert!(plan.text().unwrap().contains("cannot open shelf 8000"));
    assert_eq!(plan, reduce(&CATALOG, &request, log.as_bytes()));
}
