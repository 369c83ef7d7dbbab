//! Narrows a pattern for noise to the values that are ordinary in a sample, so that it leaves an odd line to be ranked.

use std::collections::BTreeMap;

use regex::Regex;

use super::likeness::escape;

/// How a template's pattern spells a value.
const ANY_VALUE: &str = r"\S+";
/// A value or a form is ordinary if one in so many lines has it. All the ordinary ones together may miss as many.
const ONE_IN: usize = 10;
/// With more values than this, a field is a name or a measure, and not a state.
const MAX_STATES: usize = 4;
/// A longer number is an id or a year, which the next run will not share.
const STATE_DIGITS: usize = 3;

pub fn narrowed(pattern: &str, lines: &[&str]) -> String {
    let Ok(grouped) = Regex::new(&pattern.replace(ANY_VALUE, r"(\S+)")) else { return pattern.into() };
    let found: Vec<_> = lines.iter().filter_map(|line| grouped.captures(line)).collect();
    let mut narrowed = String::new();
    for (group, words) in pattern.split(ANY_VALUE).enumerate() {
        if group > 0 {
            let values: Vec<&str> = found.iter().filter_map(|found| Some(found.get(group)?.as_str())).collect();
            narrowed += &states(&values).or_else(|| measure(&values)).unwrap_or(ANY_VALUE.into());
        }
        narrowed += words;
    }
    narrowed
}

/// The kinds that are ordinary, if together they are nearly all.
fn ordinary<K: Ord>(kinds: impl ExactSizeIterator<Item = K>) -> Option<Vec<K>> {
    let (all, mut counts) = (kinds.len(), BTreeMap::new());
    kinds.for_each(|kind| *counts.entry(kind).or_insert(0) += 1);
    counts.retain(|_, count| *count > 1 && *count * ONE_IN >= all);
    (all > 0 && (all - counts.values().sum::<usize>()) * ONE_IN <= all).then(|| counts.into_keys().collect())
}

/// For a field such as `status=200`.
fn states(values: &[&str]) -> Option<String> {
    let is_state = |value: &&&str| value.bytes().filter(u8::is_ascii_digit).count() <= STATE_DIGITS;
    let states = ordinary(values.iter()).filter(|states| states.len() <= MAX_STATES && states.iter().all(is_state))?;
    let states: Vec<String> = states.into_iter().map(|state| escape(state)).collect();
    Some(if let [only] = &states[..] { only.clone() } else { format!("({})", states.join("|")) })
}

/// For a field such as `rows=37` or `1.25s`. There, zero and a longer number than usual are odd.
fn measure(values: &[&str]) -> Option<String> {
    let is_digit = |it: char| it.is_ascii_digit();
    let split: Vec<_> = values.iter().map(|it| it.split_at(it.len() - it.trim_start_matches(is_digit).len())).collect();
    let digits = Regex::new("[0-9]+").ok()?;
    let units =
        split.iter().map(|(number, unit)| (number.is_empty(), digits.replace_all(&escape(unit), r"\d+").into()));
    let [(false, unit)]: [(bool, String); 1] = ordinary(units)?.try_into().ok()? else { return None };

    let mut numbers: Vec<&str> = split.iter().map(|(number, _)| *number).filter(|number| !number.is_empty()).collect();
    let counts_up = numbers.is_sorted_by_key(|number| (number.len(), *number)) && numbers.first() != numbers.last();
    let is_date_or_version = unit.matches(r"\d+").count() > 1;
    if counts_up || is_date_or_version {
        return Some(format!(r"\d+{unit}"));
    }
    let starts_with_zero = numbers.iter().filter(|number| number.starts_with('0')).count() * ONE_IN >= numbers.len();
    numbers.sort_by_key(|number| number.len());
    let longest = numbers[numbers.len() - 1 - numbers.len() / (2 * ONE_IN)].len();
    Some(match (starts_with_zero, longest) {
        (true, 1) => format!(r"\d{unit}"),
        (true, _) => format!(r"\d{{1,{longest}}}{unit}"),
        (false, 1) => format!("[1-9]{unit}"),
        (false, 2) => format!(r"[1-9]\d?{unit}"),
        (false, _) => format!(r"[1-9]\d{{0,{}}}{unit}", longest - 1),
    })
}
