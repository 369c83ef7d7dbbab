//! Judges each repeat that the lines form, and keeps the worst.

use std::ops::Range;

use super::fence::Fences;
use super::history::{History, Line};
use super::repeats::{Repeat, Repeats};
use super::shape::{self, After, Shape};
use super::shuffled::Shuffled;
use super::thresholds::at_least_percent;
use super::{Finding, Pattern, RUNAWAY, Report, THRESHOLDS, Verdict, inline, reworded, runaway, speech};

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
    shuffled: Shuffled,
    shuffled_lines: Shuffled,
    fences: Fences,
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
        let (history, shuffled, shuffled_lines, fences) = Default::default();
        let (worst, awaiting_share, flagged) = (None, None, None);
        Self {
            check,
            shape,
            history,
            lines: 0,
            exact,
            counted,
            shuffled,
            shuffled_lines,
            fences,
            worst,
            awaiting_share,
            flagged,
        }
    }

    pub fn flagged(&self) -> Option<&Finding> {
        self.flagged.as_ref()
    }

    /// Reads a piece of a line that starts `offset` bytes into the text.
    pub fn search_within(&mut self, piece: &str, masked: &str, line_number: usize, offset: usize) {
        if self.verdict() == Verdict::Clean {
            let shuffled = self.shuffled.read(piece, line_number);
            self.note(shuffled);
        }
        if self.verdict() != Verdict::Loop {
            self.note_runaway(inline::find(piece, masked, line_number, offset));
        }
    }

    /// Takes the blank lines since the last other one, each time that they grow.
    pub fn count_blank(&mut self, lines: Range<usize>, bytes: Range<usize>) {
        if lines.len() >= RUNAWAY.min_mark_chars {
            self.note_runaway(Some(Finding {
                verdict: Verdict::Loop,
                pattern: Pattern::IdenticalLines,
                block: vec![String::new()],
                repeats: lines.len(),
                first_line: lines.start,
                last_line: lines.end - 1,
                bytes,
                shape: None,
            }));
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
        if self.flagged.is_none() {
            let begun = exact.begun.and_then(|period| self.exact.open(period));
            let grown = [RUNAWAY.min_repeats, RUNAWAY.max_quoted_repeats].map(|copies| self.exact.reaching(copies));
            let mut judged =
                grown.into_iter().chain([begun]).flatten().map(|repeat| self.judge_exact(repeat, After::Unknown));
            self.flagged = judged.find(|finding| finding.verdict == Verdict::Loop && !self.fences.may_quote(finding));
        }
        self.close(exact.ended, counted.ended, After::More);
        if let Some(line) = self.history.back(0).filter(|_| self.check == Check::Stream) {
            let quotation = self.fences.read(line);
            self.note(quotation);
        }
        if let Some(line) = self.history.back(0).filter(|_| self.verdict() == Verdict::Clean) {
            let shuffled = self.shuffled_lines.read_line(&line.text, line.number);
            self.note(shuffled.filter(|found| found.block.iter().all(|line| shape::of_line(line).is_none())));
        }
        if self.lines.is_multiple_of(THRESHOLDS.near.reworded_stride) && self.verdict() == Verdict::Clean {
            self.note(reworded::find(&self.history, &self.exact));
        }
    }

    pub fn finish(mut self) -> Report {
        let (exact, counted) = (self.exact.finish(), self.counted.finish());
        self.close(exact, counted, After::End);
        let unclosed = self.fences.finish();
        self.note(unclosed);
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
        let Some(finding) = finding else { return };
        if finding.verdict == Verdict::Loop {
            if self.fences.may_quote(&finding) {
                return self.fences.hold(finding);
            }
            self.flagged.get_or_insert_with(|| finding.clone());
        }
        // A window of reworded lines is the vaguest account of a repeat, so any other replaces it.
        let rank = |finding: &Finding| (finding.verdict, finding.pattern != Pattern::Reworded);
        let has_grown = |worst: &Finding| worst.block == [""] && worst.bytes.start == finding.bytes.start;
        if self
            .worst
            .as_ref()
            .is_none_or(|worst| rank(&finding) > rank(worst) || rank(&finding) == rank(worst) && has_grown(worst))
        {
            self.worst = Some(finding);
        }
    }

    /// A text that is JSON as a whole was not cut off in a loop.
    fn note_runaway(&mut self, finding: Option<Finding>) {
        let gravest = if self.shape.is_some() { Verdict::Near } else { Verdict::Loop };
        self.note(finding.map(|finding| Finding { verdict: finding.verdict.min(gravest), ..finding }));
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
            Some(_) => runaway::of_data(&repeat.block, repeat.copies()),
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
