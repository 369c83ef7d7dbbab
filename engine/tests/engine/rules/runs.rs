//! Long runs of noise are counted without being labelled in full, which must change no result.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::{Limits, Request, reduce};

use super::{catalog, request};

const RULE: &str = r#"
prefix = '^step-log: '
[when]
argv = ["mill"]
[[lines]]
match = 'jammed'
role = "error"
before = 2
after = 2
[[lines]]
match = '^step \d+ opens'
role = "warning"
through = 'closes'
[[lines]]
match = '^st\w+ \d+ skips'
keep = "count"
label = "skipped"
[[lines]]
match = ['^step.* done$', 'ground fine$', '^\s*sifted', 'weighed']
unless = 'twice'
keep = "count"
label = "steps"
"#;

/// Patterns that are tied to both ends, to either end, and to neither.
const ROUTINE: [&str; 4] = ["step # is done", "sack # is ground fine", "  sifted sack #", "sack # weighed as usual"];
/// What can stand in a routine line and change its label.
const SURPRISES: [&str; 7] =
    ["# jammed", "# twice", "# skips", "# opens and", "# [Externalized payload]", "# twice\nerror: no sack", "#\n\n"];
const LINES: usize = 14_000;

fn log(routine: &str, surprises: &[(usize, &str)]) -> String {
    let line = |number: usize| {
        let since = |&(at, _): &(usize, &str)| number.checked_sub(at);
        let text = match surprises.iter().find(|surprise| since(surprise) == Some(0)) {
            Some((_, surprise)) => routine.replace('#', surprise),
            None if surprises.iter().any(|surprise| since(surprise) == Some(3)) => routine.replace('#', "# closes"),
            None if number.is_multiple_of(1_700) => format!("step-log: {}", routine.replace('#', "# skips")),
            None => routine.into(),
        };
        text.replace('#', &number.to_string()) + "\n"
    };
    (1..=LINES).map(line).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 8, ..Default::default() })]

    #[test]
    fn a_long_log_gives_what_it_gives_when_ranked_whole(
        routine in prop::sample::select(&ROUTINE[..]),
        places in prop::collection::vec(6_000..LINES, SURPRISES.len()),
    ) {
        let catalog = catalog(&[("mill", RULE)]);
        let log = log(routine, &places.into_iter().zip(SURPRISES).collect::<Vec<_>>());
        // Twelve times `max_lines` are ranked whole.
        let [skipping, whole] = [160, LINES / 10].map(|max_lines| {
            let limits = Limits { max_lines, ..Limits::default() };
            let request = Request { limits, ..request("mill", 1) };
            reduce(&catalog, &request, log.as_bytes()).text().unwrap()
        });
        prop_assert!(whole.contains("jammed") && whole.contains("[Externalized") && whole.contains(" steps"), "{}", whole);
        prop_assert_eq!(skipping, whole);
    }
}
