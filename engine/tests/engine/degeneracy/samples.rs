use std::collections::BTreeMap;

use squelch_engine::degeneracy::{Verdict, check_answer, check_text};

use super::fixture;

type Recipe = (String, String, String, usize, String);

/// Names and texts from both sets of samples.
pub fn of(folder: &str, verdict: &str) -> Vec<(String, String)> {
    let files = std::fs::read_dir(fixture("loops").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> =
        files.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    all.sort();
    let mut recipes: BTreeMap<String, Vec<Recipe>> =
        toml::from_str(&std::fs::read_to_string(fixture("guard/samples.toml")).unwrap()).unwrap();
    all.extend(recipes.remove(verdict).unwrap().into_iter().map(|(name, before, block, copies, after)| {
        let body: String = (1..=copies).map(|n| block.replace("{n}", &n.to_string())).collect();
        (name, before + &body + &after)
    }));
    all
}

#[track_caller]
fn assert_all(samples: Vec<(String, String)>, expected: Verdict) {
    let reports = samples.iter().flat_map(|(name, text)| [(name, check_text(text)), (name, check_answer(text))]);
    let wrong: Vec<_> = reports
        .filter(|(_, report)| report.verdict() != expected)
        .map(|(name, report)| format!("{name}: {}: {}", report.verdict(), report.explanation()))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn loops_are_loops() {
    assert_all(of("degenerate", "loop"), Verdict::Loop);
}

#[test]
fn data_is_clean() {
    // An answer has lower thresholds, which these two quotations pass.
    let (quotations, data): (Vec<_>, _) =
        of("legit", "clean").into_iter().partition(|(name, _)| name.contains("quoted_"));
    assert_all(data, Verdict::Clean);
    let verdicts: Vec<_> = quotations.iter().map(|(_, text)| check_text(text).verdict()).collect();
    assert_eq!(verdicts, [Verdict::Clean; 2]);
}

#[test]
fn near_loops_are_near() {
    // In an answer, a long cycle of short lines is a loop.
    let (cycles, others): (Vec<_>, _) = of("near", "near").into_iter().partition(|(name, _)| name.contains("cycle_25"));
    // These were `near` for the first detector, which knew no loops within a line.
    let is_runaway =
        |name: &str| ["one_line_word", "one character on", "a megabyte"].iter().any(|part| name.contains(part));
    let (runaways, others) = others.into_iter().partition(|(name, _)| is_runaway(name));
    assert_all(runaways, Verdict::Loop);
    assert_all(others, Verdict::Near);
    assert_eq!(check_text(&cycles[0].1).verdict(), Verdict::Near);
}

#[test]
fn counters_in_han_numerals_are_near() {
    let digits = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    let numeral = |n: usize| format!("{}{}", ["", "十", "二十"][n / 10], digits[n % 10]);
    let text: String = (1..30).map(|n| format!("第{}步：检查文件是否存在。\n", numeral(n))).collect();
    assert_eq!(check_text(&text).verdict(), Verdict::Near);
}

#[test]
fn shuffled_sentences_are_near_in_any_language() {
    let lines = [
        "Tiedosto on luettu.",
        "Virhe on yhä siellä.",
        "Testit ajetaan taas.",
        "Mikään ei muuttunut.",
        "Vika on muualla.",
    ];
    let text: String = (0..40).map(|n| format!("{}\n", lines[(n * n / 7 + n) % lines.len()])).collect();
    assert_eq!(check_text(&text).verdict(), Verdict::Near);
}

#[test]
fn numbers_that_carry_information_are_no_counter() {
    let text: String = (1..40).map(|n| format!("Station {n} measured {} degrees.\n", n * n % 17)).collect();
    assert_eq!(check_text(&text).verdict(), Verdict::Clean);
}
