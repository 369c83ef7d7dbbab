//! Values lines by where they stand: near an error, above a wanted line, or at either end.

use std::ops::Range;

use super::diagnostics::Anchor;
use super::lists::TINY_BYTES;
use super::weights::context as weight;
use super::{NEEDED, Need, Ranker, Situation, USEFUL, Why, fading};
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::rule::{LineRole, MAX_CONTEXT};

const PARAGRAPH_LINES: usize = 10;
/// Keeps a line ahead of its context, and the end of an output ahead of its start.
const TIE_BREAK: f32 = 0.02;
/// A row of this many dashes or the like parts paragraphs as a blank line does.
const DIVIDER_BYTES: usize = 10;

impl Ranker<'_, '_> {
    pub(super) fn rank_context(&mut self, anchors: &[Anchor]) {
        for anchor in anchors.iter().filter(|anchor| anchor.diagnostic.tone >= Tone::Trouble && anchor.value >= USEFUL)
        {
            if let Some(lines) = self.limits.context_lines {
                self.keep_around(anchor.title..anchor.last() + 1, (lines, lines), anchor.value * weight::ASKED_FOR);
            } else if (!anchor.diagnostic.is_ruled || anchor.diagnostic.is_status) && anchor.value >= NEEDED {
                let [share, half] = match self.run.situation {
                    Situation::Failure => weight::NEAR_IN_FAILURE,
                    Situation::Explained | Situation::Success => weight::NEAR_OTHERWISE,
                };
                // What explains an error stands below it more often than above.
                self.spread((0..anchor.title).rev(), anchor.value * share, half / 2.0);
                self.spread(anchor.last() + 1..self.scores.len(), anchor.value * share, half);
            }
        }
        let values: Vec<f32> = self.scores.iter().map(|score| score.value).collect();
        for (index, &value) in values.iter().enumerate().filter(|(_, value)| **value >= USEFUL) {
            if let Some(table) = self.reading.table(self.line(index)).map(|selected| selected.table) {
                self.keep_around(index..index + 1, (table.before.into(), table.after.into()), value - TIE_BREAK);
            }
        }
    }

    /// A short paragraph is one statement: if the ranker wants a line of it, the rest says what that line is about.
    pub(super) fn rank_paragraphs(&mut self) {
        let pool = &self.reading.pool;
        let mut start = 0;
        for end in 0..self.scores.len() {
            let text = self.body(end);
            let is_divider = text.len() >= DIVIDER_BYTES && text.iter().all(|byte| b"-=_*~#".contains(byte));
            if !(self.line(end).is_blank || is_divider) {
                continue;
            }
            let lines = std::mem::replace(&mut start, end + 1)..end;
            if lines.len() > PARAGRAPH_LINES || !(lines.start..=end).all(|index| pool.follows(index)) {
                continue;
            }
            let is_guess = |&index: &usize| {
                let is_ruled = self.line(index).role.is_some()
                    || self.line(index).title.is_some() && self.line(index).diagnostic.is_none();
                !is_ruled
                    && matches!(
                        self.scores[index].why,
                        Why::Error | Why::Trouble | Why::Rare | Why::Outlier | Why::Example
                    )
            };
            let best = lines.clone().filter(is_guess).map(|index| self.scores[index].value).fold(0.0, f32::max);
            for index in lines {
                if self.line(index).keep.is_none() && self.line(index).role != Some(LineRole::Library) {
                    self.raise(index, best * weight::PARAGRAPH, Why::Near);
                }
            }
        }
    }

    fn keep_around(&mut self, lines: Range<usize>, (before, after): (usize, usize), value: f32) {
        let (first, last) = (self.line(lines.start).number, self.line(lines.end - 1).number);
        let wanted = first.saturating_sub(before as u64)..=last.saturating_add(after as u64);
        let title = self.line(lines.start).title;
        let is_inside = self.line(lines.start).is_continuation();
        let above = lines.start.saturating_sub(before)..lines.start;
        for index in above.chain(lines.end..lines.end.saturating_add(after).min(self.scores.len())) {
            if wanted.contains(&self.line(index).number) && (!is_inside || self.line(index).title == title) {
                self.raise(index, value, Why::Near);
                self.need(index, self.scores[lines.start].need.min(Need::Possible));
            }
        }
    }

    /// Gives a fading value to the lines on one side of an error, until noise or a run of repeats begins.
    fn spread(&mut self, indices: impl Iterator<Item = usize>, value: f32, half: f32) {
        let mut distance = 0;
        for index in indices.take(MAX_CONTEXT.into()) {
            let line = self.line(index);
            let is_repeated_error = self.scores[index].why == Why::Repeat && line.title.is_some();
            if line.is_noise() || line.step == Step::Passed || is_repeated_error {
                break;
            }
            if !line.is_blank {
                let is_common = self.in_flood[index];
                let share = if is_common && distance > 0 { weight::NEAR_IN_FLOOD } else { 1.0 };
                self.raise(index, value * fading(distance, half) * share, Why::Near);
                distance += if is_common { 3 } else { 1 };
            }
        }
    }

    /// The ends as a rule's budget asks for them: noise is passed over, and repeats use the allowance up quickly.
    pub(super) fn rank_ends(&mut self, head: usize, tail: usize) {
        let (first, last) = match self.run.situation {
            Situation::Failure => (weight::HEAD_IN_FAILURE, weight::TAIL_IN_FAILURE),
            Situation::Explained if self.run.is_known_tool => (weight::HEAD_IN_FAILURE, weight::TAIL_WHEN_KNOWN),
            Situation::Explained => (weight::HEAD_IN_FAILURE, weight::TAIL_OTHERWISE),
            Situation::Success => (weight::HEAD_IN_SUCCESS, weight::TAIL_OTHERWISE),
        };
        let count = self.scores.len();
        if self.limits.head_lines.is_none() {
            self.rank_end(0..count, head, first, Why::Head);
        }
        if self.limits.tail_lines.is_none() {
            self.rank_end((0..count).rev(), tail, last, Why::Tail);
        }
        let last = (0..count).rfind(|&index| !self.line(index).is_blank);
        let is_last_word = |&last: &usize| self.scores[last].value >= NEEDED && !self.is_routine(last);
        if let Some(last) = last.filter(is_last_word).filter(|_| !self.run.is_known_tool) {
            self.raise(last, weight::LAST_WORD, self.scores[last].why);
        }
        // Where everything is noise, its last line still shows what kind of noise it was.
        if let Some(last) = last.filter(|_| self.scores.iter().all(|score| score.value < NEEDED)) {
            self.raise(last, NEEDED, Why::Tail);
        }
    }

    fn rank_end(&mut self, indices: impl Iterator<Item = usize>, lines: usize, [value, half]: [f32; 2], why: Why) {
        let (mut used, mut flooded) = (0, 0);
        for index in indices {
            let line = self.line(index);
            if used >= lines {
                break;
            }
            if line.is_blank || line.is_noise() || line.step == Step::Passed {
                continue;
            }
            // A rule's errors are ranked on their merits, wherever they stand.
            let diagnostic = self.diagnostic_of(index);
            let is_routine = if why == Why::Head { self.is_routine(index) } else { self.in_flood[index] };
            let is_common = is_routine || (self.run.situation == Situation::Success && self.is_list_item(index));
            if !diagnostic.is_some_and(|diagnostic| diagnostic.is_ruled || Some(line.number) < self.run.passed_at) {
                self.raise(
                    index,
                    value * fading(used, half) * if is_common && flooded > 0 { weight::END_IN_FLOOD } else { 1.0 },
                    why,
                );
            }
            flooded += usize::from(is_common);
            used +=
                if is_common { 1 + lines / 6 } else { usize::from(self.reading.pool.held[index].bytes() > TINY_BYTES) };
        }
    }

    /// The ends as the request asks for them: plain lines, noise or not.
    pub(super) fn ask_for_ends(&mut self, head: Option<usize>, tail: Option<usize>) {
        let count = self.scores.len();
        let [most, half] = weight::REQUESTED_END;
        let value = |distance| NEEDED + most * fading(distance, half);
        for index in 0..self.limits.head_lines.or(head).unwrap_or(0).min(count) {
            self.raise(index, value(index), Why::Head);
        }
        for distance in 0..self.limits.tail_lines.or(tail).unwrap_or(0).min(count) {
            self.raise(count - 1 - distance, value(distance) + TIE_BREAK, Why::Tail);
        }
    }

    /// From the end, so that the line that another is indented under passes its value on to its own.
    pub(super) fn rank_parents(&mut self) {
        for index in (0..self.scores.len()).rev() {
            let (line, score) = (self.line(index), self.scores[index]);
            let is_placed = matches!(score.why, Why::Error | Why::Trouble | Why::Warning | Why::Heading | Why::Outlier);
            let is_inside = line.is_continuation();
            let is_ruled = line.header.is_some() || line.diagnostic.is_some_and(|diagnostic| diagnostic.is_ruled);
            if score.value < USEFUL || !is_placed || is_inside || is_ruled {
                continue;
            }
            let parent = self.reading.pool.find(line.parent, index);
            if let Some(parent) = parent.filter(|&parent| !self.line(parent).is_noise()) {
                let distance = (line.number - self.line(parent).number - 1) as usize;
                self.raise(
                    parent,
                    score.value * weight::PARENT * fading(distance, weight::PARENT_HALF).max(weight::FAR_PARENT),
                    Why::Heading,
                );
            }
        }
    }
}
