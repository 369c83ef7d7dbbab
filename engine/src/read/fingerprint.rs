//! Names each failure in a way that holds from run to run. Changing it means raising [`crate::Failures::VERSION`].

use std::collections::BTreeMap;

/// A run with more failures than this is not compared with others.
const MAX_FAILURES: usize = 4096;
/// Only the start of a long line counts.
const VIEW_BYTES: usize = 400;

const GENERATED_BYTES: usize = 12;

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

fn fold(state: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(state, |state, &byte| (state ^ u64::from(byte)).wrapping_mul(FNV_PRIME))
}

pub fn combine(first: u64, second: u64) -> u64 {
    fold(fold(FNV_OFFSET, &first.to_le_bytes()), &second.to_le_bytes())
}

/// Of a line without what changes while the fault stays: positions, timings, counters, addresses and padding.
/// Digits that are part of a name, as in `test_2` or `case[3]`, count.
pub fn of(line: &[u8]) -> u64 {
    let words = line[..line.len().min(VIEW_BYTES)].split(u8::is_ascii_whitespace).map(without_position);
    let mut telling = words.filter(|word| !is_padding(word) && !is_measurement(word)).peekable();
    let (mut state, mut words) = (FNV_OFFSET, 0);
    while let Some(word) = telling.next() {
        let is_number = word.iter().all(u8::is_ascii_digit);
        let is_timing = is_number && telling.next_if(|unit| is_unit(unit)).is_some();
        // As in `3) adds up` and `not ok 3 adds up`.
        let is_counter = is_number && words <= 2 && telling.peek().is_some();
        if !is_timing && !is_counter {
            state = fold(fold(state, word), b" ");
        }
        words += 1;
    }
    state
}

/// Of a message, in which a plain number is a value and no counter.
pub fn of_message(line: &[u8]) -> u64 {
    let words = line[..line.len().min(VIEW_BYTES)].split(u8::is_ascii_whitespace).map(without_position);
    // A temporary folder or a generated id differs in every run.
    let is_generated = |word: &[u8]| word.len() >= GENERATED_BYTES && word.iter().any(u8::is_ascii_digit);
    let mut telling =
        words.filter(|word| !is_padding(word) && !word.starts_with(b"0x") && !is_generated(word)).peekable();
    let mut state = FNV_OFFSET;
    while let Some(word) = telling.next() {
        let figure = word.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
        if figure == 0
            || !(is_unit(&word[figure..])
                || word[figure..].starts_with(b":")
                || telling.next_if(|unit| is_unit(unit)).is_some())
        {
            state = fold(fold(state, word), b" ");
        }
    }
    state
}

/// Without brackets and punctuation around it, or the `:12:3` or `(12,3)` after a file's name.
fn without_position(word: &[u8]) -> &[u8] {
    let is_outer = |byte: &u8| b"()[],:".contains(byte);
    let word = &word[word.iter().take_while(|byte| is_outer(byte)).count()..];
    let starts_position = |&at: &usize| {
        b":(".contains(&word[at]) && word[at + 1..].iter().all(|byte| byte.is_ascii_digit() || is_outer(byte))
    };
    let word = &word[..(0..word.len()).find(starts_position).unwrap_or(word.len())];
    &word[..word.len() - word.iter().rev().take_while(|byte| is_outer(byte)).count()]
}

fn is_padding(word: &[u8]) -> bool {
    word.iter().all(|byte| !byte.is_ascii_alphanumeric())
        && (word.is_ascii() || !String::from_utf8_lossy(word).contains(char::is_alphabetic))
}

/// `0.25s`, `12ms`, `1.5`, `37%`, `3/40`, a time of day or an address.
fn is_measurement(word: &[u8]) -> bool {
    let figure = word.iter().take_while(|byte| byte.is_ascii_digit() || b".:/".contains(byte)).count();
    let (figure, unit) = word.split_at(figure);
    let is_whole = figure.iter().all(u8::is_ascii_digit);
    word.starts_with(b"0x") || (word[0].is_ascii_digit() && (is_unit(unit) || (unit.is_empty() && !is_whole)))
}

fn is_unit(word: &[u8]) -> bool {
    ["s", "ms", "µs", "us", "ns", "sec", "secs", "seconds", "%"].iter().any(|unit| word == unit.as_bytes())
}

/// The fingerprints of a run's failures.
#[derive(Default)]
pub struct FailureList {
    /// Those that were told in full, and those that were only listed, each with how it failed.
    told: BTreeMap<u64, u64>,
    listed: BTreeMap<u64, u64>,
    /// How many of each text were entered.
    twins: BTreeMap<(u64, bool), u64>,
    /// There were too many.
    pub is_incomplete: bool,
}

impl FailureList {
    /// Gives the fingerprint under which it is entered: the second of two that are alike gets another.
    pub fn enter(&mut self, fingerprint: u64, manner: u64, is_told: bool) -> Option<u64> {
        let set = if is_told { &mut self.told } else { &mut self.listed };
        self.is_incomplete |= set.len() >= MAX_FAILURES;
        if self.is_incomplete {
            return None;
        }
        let twins = self.twins.entry((fingerprint, is_told)).or_default();
        let fingerprint = combine(fingerprint, *twins);
        *twins += 1;
        set.insert(fingerprint, manner);
        Some(fingerprint)
    }

    /// A list of the failures counts only where they are told nowhere else.
    pub fn all(&self) -> Option<&BTreeMap<u64, u64>> {
        (!self.is_incomplete).then_some(if self.told.is_empty() { &self.listed } else { &self.told })
    }
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn positions_timings_and_counters_do_not_count() {
        for (one, other) in [
            ("a.ts(4,29): error TS2322: no", "a.ts(14,2): error TS2322: no"),
            ("  --> src/a.rs:4:2", " --> src/a.rs:140:2"),
            ("--- FAIL: TestA (0.02s)", "--- FAIL: TestA (1.50s)"),
            ("FAIL [   0.044s] (3/90) books::vat", "FAIL [  10.1s] (7/91) books::vat"),
            ("✕ adds up (5 ms)", "✕ adds up"),
            ("not ok 3 adds up", "not ok 14 adds up"),
            ("  1) adds up", "  2) adds up"),
            ("___ test_a ___", "_____ test_a _____"),
        ] {
            assert_eq!(of(one.as_bytes()), of(other.as_bytes()), "{one}");
        }
        for (one, other) in [("test_a[1]", "test_a[2]"), ("a.c:1: no", "b.c:1: no"), ("✕ case 1", "✕ case 2")] {
            assert_ne!(of(one.as_bytes()), of(other.as_bytes()), "{one}");
        }
    }
}
