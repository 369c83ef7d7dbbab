//! Whatever stands around a protected command, and whatever it prints, all of the text stays.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use squelch_engine::command::join;
use squelch_engine::{Reason, Request, reduce};

use super::{lines, request};
use crate::CATALOG;

const READERS: &[&str] = &["cat f", "sed -n 1,9p f", "rg x", "git -C x diff", "awk 1 f", "jq . f", "tool --help"];
/// `@` stands for a line, and `%` for that line as one quoted argument.
const SURROUNDINGS: &[&str] = &[
    "cd x && { @; }",
    "pytest; @",
    "@ || pytest",
    "make & @",
    "( @ ) 2>&1 | tail -300",
    "for x in a; do @; done",
    "if make; then :; else @; fi",
    "case a in a) @;; esac",
    "echo \"$( @ )\"",
    "x=$( @ ); printf %s \"$x\"",
    "{ @; } >&2",
    "sudo -u a bash -lc %",
    "ssh -p 1 host %",
    "docker exec -it c sh -c %",
    "ls | xargs sh -c %",
    "find . -exec sh -c % \\;",
    "timeout 5 env A=1 uv run sh -ec %",
    "eval %",
];
const NOISE: &[&str] = &[
    "tests/test_a.py::test_b PASSED",
    "Traceback (most recent call last):",
    "npm ERR! code 1",
    "\x1b[31merror\x1b[0m: x",
    "=== 1 failed, 3 passed in 1.0s ===",
    "10%\r20%",
    "",
    "plain words",
];

fn surround(line: String, surrounding: &&str) -> String {
    match surrounding.split_once('@') {
        Some((before, after)) => format!("{before}{line}{after}"),
        None => surrounding.replace('%', &join(&[line])),
    }
}

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(NOISE), 200..260).prop_map(|lines| lines.join("\n"))
}

fn is_exact(request: &Request, output: &str) -> bool {
    matches!(reduce(&CATALOG, request, output.as_bytes()).reason(), Some(Reason::Exact(_)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_read_stays_exact_and_a_build_in_its_place_does_not(
        reader in select(READERS),
        surroundings in prop::collection::vec(select(SURROUNDINGS), 0..5),
        output in noise(),
        exit_code in prop::option::of(0..3),
    ) {
        for (inner, expected) in [(reader, true), ("make", false)] {
            let line = surroundings.iter().fold(inner.into(), surround);
            prop_assert_eq!(is_exact(&request(&line, exit_code), &output), expected, "{}", line);
        }
    }

    #[test]
    fn an_unknown_tool_stays_exact(tool in "[a-z]{1,8}_[0-9]", output in noise()) {
        let request = Request { tool: Some(tool), ..request("pytest", Some(1)) };
        prop_assert!(is_exact(&request, &output));
    }

    #[test]
    fn json_stays_exact_whatever_it_holds(
        texts in prop::collection::vec(prop_oneof![select(NOISE).prop_map(String::from), ".{20}"], 400),
        command in select(&["", "pytest", "./unknown", "$TOOL"][..]),
        exit_code in prop::option::of(0..3),
        pretty: bool,
    ) {
        let value = serde_json::json!({"level": "error", "items": texts});
        let output = if pretty { format!("{value:#}") } else { value.to_string() };
        prop_assert!(is_exact(&request(command, exit_code), &output));
    }

    #[test]
    fn delimited_rows_stay_exact_whatever_they_hold(cells in prop::collection::vec(select(NOISE), 200), delimiter in select(&[",", "\t", "|"][..])) {
        let row = |index: usize| [index.to_string(), format!("{:?}", cells[index])].join(delimiter);
        let output = format!("id{delimiter}text\n{}", lines(cells.len(), row));
        prop_assert!(is_exact(&request("./report", Some(0)), &output));
    }
}
