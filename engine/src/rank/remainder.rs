//! Finds every line that is not known to be noise or a repeat, so that the budget is used before any of them is cut.

use rustc_hash::FxHashSet;

use super::weights::purpose::{REMAINDER, ROUTINE};
use super::{FEW, Need, Ranker, Situation, USEFUL, Why, fading};
use crate::read::line::{Line, Step};
use crate::read::tone::Tone;
use crate::rule::{Keep, LineRole};
use crate::text::tokens::Tokens;

const MAX_MINORITY: u64 = 30;
const MINORITY_ONE_IN: u64 = 8;
const PRODUCT_ONE_IN: u64 = 4;

impl Ranker<'_, '_> {
    pub(super) fn rank_remainder(&mut self) {
        let mut seen = FxHashSet::default();
        let count = self.scores.len();
        let failing_rules = self.rules_with_lesser_warnings();
        let mut doubts: Vec<usize> = (0..count)
            .filter(|&index| self.is_in_doubt(index, &failing_rules))
            .filter(|&index| seen.insert((self.subject(index).map(|above| self.body(above)), self.body(index))))
            .collect();
        // A run that passed and printed more than can be shown was not printing for the reader, scores aside.
        let chars: usize = doubts.iter().map(|&index| self.reading.pool.held[index].bytes()).sum();
        if self.run.passed_at.is_some() && chars > self.limits.max_chars {
            doubts.retain(|&index| self.is_measurement(index));
        }
        doubts.extend(self.few_passes());
        doubts.sort_unstable();
        for &index in &doubts {
            self.need(index, Need::Possible);
            self.scores[index].heading = self.subject(index).or(self.scores[index].heading);
        }

        // Each run of them grows from both of its ends, so short runs are whole first. Routine comes last.
        doubts.retain(|&index| self.scores[index].value < USEFUL);
        let goes_on = |index: usize| index > 0 && self.line(index - 1).wording == self.line(index).wording;
        let (routine, others): (Vec<_>, Vec<_>) =
            doubts.into_iter().partition(|&index| self.is_routine(index) && goes_on(index));
        self.rank_runs(&others, REMAINDER);
        self.rank_runs(&routine, ROUTINE);
    }

    fn rank_runs(&mut self, indices: &[usize], [value, half]: [f32; 2]) {
        for run in indices.chunk_by(|&above, &below| below - above <= 2) {
            for (position, &index) in run.iter().enumerate() {
                let why = if self.line(index).title.is_some() { Why::Detail } else { Why::Ordinary };
                self.raise(index, USEFUL + value * fading(position.min(run.len() - 1 - position), half), why);
            }
        }
    }

    /// A tool that reports errors says itself that its many warnings matter less. Another tool's are its result, and
    /// a few are fixed along with the errors.
    fn rules_with_lesser_warnings(&self) -> FxHashSet<usize> {
        let with_tone = |tone: Tone| {
            let lines = self.reading.pool.held.iter().map(|held| &held.line);
            lines.filter(move |line| line.diagnostic.is_some_and(|found| found.is_ruled && found.tone == tone))
        };
        let are_many = with_tone(Tone::Warning).count() as u64 > FEW;
        with_tone(Tone::Error).filter(|_| are_many).filter_map(|line| Some(self.reading.table(line)?.rule)).collect()
    }

    fn is_in_doubt(&self, index: usize, failing_rules: &FxHashSet<usize>) -> bool {
        let line = self.line(index);
        if self.scores[index].why == Why::Outlier
            || (line.role == Some(LineRole::Verdict) && self.is_last_of_template(line))
        {
            return true;
        }
        let is_dispensable = line.keep.is_some_and(|keep| keep <= Keep::May)
            || self.heads_passes(index)
            || matches!(line.role, Some(LineRole::Library | LineRole::Header))
            || (line.step == Step::Passed && self.run.situation != Situation::Success);
        if line.is_blank
            || is_dispensable
            || !self.body(index).iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        {
            return false;
        }
        let Some(diagnostic) = self.diagnostic_of(index) else {
            return !self.in_flood[index]
                || line.ordinal == 1
                || self.is_minority(line)
                || self.has_scarce_value(index)
                || self.is_measurement(index);
        };
        let top = self.reading.pool.find(line.title, index).unwrap_or(index);
        let title = self.line(top);
        let is_few = self.alike(line) <= FEW;
        match diagnostic.tone {
            _ if title.keep.is_some_and(|keep| keep <= Keep::May) => false,
            _ if self.limits.max_important_lines.is_some() => self.scores[index].value >= USEFUL,
            // What passing tests print may be why they were run, but the traces that they provoke are not.
            tone if (tone == Tone::Error || diagnostic.is_ruled) && self.run.expects(self.reading, top) => false,
            Tone::Warning if self.reading.table(title).is_some_and(|by| failing_rules.contains(&by.rule)) => false,
            Tone::Warning if self.run.errors > 0 => {
                diagnostic.ordinal == 1 && (is_title_or_place(line) || line.ordinal == 1)
            }
            _ if diagnostic.ordinal == 1 => is_few || !self.in_flood[index] || line.ordinal == 1,
            _ => diagnostic.new_text && is_few,
        }
    }

    /// Whether the line only names the file or group of the tests that passed below it.
    fn heads_passes(&self, index: usize) -> bool {
        let Some(next) = self.reading.pool.held.get(index + 1).map(|held| &held.line) else { return false };
        let is_counted = next.is_noise() && self.reading.table(next).is_some_and(|by| by.table.label.is_some());
        let (line, body) = (self.line(index), self.body(index).trim_ascii());
        is_counted && line.title.is_none() && (next.start > line.start || body.ends_with(b":"))
    }

    /// The routine line that an unusual one is indented under, which says what it is about.
    fn subject(&self, index: usize) -> Option<usize> {
        let line = self.line(index);
        let is_unusual = line.table.is_none() && line.title.is_none() && line.has_words && self.alike(line) <= FEW;
        let parent = self.reading.pool.find(line.parent.filter(|_| is_unusual), index)?;
        Some(parent).filter(|&parent| self.is_routine(parent) && self.line(parent).table.is_none())
    }

    /// Among many lines that say one thing, each of the few that say another may matter. In a success, they are
    /// likely what it produced.
    fn is_minority(&self, line: &Line) -> bool {
        let alike = self.alike(line);
        let one_in = if self.run.situation == Situation::Success { PRODUCT_ONE_IN } else { MINORITY_ONE_IN };
        line.has_words && alike <= MAX_MINORITY && alike * one_in <= self.reading.written_lines
    }

    /// As a few `401` among many `200`. A marker would call them more of the same.
    fn has_scarce_value(&self, index: usize) -> bool {
        let line = self.line(index);
        let Some(group) = self.reading.siblings(line).filter(|_| line.has_words) else { return false };
        group.scarce_values(FEW.min(group.count / MINORITY_ONE_IN)).any(|(slot, hash)| {
            let template = self.reading.vocabulary.template(self.reading.pool.text(index), line.start.into());
            template.values.as_slice().get(slot) == Some(&hash)
        })
    }

    /// Scores are what a script was run for, if there are few enough to read them all.
    fn is_measurement(&self, index: usize) -> bool {
        let (line, bytes) = (self.line(index), self.reading.pool.held[index].bytes());
        let fits = self.alike(line) * bytes as u64 <= self.limits.max_chars as u64;
        self.run.situation == Situation::Success && fits && has_named_fraction(self.body(index))
    }

    /// Who runs only a few tests or checks wants to see that each of them ran.
    fn few_passes(&self) -> Vec<usize> {
        let is_pass = |&index: &usize| {
            let line = self.line(index);
            let by = self.reading.table(line).filter(|by| line.is_noise() && by.table.label.is_some());
            by.is_some_and(|by| by.is_generic || line.step == Step::Passed)
        };
        let passes: Vec<usize> = (0..self.scores.len()).filter(is_pass).collect();
        let is_all_held = (0..self.scores.len()).all(|index| self.reading.pool.follows(index));
        if is_all_held && passes.len() as u64 <= FEW { passes } else { Vec::new() }
    }
}

fn is_title_or_place(line: &Line) -> bool {
    line.diagnostic.is_some() || line.role == Some(LineRole::Frame)
}

/// As in `recall=0.93` or `loss: 1.2`. A duration or a size has a unit attached, and does not count.
fn has_named_fraction(text: &[u8]) -> bool {
    Tokens::new(text).any(|token| {
        let (before, value) = (&text[..token.start], &text[token.start..token.end]);
        let is_fraction = value.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".");
        is_fraction && (before.ends_with(b"=") || before.ends_with(b": "))
    })
}
