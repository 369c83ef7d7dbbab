//! Claims the lines outside findings that a rule knows: verdicts, and those that it wants kept.

use super::{FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why, Wish};
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};

/// Of many lines that are worded alike, `should` keeps so many.
const EARLY_REPEATS: u32 = 3;
const MAX_UNFINISHED: usize = 3;

impl Ranker<'_, '_> {
    /// Of many verdicts, those that tell of a failure and the last come first, and the totals of tasks that passed wait.
    pub(super) fn claim_verdicts(&mut self) {
        let is_verdict = |&index: &usize| self.is_loose(index) && self.line(index).role == Some(LineRole::Verdict);
        let verdicts: Vec<usize> =
            self.all().rev().filter(is_verdict).filter(|&index| self.line(index).keep != Some(Keep::May)).collect();
        let is_bad = |index: usize| self.reading.vocabulary.hear(self.body(index), 0).tone > Tone::Calm;
        let is_last = |index: usize| {
            self.reading.siblings(self.line(index)).is_none_or(|group| group.last == self.line(index).number)
        };
        let bad: Vec<usize> = verdicts.iter().copied().filter(|&index| is_bad(index)).take(FEW).collect();
        let is_success = self.run.situation == Situation::Success;
        let is_leading = |position: usize, index: usize| {
            let is_beside_bad =
                bad.iter().any(|&other| self.line(other).number.abs_diff(self.line(index).number) <= FEW as u64 / 2);
            let is_few = if is_success {
                verdicts.len() <= FEW || (is_last(index) && position < 2 * FEW)
            } else {
                position == 0
            };
            is_few || is_beside_bad
        };
        let mut claims = Vec::new();
        for (position, &index) in verdicts.iter().enumerate() {
            let is_asked = self.line(index).keep == Some(Keep::Must) || is_bad(index);
            let is_telling = is_last(index) || (self.alike(index) <= FEW / 2 && verdicts.len() <= 2 * FEW);
            claims.push((
                index,
                match () {
                    () if is_leading(position, index) => Some(Terms(Tier::Verdict, Reach::Budget, Need::Certain)),
                    () if is_asked || is_telling => Some(Terms(Tier::Rest, Reach::Budget, Need::None)),
                    () => None,
                },
            ));
        }
        for (index, terms) in claims {
            self.lines[index].kind = Kind::Similar;
            let Some(terms) = terms else { continue };
            self.offer(Wish::Lines(vec![index]), Why::Verdict, terms, None);
            let reach = if terms.0 == Tier::Verdict { Reach::Stretched } else { Reach::Budget };
            self.claim([index], Why::Verdict, Terms(terms.0.max(Tier::Example), reach, Need::None), Some(index));
        }
        // The last line of a program that has no rule stands in for its verdict.
        let last = self.all().rfind(|&index| !self.line(index).is_blank);
        if let Some(last) = last
            .filter(|&last| self.is_loose(last) && !self.run.is_known_tool && self.request.limits.tail_lines.is_none())
        {
            self.claim([last], Why::Tail, Terms(Tier::Verdict, Reach::Budget, Need::Possible), None);
        }
    }

    pub(super) fn claim_wanted(&mut self) {
        let is_unfinished = |&index: &usize| {
            let line = self.line(index);
            line.step == Step::Running(line.number)
                && line.role == Some(LineRole::Header)
                && self.run.situation != Situation::Success
        };
        for index in self.all().rev().filter(is_unfinished).take(MAX_UNFINISHED).collect::<Vec<_>>() {
            self.claim([index], Why::Unfinished, Terms(Tier::Cause, Reach::Budget, Need::Certain), None);
        }
        let is_wanted =
            |&index: &usize| self.is_loose(index) && !matches!(self.line(index).mark, Some(Mark::Test | Mark::Flaky));
        let mut wanted: Vec<(u32, usize, Terms)> = Vec::new();
        for index in self.all().filter(is_wanted) {
            let line = self.line(index);
            let is_fresh = line.ordinal <= EARLY_REPEATS || self.alike(index) <= FEW || self.is_outlier(index);
            wanted.push(match line.keep {
                Some(Keep::Must) if line.ordinal == 1 || self.alike(index) <= FEW / 2 => {
                    (0, index, Terms(Tier::Example, Reach::Stretched, Need::Certain))
                }
                Some(Keep::Must) => (2, index, Terms(Tier::Rest, Reach::Budget, Need::Possible)),
                Some(Keep::Should) if is_fresh => {
                    (line.ordinal.min(EARLY_REPEATS), index, Terms(Tier::Rest, Reach::Doubt, Need::Possible))
                }
                _ => continue,
            });
        }
        wanted.sort_by_key(|&(turn, index, _)| (turn, self.alike(index) > FEW));
        wanted.into_iter().for_each(|(_, index, terms)| self.claim([index], Why::Wanted, terms, None));
    }
}
