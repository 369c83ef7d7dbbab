use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::command::{MAX_COMMAND_BYTES, MAX_COMMAND_DEPTH, Unparsed, classify};
use squelch_engine::intercept::rewrite;

use crate::CATALOG;

fn unparsed(line: &str) -> Option<Unparsed> {
    classify(&CATALOG, &line.into()).unparsed
}

#[test]
fn length_is_limited() {
    assert_eq!(unparsed(&"a".repeat(MAX_COMMAND_BYTES)), None);
    assert_eq!(unparsed(&"a".repeat(MAX_COMMAND_BYTES + 1)), Some(Unparsed::TooLong));
}

#[test]
fn depth_is_limited() {
    for (open, close) in [("$(", ")"), ("( ", " )"), ("{ ", "; }"), ("sudo ", ""), ("a <(", ")"), ("${a:-", "}")] {
        let nested = |depth: usize| format!("{}a{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(unparsed(&nested(MAX_COMMAND_DEPTH)), None, "{open}");
        assert_eq!(unparsed(&nested(MAX_COMMAND_DEPTH + 1)), Some(Unparsed::TooDeep), "{open}");
    }
    for open in ["$(", "(", "$((", "\"$(", "if ", "f() ", "a=(", "case a in a) "] {
        assert_eq!(
            unparsed(&open.repeat(20_000.min(MAX_COMMAND_BYTES / open.len()))),
            Some(Unparsed::TooDeep),
            "{open}"
        );
    }
}

#[test]
fn work_is_limited() {
    assert_eq!(unparsed(&"a;".repeat(2_000)), None);
    assert_eq!(unparsed(&"a;".repeat(2_100)), Some(Unparsed::TooComplex));
    assert_eq!(unparsed(&"a ".repeat(15_000)), None);
    assert_eq!(unparsed(&"a ".repeat(16_000)), Some(Unparsed::TooComplex));
    // Each level is read once as a substitution and once as a script.
    assert_eq!(unparsed(&format!("{}a{}", "eval $(".repeat(25), ")".repeat(25))), Some(Unparsed::TooComplex));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_line_is_survived_and_a_rewritten_one_still_parses(
        line in r#"(make |make;|sudo |-é|é|<<a|\$\(|\$\{|\$'|[ \n\\'"`$(){}<>|&;#=!a2-]){0,14}"#,
    ) {
        let before = unparsed(&line);
        if let Ok(rewritten) = rewrite(&CATALOG, &line.as_str().into(), &["/w".into()]) {
            prop_assert_eq!((before, unparsed(&rewritten)), (None, None), "{}", rewritten);
        }
    }
}
