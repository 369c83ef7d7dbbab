//! Finds where a series of numbers turns bad.

use rustc_hash::FxHashMap;

use super::{FEW, Ranker};
use crate::read::Reading;
use crate::text::tokens::{Kind, Tokens};

/// A measure has turned if it is so many times the largest of its last few values.
const LEAP: f64 = 4.0;
const MAX_TURNS: usize = 3;

/// The last line of a series, and its values.
type Course = (usize, Vec<f64>);

/// Whether most lines are worded like many others, and have a fraction after a word.
pub fn is_series(reading: &Reading) -> bool {
    let is_fraction = |text: &[u8]| text.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".");
    let is_measurement = |&index: &usize| {
        let (line, text) = (reading.line(index), reading.body(index));
        let is_common = line.has_words && reading.siblings(line).is_some_and(|group| group.count > 4 * FEW as u64);
        is_common && Tokens::new(text).skip(1).any(|token| is_fraction(&text[token.start..token.end]))
    };
    let sample = 0..reading.pool.held.len().min(FEW * FEW * 4);
    sample.clone().filter(is_measurement).count() * 2 > sample.len()
}

impl Ranker<'_, '_> {
    /// For each series, the last sound line and the first that is not. A series is a number after the same word, in
    /// lines that start alike.
    pub(super) fn turning_points(&self) -> Vec<[usize; 2]> {
        let mut series: FxHashMap<[&[u8]; 2], Option<Course>> = FxHashMap::default();
        let mut turns: Vec<[usize; 2]> = Vec::new();
        for index in self.all().filter(|&index| self.line(index).has_words && self.line(index).table.is_none()) {
            let text = self.body(index);
            if !text.contains(&b'.') && self.line(index).ordinal > 1 {
                continue;
            }
            let (mut opening, mut label) = (None, &b""[..]);
            for token in Tokens::new(text) {
                let word = &text[token.start..token.end];
                let number = std::str::from_utf8(word).ok().and_then(|word| word.parse::<f64>().ok());
                let Some(value) = number.filter(|value| word.contains(&b'.') || !value.is_finite()) else {
                    if matches!(token.kind, Kind::Word | Kind::Name) {
                        (opening, label) = (opening.or(Some(word)), word);
                    }
                    continue;
                };
                let known = series.entry([opening.unwrap_or_default(), label]).or_insert(Some((index, Vec::new())));
                let Some((last, values)) = known else { continue };
                let largest = values.iter().rev().take(FEW).copied().fold(0.0, f64::max);
                let is_steady = || {
                    values.len() >= 2 * FEW && values.iter().rev().take(2 * FEW).all(|earlier| earlier * LEAP > largest)
                };
                if (!value.is_finite() && !values.is_empty()) || (value.abs() > LEAP * largest && is_steady()) {
                    turns.extend(turns.last().is_none_or(|turn| turn[1] != index).then_some([*last, index]));
                    // A leap may yet be followed by the point at which the number is lost.
                    *known = value.is_finite().then(|| (index, vec![value.abs()]));
                } else {
                    *last = index;
                    values.push(value.abs());
                }
            }
        }
        let is_lost = |turn: &[usize; 2]| self.line(turn[0]).wording != self.line(turn[1]).wording;
        turns.sort_by_key(|turn| !is_lost(turn));
        turns.truncate(MAX_TURNS);
        turns
    }
}
