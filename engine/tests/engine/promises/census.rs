//! A census is true: what is shown and what is counted add up to the findings.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::plan::{Census, Total};
use squelch_engine::{Limits, Note, Piece, Plan, Request, Status, reduce};

use super::needs::word;
use crate::CATALOG;

/// The indices of a code, a file and a value.
type Finding = (usize, usize, usize);

fn file(index: usize) -> String {
    format!("src/{}/{}.ts", word(index % 7), word(index))
}

fn code(index: usize) -> String {
    format!("TS{}", 2300 + index)
}

/// In one of the ways in which tools say where a fault is.
fn printed(findings: &[Finding], style: usize) -> String {
    let lines = findings.iter().zip(1..).map(|(&(kind, place, value), line)| {
        let (file, code) = (file(place), code(kind));
        let message = format!("the {} of '{}' is not allowed here", word(kind), word(value));
        match style {
            0 => format!("{file}({line},3): error {code}: {message}.\n"),
            1 => format!("error: {message} • {file}:{line}:3 • {code}\n"),
            2 => format!("error[{code}]: {message}\n  --> {file}:{line}:3\n\n"),
            _ => format!("{file}\n  {line}:3  error  {message} ({code})\n\n"),
        }
    });
    lines.collect()
}

fn plan(output: &str, limits: Limits, may_stretch: bool) -> Plan {
    let request =
        Request { command: "./check".into(), status: Some(Status::Exit(1)), limits, may_stretch, ..Request::default() };
    reduce(&CATALOG, &request, output.as_bytes())
}

fn notes(plan: &Plan) -> (Vec<&Census>, Vec<&Total>) {
    let (mut censuses, mut totals) = (Vec::new(), Vec::new());
    for piece in plan.pieces() {
        match piece {
            Piece::Note(Note::Census(census)) => censuses.push(census),
            Piece::Note(Note::Total(total)) => totals.push(total),
            _ => {}
        }
    }
    (censuses, totals)
}

#[track_caller]
fn assert_adds_up(plan: &Plan, findings: &[Finding]) {
    let (censuses, totals) = notes(plan);
    let shown = |code: &str| plan.lines().filter(|line| line.text.contains(code)).count() as u64;
    let mut by_code: BTreeMap<String, u64> = BTreeMap::new();
    findings.iter().for_each(|&(kind, ..)| *by_code.entry(code(kind)).or_default() += 1);
    for Census { count, cause, values, other_values, files, .. } in &censuses {
        let cause = cause.as_deref().unwrap();
        assert_eq!(shown(cause) + count, by_code[cause], "{cause}");
        assert!([0, *count].contains(&(values.iter().map(|value| value.count).sum::<u64>() + other_values)));
        assert!(files.is_empty() || files.iter().map(|file| file.count).sum::<u64>() == *count);
        assert!(files.iter().all(|file| file.lines.is_empty() || file.lines.len() as u64 == file.count));
    }
    for Total { count, files, under, unshown, .. } in &totals {
        assert_eq!(*count, findings.len() as u64);
        assert!(files.is_empty() || files.iter().map(|file| file.count).sum::<u64>() == *count);
        for named in files.iter().filter(|named| named.path.ends_with(".ts")) {
            let own = findings.iter().filter(|&&(_, place, _)| file(place) == format!("{under}{}", named.path));
            assert_eq!(own.count() as u64, named.count, "{named:?}");
        }
        assert!(unshown.iter().all(|cause| by_code[&cause.label] == cause.count && shown(&cause.label) == 0));
    }
    let counted: u64 = censuses.iter().map(|census| census.count).sum();
    assert!(totals.len() == 1 || shown("TS2") + counted == findings.len() as u64, "{}", plan.text().unwrap());
}

fn findings() -> impl Strategy<Value = Vec<Finding>> {
    (1..40usize, 1..300usize, 1..30usize)
        .prop_flat_map(|(kinds, files, values)| prop::collection::vec((0..kinds, 0..files, 0..values), 150..600))
}

#[test]
fn counts_add_up_though_most_reports_are_dropped_as_they_are_read() {
    let findings: Vec<Finding> = (0..9_000).map(|index| (index % 3, index % 7, index % 5)).collect();
    let report = printed(&findings, 2).replace(":3\n\n", ":3\n   |\n 9 | total += price\n   |          ^^^^^\n\n");
    assert_adds_up(&plan(&report, Limits::default(), true), &findings);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn counts_add_up_to_the_findings(findings in findings(), style in 0..4usize, max_chars in 1_500..6_000usize, may_stretch: bool) {
        let output = printed(&findings, style);
        let plan = plan(&output, Limits { max_chars, ..Limits::default() }, may_stretch);
        let Some(text) = plan.text() else { return Ok(()) };
        assert_adds_up(&plan, &findings);
        let most = if may_stretch { 8_000 } else { max_chars };
 prop_assert!(text.chars().count() <= most);
        prop_assert_eq!(self::plan(&text, Limits { max_chars, ..Limits::default() }, may_stretch).text(), None);
    }
}

#[test]
fn every_code_and_file_is_named_wherever_the_place_stands() {
    let findings: Vec<Finding> = (0..400).map(|index| (index % 13, index * 7 % 31, index % 5)).collect();
    for style in 0..4 {
        let text = plan(&printed(&findings, style), Limits::default(), true).text().unwrap();
        assert!((0..13).map(code).chain((0..31).map(file)).all(|name| text.contains(&name)), "{text}");
    }
}

#[test]
fn counts_stay_true_when_there_are_more_findings_than_are_held() {
    let findings: Vec<Finding> = (0..30_000).map(|index| (index % 3, index % 40, index % 9)).collect();
    assert_adds_up(&plan(&printed(&findings, 0), Limits::default(), true), &findings);
}

#[test]
fn a_marker_quotes_no_control_character() {
    let findings: Vec<Finding> = (0..200).map(|index| (0, index % 3, index)).collect();
    let text = plan(&printed(&findings, 0).replace("src/", "src/\u{1}\u{85}"), Limits::default(), true).text().unwrap();
    let markers: String = text.lines().filter(|line| line.starts_with("[squelch")).collect();
    assert!(markers.contains(&word(2)) && !markers.contains(char::is_control), "{text}");
}
