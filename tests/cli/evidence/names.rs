//! Retrieval by a test's name, by `last`, and from any host's store.

use serde_json::json;

use super::{follow, id_in, store};
use crate::reduce::{ERROR, log};
use crate::support::{Sandbox, repository};

#[test]
fn a_name_gives_that_failure_and_not_the_next() {
    for (golden, name, own, next) in [
        ("pytest--ten-causes", "test_many.py::test_currency_rate", "E       KeyError: 'GBP'", "test_basket_total"),
        ("cargo-test--nine-causes", "tests::basket_total", "panicked at", "---- tests::c"),
        ("jest--nine-causes", "tally › sums a basket", "Expected", "● tally › r"),
        ("rspec--nine-causes", "Tally reads the city", "u[:address][:city]", "  3) "),
        ("mocha--nine-causes", "reads the city", "(reading 'city')", "  3) "),
        ("go-test--verbose-parallel", "TestPost/account_2", "open ledger 2:", "open ledger 20:"),
    ] {
        let sandbox = Sandbox::default();
        let output = std::fs::read_to_string(repository().join("golden").join(golden).join("output.txt")).unwrap();
        let id = id_in(&sandbox.run(&["reduce", "--store", "--max-chars", "2000"], &output).stdout);
        let words: Vec<&str> = name.split(' ').collect();
        let answer = sandbox.run(&[&["inspect", &id], &words[..]].concat(), "").ok().stdout;
        assert!(answer.contains(own) && output.contains(next) && !answer.contains(next), "{golden}: {answer}");
    }
}

#[test]
fn a_long_part_says_how_to_go_on_and_an_absent_name_is_an_error() {
    let sandbox = Sandbox::default();
    let id = store(&sandbox, &format!("=== test_sum ===\n{}", log(900)));
    let answer = sandbox.run(&["inspect", &id, "TEST_SUM"], "").ok().stdout;
    assert!(answer.starts_with("[squelch: lines 1-120]\n=== test_sum"), "{answer}");
    assert!(follow(&sandbox, &answer).stdout.starts_with("Compiling unit 120 "));
    assert!(sandbox.run(&["inspect", &id, "test_other"], "").stderr.contains("has that name"));
}

#[test]
fn a_plain_shell_reaches_the_records_of_every_host() {
    let sandbox = Sandbox::default();
    assert!(sandbox.run(&["inspect", "last"], "").stderr.contains("no output is stored yet"));
    let older = store(&sandbox, &log(1000));
    std::fs::File::open(super::record_path(&sandbox, &older))
        .unwrap()
        .set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(60))
        .unwrap();
    let args =
        ["--hermes-home", ".hermes/profiles/work", "reduce", "--store", "--command", "make all", "--exit-code", "2"];
    let id = id_in(&sandbox.run(&args, log(900)).ok().stdout);
    let run = |args: &[&str]| sandbox.run(args, "").ok();

    assert_eq!(run(&["inspect", "last", "--json"]).json()["id"], id);
    assert_eq!(run(&["inspect", &id, "451", "451"]).stdout, format!("{ERROR}\n"));
    assert_eq!(run(&["search", "frobnicate"]).stdout.lines().count(), 2);
    assert!(run(&["artifacts", "list"]).stdout.ends_with(" command=make all (exit 2)\n"));
    let explained = sandbox.run(&["explain", "--json", "--command", "make all", "--exit-code", "2"], log(900)).json();
    assert_eq!(
        [run(&["explain", &id, "--json"]).json(), run(&["explain", "last", "--json"]).json()],
        [explained.clone(), explained]
    );
    assert_eq!(run(&["artifacts", "purge", "0", "--json"]).json()["records"], json!(1));
    assert_eq!(run(&["inspect", "last", "--json"]).json()["id"], id, "a profile is purged only when it is named");
}
