//! Values the lines that are not part of an error or a warning.

use rustc_hash::FxHashMap;

use super::weights::loose as weight;
use super::{FEW, Ranker, Situation, Why, fading};
use crate::read::groups::Variant;
use crate::read::line::{Line, Step};
use crate::rule::{Keep, LineRole};

/// A template with at most this many lines is rare.
const RARE_LINES: u64 = 3;
/// A value is odd if no more than one line in this many has it.
const ODD_ONE_IN: u64 = 30;
/// Other rare lines within this distance make a rare line less of a surprise.
const NEIGHBOURHOOD: u64 = 8;
const EARLY_REPEATS: u32 = 3;
const MAX_UNFINISHED: usize = 3;

impl Ranker<'_, '_> {
    pub(super) fn rank_loose_lines(&mut self) {
        let (mut rare, mut examples) = (Vec::new(), Vec::new());
        // For each failed step, how many of its later lines were seen: the last ones tell most.
        let mut of_step: FxHashMap<u64, usize> = FxHashMap::default();
        let mut unfinished = 0;
        for index in (0..self.scores.len()).rev() {
            let line = self.line(index);
            self.scores[index].why = match line {
                _ if line.is_noise() => Why::Noise,
                _ if line.step == Step::Passed => Why::Passed,
                _ if line.ordinal > 1 => Why::Repeat,
                _ => Why::Ordinary,
            };
            if line.is_blank || line.is_noise() || line.title.is_some() {
                continue;
            }
            self.rank_labelled(index, line);
            match line.step {
                Step::Passed => {}
                Step::Running(first) if first == line.number && line.role == Some(LineRole::Header) => {
                    let is_shown = self.run.situation != Situation::Success && unfinished < MAX_UNFINISHED;
                    if is_shown {
                        self.raise(index, weight::UNFINISHED, Why::Unfinished);
                    }
                    unfinished += 1;
                }
                Step::Failed(first) if line.keep.is_none() && line.role != Some(LineRole::Header) => {
                    let later = of_step.entry(first).or_default();
                    self.raise(
                        index,
                        weight::OF_FAILED_STEP * fading(*later, weight::FAILED_STEP_HALF) * self.freshness(line),
                        Why::Failed,
                    );
                    *later += 1;
                }
                _ if line.role.is_some() || line.keep.is_some_and(|keep| keep != Keep::May) => {}
                _ if self.is_outlier(line) => {
                    self.raise(index, weight::OUTLIER * self.trust_in_guesses(), Why::Outlier)
                }
                _ if line.keep.is_none() && self.alike(line) <= RARE_LINES => rare.push(index),
                _ if line.keep.is_none() && line.ordinal == 1 => examples.push(index),
                _ => {}
            }
        }
        rare.reverse();
        self.rank_rare(&rare);
        // A failure without a word of error is about what it lists, as with most linters.
        let example = if self.run.situation == Situation::Failure && self.run.errors == 0 {
            weight::RARE
        } else {
            weight::EXAMPLE
        };
        for &index in &examples {
            self.raise(index, example * self.trust_in_guesses(), Why::Example);
        }
    }

    fn rank_labelled(&mut self, index: usize, line: &Line) {
        let (value, why) = match (line.role, line.keep) {
            (Some(LineRole::Verdict), None) => (weight::VERDICT * self.verdict_share(line), Why::Verdict),
            (Some(LineRole::Verdict), Some(Keep::Must)) => (weight::VERDICT, Why::Verdict),
            (_, Some(Keep::Must)) if line.ordinal == 1 => (weight::MUST, Why::Wanted),
            (_, Some(Keep::Must)) => (weight::REPEATED_MUST, Why::Wanted),
            (_, Some(Keep::Should)) => (weight::SHOULD * self.freshness(line), Why::Wanted),
            (_, Some(Keep::May)) => (weight::MAY * self.freshness(line), Why::Wanted),
            _ => return,
        };
        self.raise(index, value, why);
    }

    /// Of many verdicts worded alike, the last is the run's own.
    fn verdict_share(&self, line: &Line) -> f32 {
        match self.alike(line) {
            _ if self.is_last_of_template(line) => 1.0,
            ..=FEW => weight::EARLIER_VERDICT,
            _ if self.is_outlier(line) => weight::EARLIER_VERDICT,
            _ => weight::ONE_OF_MANY_VERDICTS,
        }
    }

    pub(super) fn is_last_of_template(&self, line: &Line) -> bool {
        self.reading.siblings(line).is_none_or(|group| group.last == line.number)
    }

    /// How much a line adds to those of its template that came before it.
    pub(super) fn freshness(&self, line: &Line) -> f32 {
        match (line.ordinal, self.alike(line)) {
            (..=1, _) => 1.0,
            _ if self.is_outlier(line) => 1.0,
            (_, ..=FEW) => weight::ONE_OF_FEW,
            (..=EARLY_REPEATS, _) => weight::EARLY_REPEAT,
            _ => weight::LATE_REPEAT,
        }
    }

    /// Whether the line brought a value that few of its many siblings have, and the usual value went on after it.
    pub(super) fn is_outlier(&self, line: &Line) -> bool {
        let Some(group) = self.reading.siblings(line).filter(|_| line.is_variant) else { return false };
        group.variants_from(line.number).any(|(own, all)| {
            let surrounds = |other: &Variant| other.first < own.first && other.last > own.first;
            own.count * ODD_ONE_IN <= group.count && all.iter().any(|other| other.count > own.count && surrounds(other))
        })
    }

    /// Where a rule has found the errors, an odd line is unlikely to be the point.
    fn trust_in_guesses(&self) -> f32 {
        match (self.run.situation, self.run.is_known_tool) {
            (Situation::Explained, true) => weight::GUESS_WHEN_KNOWN_AND_EXPLAINED,
            (Situation::Explained, false) => weight::GUESS_WHEN_EXPLAINED,
            (_, true) => weight::GUESS_WHEN_KNOWN,
            (_, false) => 1.0,
        }
    }

    /// A rare line is worth more the fewer there are, and the more it stands alone among repeats.
    fn rank_rare(&mut self, rare: &[usize]) {
        let numbers: Vec<u64> = rare.iter().map(|&index| self.line(index).number).collect();

        let mut families: FxHashMap<_, usize> = FxHashMap::default();
        rare.iter()
            .filter_map(|&index| self.bullet(index))
            .for_each(|family| *families.entry(family).or_default() += 1);
        let siblings: Vec<usize> =
            rare.iter().map(|&index| self.bullet(index).map_or(0, |family| families[&family] - 1)).collect();
        for ((&index, &number), siblings) in rare.iter().zip(&numbers).zip(siblings) {
            let from = numbers.partition_point(|&other| other + NEIGHBOURHOOD < number);
            let near = numbers.partition_point(|&other| other <= number + NEIGHBOURHOOD) - from - 1;
            let repeat = if self.line(index).ordinal > 1 { weight::REPEATED_RARE } else { 1.0 };
            let scarcity = fading(rare.len(), weight::RARE_HALF) * self.trust_in_guesses();
            self.raise(
                index,
                weight::RARE
                    * scarcity
                    * fading(near, weight::NEAR_RARE_HALF)
                    * fading(siblings, weight::SIBLINGS_HALF)
                    * repeat,
                Why::Rare,
            );
        }
    }
}
