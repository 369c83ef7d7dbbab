//! Judges each repeat that the lines form, and keeps the worst.

use super::history::{History, Line};
use super::repeats::{Repeat, Repeats};
use super::shape::{self, After, Shape};
use super::thresholds::at_least_percent;
use super::{Finding, Pattern, Report, THRESHOLDS, Verdict, inline, reworded, speech};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Argument,
    Stream,
}

pub struct Scanner {
    check: Check,
    /// The shape of the text as a whole, where that is known beforehand.
    shape: Option<Shape>,
    history: History,
    lines: usize,
    exact: Repeats,
    counted: Repeats,
    worst: Option<Finding>,
    /// The longest repeat whose verdict holds only if it proves to cover most of the text, and its length.
    awaiting_share: Option<(Finding, usize)>,
    flagged: Option<Finding>,
}

impl Scanner {
    pub fn new(check: Check, shape: Option<Shape>) -> Self {
        let (arguments, stream, near) = (&THRESHOLDS.arguments, &THRESHOLDS.stream, &THRESHOLDS.near);
        let (min_run, min_repeats) = match check {
            Check::Argument => (arguments.min_identical_run.max(arguments.min_lines), arguments.min_repeats),
            Check::Stream => (stream.min_identical_run, stream.min_repeats),
        };
        let exact = Repeats::new(THRESHOLDS.max_long_period, |period| match period {
            1 => min_run,
            _ if period <= THRESHOLDS.max_period => period * min_repeats,
            _ => period * THRESHOLDS.min_long_repeats,
        });
        let counted =
            Repeats::new(THRESHOLDS.max_period, |period| near.min_counter_lines.max(period * near.min_counter_repeats));
        let history = History::default();
        Self { check, shape, history, lines: 0, exact, counted, worst: None, awaiting_share: None, flagged: None }
    }

    pub fn flagged(&self) -> Option<&Finding> {
        self.flagged.as_ref()
    }

    pub fn search_within(&mut self, piece: &str, masked: &str, line_number: usize) {
        if self.verdict() == Verdict::Clean {
            self.note(inline::find(piece, masked, line_number));
        }
    }

    pub fn push(&mut self, line: Line) {
        self.history.push(line);
        self.lines += 1;
        let history = &self.history;
        let exact = self.exact.advance(history, |line, earlier, _, _| line.hash == earlier.hash);
        let counted = self.counted.advance(history, |line, earlier, period, streak| {
            let step = |from: &Line, to: &Line| to.template.count.wrapping_sub(from.template.count);
            let is_even = || history.back(2 * period).is_some_and(|first| step(first, earlier) == step(earlier, line));
            line.template.hash == earlier.template.hash && (streak < period || is_even())
        });
        if let Some(repeat) = exact.begun.and_then(|period| self.exact.open(period)).filter(|_| self.flagged.is_none())
        {
            let finding = self.judge_exact(repeat, After::Unknown);
            self.flagged = (finding.verdict == Verdict::Loop).then_some(finding);
        }
        self.close(exact.ended, counted.ended, After::More);
        if self.lines.is_multiple_of(THRESHOLDS.near.reworded_stride) && self.verdict() == Verdict::Clean {
            self.note(reworded::find(&self.history, &self.exact));
        }
    }

    pub fn finish(mut self) -> Report {
        let (exact, counted) = (self.exact.finish(), self.counted.finish());
        self.close(exact, counted, After::End);
        if let Some((mut finding, lines)) = self.awaiting_share.take() {
            if !at_least_percent(lines, self.lines, THRESHOLDS.min_share_percent) {
                finding.verdict = Verdict::Clean;
            }
            self.note(Some(finding));
        }
        Report { lines: self.lines, finding: self.worst, ..Report::default() }
    }

    fn verdict(&self) -> Verdict {
        self.worst.as_ref().map_or(Verdict::Clean, |finding| finding.verdict)
    }

    fn note(&mut self, finding: Option<Finding>) {
        // A window of reworded lines is the vaguest account of a repeat, so any other replaces it.
        let rank = |finding: &Finding| (finding.verdict, finding.pattern != Pattern::Reworded);
        if finding.as_ref().map(rank) > self.worst.as_ref().map(rank) {
            self.worst = finding;
        }
    }

    fn note_if_dominant(&mut self, finding: Finding, lines: usize) {
        if self.awaiting_share.as_ref().is_none_or(|(_, longest)| lines > *longest) {
            self.awaiting_share = Some((finding, lines));
        }
    }

    fn close(&mut self, exact: Vec<Repeat>, counted: Vec<Repeat>, after: After) {
        for repeat in exact {
            let finding = self.judge_exact(&repeat, after);
            let needs_share = match finding.pattern {
                Pattern::RepeatedBlock => self.check == Check::Argument,
                Pattern::LongCycle => finding.verdict == Verdict::Near && !repeat.self_talk,
                _ => false,
            };
            if !needs_share || finding.shape.is_some() {
                if finding.verdict == Verdict::Loop && self.flagged.is_none() {
                    self.flagged = Some(finding.clone());
                }
                self.note(Some(finding));
                continue;
            }
            if after == After::End && repeat.copies() >= THRESHOLDS.near.min_trailing_repeats {
                self.note(Some(Finding { verdict: Verdict::Near, ..finding.clone() }));
            }
            self.note_if_dominant(finding, repeat.lines);
        }
        for repeat in counted.iter().filter(|repeat| !repeat.exact) {
            let finding = finding(repeat, Verdict::Near, Pattern::Counter, None);
            if repeat.self_talk {
                self.note(Some(Finding { shape: self.shape_of(repeat, after), ..finding }));
            } else if is_narration(repeat) && self.shape_of(repeat, after).is_none_or(|shape| doubts(shape, repeat)) {
                self.note_if_dominant(finding, repeat.lines);
            }
        }
    }

    fn judge_exact(&self, repeat: &Repeat, after: After) -> Finding {
        let pattern = match repeat.block.len() {
            1 => Pattern::IdenticalLines,
            period if period <= THRESHOLDS.max_period => Pattern::RepeatedBlock,
            _ => Pattern::LongCycle,
        };
        let shape = self.shape_of(repeat, after);
        let verdict = match shape {
            Some(shape) if repeat.self_talk || doubts(shape, repeat) => Verdict::Near,
            Some(_) => Verdict::Clean,
            None if pattern != Pattern::LongCycle => Verdict::Loop,
            None if self.check == Check::Stream && has_short_lines(repeat) => Verdict::Loop,
            None => Verdict::Near,
        };
        finding(repeat, verdict, pattern, shape)
    }

    fn shape_of(&self, repeat: &Repeat, after: After) -> Option<Shape> {
        self.shape.or_else(|| shape::of_block(&repeat.block, repeat.before.as_deref(), after, repeat.copies()))
    }
}

/// Bullets alone do not make data of whole sentences.
fn doubts(shape: Shape, repeat: &Repeat) -> bool {
    shape == Shape::List && repeat.block.iter().all(|line| speech::is_sentence(line))
}

/// Numbered code and data are everywhere, so only prose can be a loop behind a counter.
fn is_narration(repeat: &Repeat) -> bool {
    let is_title = |line: &str| line.starts_with(['#', '*']) || line.ends_with(':');
    let prose = repeat.block.iter().filter(|line| speech::is_prose(line)).count();
    let others = repeat.block.iter().filter(|line| !speech::is_prose(line) && !is_title(line)).count();
    prose > 0 && at_least_percent(prose, prose + others, THRESHOLDS.min_share_percent)
}

fn has_short_lines(repeat: &Repeat) -> bool {
    let characters: usize = repeat.block.iter().map(|line| line.chars().count()).sum();
    characters <= repeat.block.len() * THRESHOLDS.stream.short_line_chars
}

fn finding(repeat: &Repeat, verdict: Verdict, pattern: Pattern, shape: Option<Shape>) -> Finding {
    Finding {
        verdict,
        pattern,
        block: repeat.block.clone(),
        repeats: repeat.copies(),
        first_line: repeat.first_line,
        last_line: repeat.last_line,
        bytes: repeat.bytes.clone(),
        shape,
    }
}
