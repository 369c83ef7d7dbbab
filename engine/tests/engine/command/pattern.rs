use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::rule::RuleFile;
use squelch_engine::rule::{ArgvPattern, word_matches};

fn matches(pattern: &str, command: &str) -> bool {
    ArgvPattern::matches(pattern, &command.split(' ').map(String::from).collect::<Vec<_>>())
}

#[test]
fn finds_subcommands_and_options() {
    for (pattern, command) in [
        ("pytest", "pytest -q tests"),
        ("npm {install,ci,i}", "npm --prefix web ci"),
        ("git diff", "git -C x --no-pager diff HEAD"),
        ("cargo test", "cargo +nightly test"),
        ("docker compose logs", "docker --context a compose -f b.yml logs web"),
        ("python* manage.py test", "python3 -W error src/manage.py test"),
        ("git log -p", "git log main -p"),
        ("git -p log", "git log -p"),
        ("tool --color", "tool --color=never"),
        ("tool -o=json", "tool get -o json"),
        ("tool -o=json", "tool get -ojson"),
        ("tool --output json", "tool get --output=json"),
        ("tail -f *.log", "tail -n 5 -f app.log"),
        ("make ** test", "make clean all test"),
        ("gcc-[0-9]*", "gcc-14"),
    ] {
        assert!(matches(pattern, command), "{pattern} / {command}");
    }
}

#[test]
fn takes_no_argument_for_a_command() {
    for (pattern, command) in [
        ("bat", "pip install bat"),
        ("git diff", "git commit -m diff"),
        ("git diff", "git -C x add diff"),
        ("git diff", "git --git-dir=x add diff"),
        ("cargo test", "cargo +nightly add test"),
        ("npm test", "npm run build/test"),
        ("docker compose logs", "docker logs compose"),
        ("go test", "go"),
        ("tool -o=json", "tool json -o wide"),
        ("tool -???o=*", "tool -d fo=1"),
        ("tool -p", "tool -print"),
        ("make ** test", "make all"),
    ] {
        assert!(!matches(pattern, command), "{pattern} / {command}");
    }
}

#[test]
fn a_faulty_entry_is_reported_with_its_line() {
    for (entry, complaint) in [
        ("[rewrite]\nargv = ['npm {a, b}']", "not a glob"),
        ("[rewrite]\nunless = [' ']", "empty"),
        ("[[wrapper]]\nargv = ['/bin/env']", "bare name"),
        ("[[wrapper]]\nvalue_options = ['user']\nargv = ['x']", "starts with `-`"),
        ("[[protect]]\nclass = 'x'", "protects nothing"),
        ("[[protect]]\nclass = 'My class'\nargv = ['x']", "small letters"),
        ("[[protect]]\nmarkers = ['']\nclass = 'x'", "empty"),
        ("[[protect]]\nclass = 'x'\nshape = 'json'\nunless = ['y']", "only narrow"),
        ("[[protect]]\nlog_marks = ['y']\nclass = 'x'\nshape = 'diff'", "only narrows"),
        ("[tools]\nprotected = ['[']", "not a glob"),
    ] {
        let source = format!("schema = 1\nversion = 1\nid = 'mine'\ndescription = 'Mine'\n{entry}");
        let problems = RuleFile::parse(&source).unwrap_err();
        let found = problems.iter().any(|problem| problem.message.contains(complaint) && problem.line(&source) == 6);
        assert!(found, "{entry}: {problems:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn plain_globs_match_as_compiled_ones(
        glob in r"([ab/?]|\*[ab]|\{[ab]?\*?a,[ab?]{0,2}\}){0,4}\*?",
        words in prop::collection::vec("[ab/]{0,5}", 20),
    ) {
        let compiled = globset::GlobBuilder::new(&glob).empty_alternates(true).build().unwrap().compile_matcher();
        for word in words {
            prop_assert_eq!(word_matches(&glob, &word), compiled.is_match(&word), "{} / {}", &glob, word);
        }
    }
}
