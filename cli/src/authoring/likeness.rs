//! The pattern for the lines that are like a given text: that text, in which only numbers may differ.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use squelch_engine::redact::MASK;

/// A number may differ as long as the pattern then takes no more lines than this, or than the text itself does.
pub const FEW_LINES: usize = 10;
/// Each costs passes over the lines.
const MAX_NUMBERS: usize = 12;

/// A UUID, a hash, a number with its decimals, or a date. Digits in a name, as in `TS2345`, are part of that name.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(?:(?<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)|(?<hash>[0-9a-f]{7,}\b)|\d+(?:[.,:/T-]\d+)*)").expect("the pattern is valid")
});
static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));

/// One stretch of the text.
struct Part {
    exact: String,
    /// For a number, the patterns that may stand for it, the widest first.
    wider: Vec<String>,
}

/// Matches just the lines that hold `text`, but for their spacing.
pub fn exact(text: &str, lines: &[String]) -> String {
    bounded(&[escape(text)], lines)
}

/// Also matches the lines that differ from `text` in a number, unless that number is what sets it apart from many.
pub fn alike(text: &str, lines: &[String]) -> String {
    let parts = parts(text);
    let mut chosen: Vec<String> = parts.iter().map(|part| part.exact.clone()).collect();
    let grouped = parts.iter().map(|part| part.wider.first().map_or(part.exact.clone(), |wide| format!("({wide})")));
    let family = Regex::new(&grouped.collect::<String>()).ok().filter(|_| text.contains(char::is_alphabetic));
    let Some(family) = family else { return exact(text, lines) };
    let kin: Vec<String> = lines.iter().filter(|line| family.is_match(line)).cloned().collect();
    let count = |chosen: &[String]| count(&bounded(chosen, &kin), &kin);
    let most = count(&chosen).max(FEW_LINES);

    // A number that is new in every line, as a time is, says least about which lines are meant.
    let found: Vec<_> = kin.iter().filter_map(|line| family.captures(line)).collect();
    let variety = |group: usize| found.iter().map(|found| &found[group]).collect::<HashSet<_>>().len();
    let mut numbers: Vec<_> = (0..parts.len()).filter(|&index| !parts[index].wider.is_empty()).zip(1..).collect();
    numbers.sort_by_cached_key(|&(_, group)| std::cmp::Reverse(variety(group)));
    for (index, _) in numbers {
        let with = |wide: &String| [&chosen[..index], std::slice::from_ref(wide), &chosen[index + 1..]].concat();
        chosen = parts[index].wider.iter().map(with).find(|wider| count(wider) <= most).unwrap_or(chosen);
    }
    bounded(&chosen, &kin)
}

fn parts(text: &str) -> Vec<Part> {
    let (mut parts, mut end) = (Vec::new(), 0);
    for found in NUMBER.captures_iter(text).take(MAX_NUMBERS) {
        let number = found.get_match();
        let wider = match number.as_str() {
            digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                vec![r"\d+".into(), format!(r"\d{{{},}}", digits.len())]
            }
            word if !DIGITS.is_match(word) => continue,
            _ if found.name("uuid").is_some() => vec!["[0-9a-f-]{36}".into()],
            _ if found.name("hash").is_some() => vec!["[0-9a-f]{7,}".into()],
            other => vec![DIGITS.replace_all(&escape(other), r"\d+").into_owned()],
        };
        parts.push(Part { exact: escape(&text[end..number.start()]), wider: Vec::new() });
        parts.push(Part { exact: escape(number.as_str()), wider });
        end = number.end();
    }
    parts.push(Part { exact: escape(&text[end..]), wider: Vec::new() });
    parts
}

/// A number at either end is all of that number, so that `item 21` does not take `item 212`.
fn bounded(parts: &[String], lines: &[String]) -> String {
    let pattern = parts.concat();
    let start = if pattern.starts_with(|first: char| first.is_ascii_digit()) { r"\b" } else { "" };
    let end = if pattern.ends_with(|last: char| last.is_ascii_digit()) { r"\b" } else { "" };
    let forms = [format!("{start}{pattern}{end}"), format!("{start}{pattern}"), format!("{pattern}{end}")];
    forms.into_iter().find(|form| *form == pattern || count(form, lines) > 0).unwrap_or(pattern)
}

fn count(pattern: &str, lines: &[String]) -> usize {
    Regex::new(pattern).map_or(0, |pattern| lines.iter().filter(|line| pattern.is_match(line)).count())
}

/// `text` as a pattern, with no needless backslash. Padding may vary, and so may what a record could not hold.
pub fn escape(text: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let spaces = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        let mut length = next.len_utf8();
        match next {
            _ if rest.starts_with(MASK) => (pattern, length) = (pattern + ".+", MASK.len()),
            _ if spaces > 1 || next == '\t' => (pattern, length) = (pattern + r"\s+", spaces),
            char::REPLACEMENT_CHARACTER => pattern += ".+",
            _ if r"\.+*?()|[]{}^$".contains(next) => pattern.extend(['\\', next]),
            _ if next.is_ascii_control() => _ = write!(pattern, r"\x{:02x}", u32::from(next)),
            _ => pattern.push(next),
        }
        rest = &rest[length..];
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_numbers_that_do_not_set_a_line_apart_may_differ() {
        let line = |n: usize| match n {
            70 | 170 => format!("GET /a status=500 in {n} ms"),
            212 => "GET /a status=200 in 9400 ms".into(),
            213 => "built 3fa9c1d at 2026-01-02T03:04:05, coverage 81.25%, error TS2345".into(),
            _ => format!("GET /a status=200 in {n} ms"),
        };
        let lines: Vec<String> = (1..400).map(line).collect();
        for (text, pattern) in [
            ("status=500", r"status=500\b"),
            ("status=500 in 70 ms", r"status=500 in \d+ ms"),
            ("id 5608e2a6-3ec4-a94c-5e59-6ec26b5016f3", "id [0-9a-f-]{36}"),
            ("in 9400 ms", r"in \d{4,} ms"),
            ("in 21 ms", "in 21 ms"),
            ("9400", r"\b9400\b"),
            ("built 3fa9c1d at 2026-01-02T03:04:05", r"built [0-9a-f]{7,} at \d+-\d+-\d+T\d+:\d+:\d+"),
            ("coverage 81.25%, error TS2345", r"coverage \d+\.\d+%, error TS2345\b"),
        ] {
            assert_eq!(alike(text, &lines), pattern);
        }
    }
}
