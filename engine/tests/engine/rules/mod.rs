//! The rule language: what a file may say, and what each key does.

mod runs;

use std::sync::LazyLock;

use regex::Regex;
use squelch_engine::explain::{Miss, Trigger};
use squelch_engine::rule::{Layer, Rule, RuleFile, Section, Summary};
use squelch_engine::{Catalog, Reason, Request, Status, explain, reduce};

use squelch_gate::{Gate, Prepared};

use crate::CATALOG;

static SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"span: \d+\.\.\d+").unwrap());

fn file(id: &str, body: &str) -> String {
    format!("schema = 1\nversion = 1\nid = \"{id}\"\n{body}")
}

fn catalog(files: &[(&str, &str)]) -> Catalog {
    let rule = |&(id, body): &(&str, &str)| Rule::parse(format!("{id}.toml"), Layer::User, file(id, body)).unwrap();
    Catalog::embedded(squelch_rules::FILES).overlay(files.iter().map(rule).collect())
}

fn request(command: &str, exit: i32) -> Request {
    Request { command: command.into(), status: Some(Status::Exit(exit)), ..Request::default() }
}

/// `middle` between two floods, under a rule for `acme` with `body`.
#[track_caller]
fn compact(body: &str, middle: &str, exit: i32) -> String {
    let flood: String = (0..300).map(|index| format!("tick {index}\n")).collect();
    let noise = "[[lines]]\nmatch = '^tick '\nkeep = 'count'\nlabel = 'ticks'\n[when]\nargv = ['acme']\n";
    let quiet =
        "[budget]\nsuccess = { chars = 0 }\nfailure = { chars = 0, tail = 0 }\nexplained = { chars = 0, tail = 0 }";
    let catalog = catalog(&[("acme", &format!("{body}\n{noise}{quiet}"))]);
    reduce(&catalog, &request("acme", exit), format!("{flood}{middle}{flood}").as_bytes()).text().unwrap()
}

#[test]
fn every_built_in_file_is_valid_and_its_index_is_true() {
    for rule in CATALOG.rules() {
        let parsed =
            RuleFile::parse(rule.source().unwrap()).unwrap_or_else(|faults| panic!("{}: {faults:?}", rule.path));
        assert_eq!(toml::from_str::<Summary>(rule.source().unwrap()).unwrap(), rule.summary, "{}", rule.path);
        for (section, is_present) in [
            (Section::Protect, !parsed.protect.is_empty()),
            (Section::Rewrite, parsed.rewrite.is_some()),
            (Section::Secret, !parsed.secret.is_empty()),
            (Section::Tools, parsed.tools.is_some()),
            (Section::When, parsed.when.is_some()),
            (Section::Words, parsed.words.is_some()),
            (Section::Wrapper, !parsed.wrapper.is_empty()),
        ] {
            assert_eq!(rule.summary.has(section), is_present, "{} {section:?}", rule.path);
        }
        let without_spans = |file: &RuleFile| SPAN.replace_all(&format!("{file:?}"), "").into_owned();
        assert_eq!(without_spans(&parsed), without_spans(rule.file().unwrap()), "{}", rule.path);
        assert!(!parsed.description.is_empty(), "{}", rule.path);

        assert_eq!(CATALOG.rules().iter().filter(|other| other.id() == rule.id()).count(), 1, "{}", rule.path);
    }
    assert!(CATALOG.check_uses().is_empty());
}

#[test]
fn the_built_in_gates_are_those_of_their_patterns() {
    for &(path, _, text, [_, prepared, _]) in squelch_rules::FILES {
        let expected: Vec<Gate> =
            RuleFile::parse(text).unwrap().patterns().iter().map(|source| Gate::of(source)).collect();
        let prepared: Vec<Prepared> = rmp_serde::from_slice(prepared).unwrap();
        assert_eq!(prepared.into_iter().map(|prepared| prepared.gate).collect::<Vec<_>>(), expected, "{path}");
    }
}

#[test]
fn a_fault_names_its_line_and_a_fix() {
    for (body, line, words) in [
        ("colour = 1", 4, "unknown field `colour`"),
        ("[[lines]]\nmatch = 'a('\nkeep = 'must'", 5, "unclosed group"),
        ("[[lines]]\nmatch = ['a',\n  '(?=b']\nkeep = 'must'", 6, "bad pattern"),
        ("[[lines]]\nmatch = '(a{999}){999}'\nkeep = 'must'", 5, "bad pattern"),
        ("[[lines]]\nmatch = []\nkeep = 'must'", 5, "one or more"),
        ("[[lines]]\nmatch = 'a'\nkeep = 'maybe'", 6, "unknown variant"),
        ("[[lines]]\nmatch = 'a'", 5, "says nothing"),
        ("[[lines]]\nmatch = 'a'\nkeep = 'must'\nafter = 21", 5, "at most 20"),
        ("[[lines]]\nmatch = 'a'\nkeep = 'must'\nwithin = 'x'", 7, "no block"),
        ("[[lines]]\nmatch = 'a'\nkeep = 'count'\nlabel = 'a]'", 7, "marker"),
        ("prefix = 'x'", 4, "start of a line"),
        ("[when]\nsniff = ['abc']", 5, "too short"),
        ("[when]", 3, "selects nothing"),
    ] {
        let source = file("acme", body);
        let problem = &RuleFile::parse(&source).unwrap_err()[0];
        assert!(problem.message.contains(words) && !problem.fix.is_empty(), "{body}: {problem:?}");
        assert_eq!(problem.line(&source), line, "{body}");
    }
}

#[test]
fn a_newer_schema_is_refused_as_such_whatever_else_it_holds() {
    for rest in ["version = 1\nid = 'a'", "future = true"] {
        assert!(RuleFile::parse(&format!("schema = 2\n{rest}")).unwrap_err()[0].message.contains("newer"));
    }
}

#[test]
fn a_later_layer_replaces_or_disables_by_id() {
    let leading =
        |catalog: &Catalog, command| explain(catalog, &request(command, 0), b"x").applied[0].0.id().to_owned();
    assert_eq!(leading(&CATALOG, "pytest"), "pytest");
    assert_eq!(leading(&catalog(&[("pytest", "disabled = true")]), "pytest"), "generic");
    assert_eq!(leading(&catalog(&[("pytest", "[when]\nargv = ['pt']")]), "pt"), "pytest");
}

#[test]
fn when_selects_by_command_tool_or_output_and_says_why_not() {
    let when = "[when]\nargv = ['acme test']\nunless = ['acme * --list']\nsniff = ['Acme v2']\ntool = ['term*']\nexit = 'failure'";
    let catalog = catalog(&[("acme", when)]);
    let why = |request: Request, output: &str| {
        let explanation = explain(&catalog, &request, output.as_bytes());
        let cause = explanation.applied.into_iter().find(|(rule, _)| rule.id() == "acme").map(|(_, cause)| cause);
        cause.ok_or_else(|| explanation.missed.into_iter().find(|(rule, _)| rule.id() == "acme").map(|(_, miss)| miss))
    };
    assert_eq!(why(request("sudo /opt/acme test", 1), ""), Ok(Trigger::Command("acme test".into())));
    assert_eq!(why(request("./ci.sh", 1), "\x1b[1mAcme\x1b[0m v2"), Ok(Trigger::Output("Acme v2".into())));
    assert_eq!(why(Request { tool: Some("terminal".into()), ..request("", 1) }, ""), Ok(Trigger::Tool("term*".into())));
    assert_eq!(why(request("acme build", 1), ""), Err(Some(Miss::Arguments(vec!["acme test".into()]))));
    assert!(matches!(why(request("acme test --list", 1), "Acme v2"), Err(Some(Miss::Unless(_)))));
    assert!(matches!(why(request("acme test", 0), ""), Err(Some(Miss::Exit(_)))));
    assert_eq!(why(request("other", 1), ""), Err(None));
}

#[test]
fn rules_that_use_each_other_apply_once_and_are_reported() {
    let catalog = catalog(&[("a", "use = ['b', 'gone']\n[when]\nargv = ['a']"), ("b", "use = ['a']")]);
    assert_eq!(reduce(&catalog, &request("a", 0), b"x").rules, ["a", "b", "generic"]);
    let messages: Vec<String> = catalog.check_uses().into_iter().map(|(_, problem)| problem.message).collect();
    assert!(messages.len() == 3 && messages[0].contains("cycle") && messages[1].contains("gone"), "{messages:?}");
}

#[test]
fn must_keeps_repeats_and_context_and_count_hides_even_an_error() {
    let rule = "[[lines]]\nmatch = '^step '\nkeep = 'must'\n[[lines]]\nmatch = '^mark'\nkeep = 'must'\nbefore = 1\nafter = 1\n\
                [[lines]]\nmatch = '^error: harmless'\nkeep = 'count'";
    let steps: String = (0..20).map(|index| format!("step {index}\n")).collect();
    let text = compact(
        rule,
        &format!("{steps}error: harmless, and long enough to be worth a marker\ntick a\nmark\ntick b\n"),
        0,
    );
    assert!(text.contains(&steps) && text.contains("tick a\nmark\ntick b\n") && !text.contains("harmless"), "{text}");
    assert!(text.starts_with("[squelch: lines 1-300 cut; 300 ticks]\n"), "{text}");
}

#[test]
fn no_rule_hides_what_another_keeps_always() {
    let text = compact("[[lines]]\nmatch = '.'\nkeep = 'count'", "{\"externalized_ref\": \"a1.json\"}\n", 0);
    assert!(text.contains("a1.json"), "{text}");
}

#[test]
fn blocks_end_as_their_rule_says() {
    for (end, last_inside) in [("until = '^end'", "  b"), ("through = '^end'", "end"), ("while = '^ '", "  b")] {
        let rule = format!(
            "[[lines]]\nname = 'x'\nmatch = '^begin'\nkeep = 'must'\n{end}\n[[lines]]\nwithin = 'x'\nmatch = '.'\nkeep = 'must'\n\
             [[lines]]\nmatch = '^end'\nkeep = 'count'"
        );
        let text = compact(&rule, "begin\n  a\n  b\nend\n", 0);
        assert!(text.contains("begin\n  a\n") && text.contains(&format!("\n{last_inside}\n[squelch")), "{end}: {text}");
    }
}

#[test]
fn a_stated_cause_groups_errors_that_are_worded_differently() {
    let middle: String =
        ["one", "two", "six", "ten"].iter().cycle().take(40).map(|word| format!("X1 {word} is bad\n")).collect();
    let shown = |pattern| {
        compact(&format!("[[lines]]\nmatch = '{pattern}'\nrole = 'error'"), &middle, 1).matches("is bad").count()
    };
    assert_eq!((shown(r"^X\d"), shown(r"^(?<cause>X\d)")), (4, 1));
}

#[test]
fn a_key_ties_lines_to_the_outcome_of_their_test() {
    let rule = "[[lines]]\nmatch = '^run (?<key>\\w+)'\nrole = 'header'\n[[lines]]\nmatch = '^good (?<key>\\w+)'\nkeep = 'count'\n\
                [[lines]]\nmatch = '^bad (?<key>\\w+)'\nrole = 'failure'";
    let middle = "run a\nrun b\nthe total is 3 and not 4\nrun a\nerror: logged on purpose by a test that passes\ngood a\nbad b\nrun c\n";
    let text = compact(rule, middle, 1);
    assert!(
        text.contains("run b\nthe total is 3") && text.contains("bad b\nrun c") && !text.contains("on purpose"),
        "{text}"
    );
}

#[test]
fn a_block_goes_on_past_another_writers_lines() {
    let rule = "prefix = '^(?<key>\\w+) \\| '\n[[lines]]\nname = 'x'\nmatch = '^crash'\nrole = 'failure'\nthrough = '^\\S'\n\
                [[lines]]\nwithin = 'x'\nmatch = '^\\S'\nkeep = 'must'";
    let other = "db | tick 1 from the other service\n".repeat(3);
    let text = compact(rule, &format!("web | crash\n{other}web |   in handler\n{other}web | no such user\n"), 1);
    assert!(
        text.contains("web |   in handler") && text.contains("web | no such user") && !text.contains("db |"),
        "{text}"
    );
}

#[test]
fn a_catastrophic_pattern_gives_the_original_back() {
    let catalog = catalog(&[("acme", "[when]\nargv = ['acme']\n[[lines]]\nmatch = '^((?=a)a+)+b'\nkeep = 'count'")]);
    let plan = reduce(&catalog, &request("acme", 1), ("a".repeat(70) + "\n").repeat(5000).as_bytes());
    assert_eq!(plan.reason(), Some(&Reason::Limit(squelch_engine::plan::Limit::PatternGaveUp)));
}
