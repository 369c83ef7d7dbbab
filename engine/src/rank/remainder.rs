//! Claims the lines that are not known to be noise or a repeat: all of them if there is room, or else in whole runs.

use rustc_hash::FxHashSet;

use super::{FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why, Wish};
use crate::read::findings::Finding;
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};
use crate::text::tokens::Tokens;

const MAX_MINORITY: usize = 30;
/// A template is in the minority with one line in so many, and in a success with one in half as many.
const MINORITY_ONE_IN: usize = 8;

impl Ranker<'_, '_> {
    pub(super) fn claim_remainder(&mut self, head: usize, tail: usize) {
        let doubts = self.doubts();
        doubts.iter().for_each(|&index| self.lines[index].kind = Kind::Unknown);
        let mut is_doubt = vec![false; self.lines.len()];
        doubts.iter().for_each(|&index| is_doubt[index] = true);
        for index in self.all().filter(|&index| !is_doubt[index]) {
            if self.lines[index].kind == Kind::Unknown && self.lines[index].tier.is_none() && self.is_loose(index) {
                self.lines[index].kind = if self.line(index).ordinal > 1 { Kind::Similar } else { Kind::Context };
            }
        }

        let terms = Terms(Tier::Rest, Reach::Doubt, Need::Possible);
        self.claim(doubts.iter().copied(), Why::Rare, Terms(Tier::Rest, Reach::Doubt, Need::None), None);
        let is_joined = |&above: &usize, &below: &usize| {
            (above + 1..below).all(|index| self.line(index).is_blank) && self.reading.pool.follows(below)
        };
        let mut runs: Vec<&[usize]> = doubts.chunk_by(is_joined).collect();
        // A failure is told at the end. A success has no such place, and its rare lines stand anywhere.
        runs.sort_by_key(|run| (run.iter().all(|&index| self.is_routine(index)), std::cmp::Reverse(run[0])));
        let (short, long): (Vec<&[usize]>, Vec<_>) = runs.into_iter().partition(|run| run.len() <= FEW / 2);
        let (first, rest) = short.split_at(short.len().min(FEW / 2));
        let is_failure = self.run.situation == Situation::Failure;
        first.iter().filter(|_| !is_failure).for_each(|run| self.claim(run.iter().copied(), Why::Rare, terms, None));
        self.claim_rule_ends(head, tail);
        first
            .iter()
            .filter(|_| is_failure)
            .chain(rest)
            .for_each(|run| self.claim(run.iter().copied(), Why::Rare, terms, None));

        // Each long run grows from where it meets the result, or else from its start.
        for distance in 0..long.iter().map(|run| run.len()).max().unwrap_or(0).min(self.request.limits.max_lines) {
            for run in long.iter().filter(|run| distance < run.len()) {
                let [below, above] = [run[distance], run[run.len() - 1 - distance]];
                let before = if distance == 0 { None } else { Some(run[distance - 1]) };
                self.claim(if distance == 0 { run[..FEW / 2].to_vec() } else { vec![below] }, Why::Rare, terms, before);
                let after = run
                    .get(run.len() - distance)
                    .copied()
                    .or(Some(above + 1))
                    .filter(|&after| after < self.lines.len());
                after.into_iter().for_each(|after| self.claim([above], Why::Rare, terms, Some(after)));
            }
        }
        let long_lines = doubts.into_iter().filter(|&index| self.reading.pool.held[index].bytes() > FEW * FEW);
        long_lines.for_each(|index| self.offer(Wish::Widen(index), Why::Rare, terms, Some(index)));

        let is_optional = |&index: &usize| {
            self.is_loose(index) && self.line(index).keep == Some(Keep::May) && self.alike(index) <= FEW
        };
        let optional: Vec<usize> = self.all().filter(is_optional).collect();
        self.claim(optional, Why::Wanted, Terms(Tier::Rest, Reach::Spare, Need::None), None);
        // Where everything is noise, its last line still shows what kind of noise it was.
        if self.claims.is_empty() {
            self.claim(
                self.all().rfind(|&index| !self.line(index).is_blank),
                Why::Tail,
                Terms(Tier::Rest, Reach::Budget, Need::None),
                None,
            );
        }
    }

    fn claim_rule_ends(&mut self, head: usize, tail: usize) {
        let reach = if self.run.is_known_tool && self.run.situation == Situation::Explained {
            Reach::Spare
        } else {
            Reach::Doubt
        };
        let terms = Terms(Tier::Rest, reach, Need::None);
        let [head, tail] = [(self.request.limits.head_lines, head), (self.request.limits.tail_lines, tail)]
            .map(|(asked, lines)| if asked.is_some() { 0 } else { lines });
        let parts: &[usize] = if self.run.situation == Situation::Success { &[3, 1] } else { &[1] };
        for &part in parts {
            self.claim_end(self.all().rev(), tail.div_ceil(part), Why::Tail, terms);
            self.claim_end(self.all(), head.div_ceil(part), Why::Head, terms);
        }
    }

    fn doubts(&self) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let is_fresh =
            |&index: &usize| seen.insert((self.headings[index].map(|above| self.body(above)), self.body(index)));
        // Beside a task that failed, what the others printed is of no interest.
        let is_failure =
            |finding: &&Finding| finding.title.diagnostic.is_some_and(|it| it.is_ruled && it.tone == Tone::Error);
        let failed: FxHashSet<u32> =
            self.reading.findings.iter().filter(is_failure).filter_map(|it| it.title.writer).collect();
        let is_of_interest =
            |index: usize| self.line(index).writer.is_none_or(|writer| failed.is_empty() || failed.contains(&writer));
        let mut doubts: Vec<usize> =
            self.all().filter(|&index| self.is_in_doubt(index) && is_of_interest(index)).filter(is_fresh).collect();
        // A run that passed and printed more than can be shown was not printing for the reader, scores aside.
        let chars: usize = doubts.iter().map(|&index| self.reading.pool.held[index].bytes()).sum();
        if self.run.passed_at.is_some() && chars > self.request.limits.max_chars {
            doubts.retain(|&index| self.is_measurement(index));
        }
        doubts.extend(self.few_passes());
        doubts.sort_unstable();
        doubts.dedup();
        doubts
    }

    fn is_in_doubt(&self, index: usize) -> bool {
        let line = self.line(index);
        let is_dispensable = line.keep.is_some_and(|keep| keep <= Keep::May)
            || self.heads_passes(index)
            || self.outdated.contains(&index)
            || matches!(line.role, Some(LineRole::Library | LineRole::Header | LineRole::Verdict))
            || matches!(line.mark, Some(Mark::Test | Mark::Flaky))
            || (line.step == Step::Passed && self.run.situation != Situation::Success);
        let is_text = self.body(index).iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
        // What passing tests print may be why they were run, but the traces that they provoke are not.
        let is_printed = self.lines[index].finding.is_none_or(|finding| {
            let finding = &self.reading.findings[finding];
            self.run.expects(self.reading, finding)
                && finding.title.diagnostic.is_some_and(|it| !it.is_ruled && it.tone < Tone::Error)
        });
        // Beside a verdict or a known error, a few lines tell what the others of their kind are.
        let is_enough = line.ordinal as usize > FEW / 2
            && self.run.situation == Situation::Explained
            && !self.has_scarce_value(index);
        line.wording.is_some()
            && !is_enough
            && is_text
            && is_printed
            && !is_dispensable
            && (!self.in_flood[index]
                || line.is_own_frame()
                || (line.ordinal == 1 && self.lines[index].kind != Kind::Similar)
                || self.is_minority(index)
                || self.has_scarce_value(index)
                || self.is_measurement(index))
    }

    /// Whether the line only names the file or group of the tests that passed below it.
    fn heads_passes(&self, index: usize) -> bool {
        let Some(next) = self.reading.pool.held.get(index + 1).map(|held| &held.line) else { return false };
        let is_counted = next.is_noise() && self.reading.table(next).is_some_and(|by| by.table.label.is_some());
        let (line, body) = (self.line(index), self.body(index).trim_ascii());
        is_counted && line.title.is_none() && (next.start > line.start || body.ends_with(b":"))
    }

    /// Among many lines that say one thing, each of the few that say another may matter. In a success, they are
    /// likely what it produced.
    fn is_minority(&self, index: usize) -> bool {
        let one_in = if self.run.situation == Situation::Success { MINORITY_ONE_IN / 2 } else { MINORITY_ONE_IN };
        let alike = self.alike(index);
        self.line(index).has_words
            && (2..=MAX_MINORITY).contains(&alike)
            && (alike * one_in) as u64 <= self.reading.written_lines
    }

    /// As a few `401` among many `200`. A marker would call them more of the same.
    fn has_scarce_value(&self, index: usize) -> bool {
        let line = self.line(index);
        let Some(group) = self.reading.siblings(line).filter(|_| line.has_words) else { return false };
        group.scarce_values((FEW as u64).min(group.count / MINORITY_ONE_IN as u64)).any(|(slot, hash)| {
            let template = self.reading.vocabulary.template(self.reading.pool.text(index), line.start.into());
            template.values.as_slice().get(slot) == Some(&hash)
        })
    }

    /// Scores are what a script was run for, if there are few enough to read them all.
    fn is_measurement(&self, index: usize) -> bool {
        let fits = self.alike(index) * self.reading.pool.held[index].bytes() <= self.request.limits.max_chars;
        self.run.situation == Situation::Success && fits && has_named_fraction(self.body(index))
    }

    /// Who runs only a few tests or checks wants to see that each of them ran.
    fn few_passes(&self) -> Vec<usize> {
        let is_pass = |&index: &usize| {
            let line = self.line(index);
            let by = self.reading.table(line).filter(|by| line.is_noise() && by.table.label.is_some());
            by.is_some_and(|by| by.is_generic || line.step == Step::Passed)
        };
        let passes: Vec<usize> = self.all().filter(is_pass).collect();
        let is_all_held = self.all().all(|index| self.reading.pool.follows(index));
        if is_all_held && passes.len() <= FEW { passes } else { Vec::new() }
    }
}

/// As in `recall=0.93` or `loss: 1.2`. A duration or a size has a unit attached, and does not count.
fn has_named_fraction(text: &[u8]) -> bool {
    Tokens::new(text).any(|token| {
        let (before, value) = (&text[..token.start], &text[token.start..token.end]);
        let is_fraction = value.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".");
        is_fraction && (before.ends_with(b"=") || before.ends_with(b": "))
    })
}
