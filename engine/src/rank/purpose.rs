//! Values what was printed on purpose: headings, a closing report, and the last of many redrawn screens.

use super::weights::purpose as weight;
use super::{FEW, Form, Need, Ranker, Score, Situation, Why, fading};
use crate::rule::pattern::Mark;

/// The lines that a heading can stand for.
const SECTION_LINES: u64 = 200;
const MAX_ECHOES: usize = 16;
/// With more lines of one `echo`, each stays only if its section does.
const MANY_ECHOED: usize = 40;
/// A report has this many lines of prose, and a line of prose this many words.
const MIN_REPORT_SENTENCES: usize = 2;
const MIN_SENTENCE_WORDS: usize = 10;
/// This many log lines in a row are where a report cannot reach back over.
const LOG_RUN: usize = 3;

impl Ranker<'_, '_> {
    /// What the command echoes stays, and any heading stays if a line of its section does.
    pub(super) fn rank_headings(&mut self) {
        let echoes: Vec<String> = self.reading.selection.echoes().take(MAX_ECHOES).collect();
        let is_echo = |&index: &usize| echoes.iter().any(|echo| self.body(index).starts_with(echo.as_bytes()));
        let echoed: Vec<usize> =
            (0..self.scores.len()).filter(|&index| self.line(index).table.is_none()).filter(is_echo).collect();
        let mut heading: Option<usize> = None;
        for index in 0..self.scores.len() {
            let line = self.line(index);
            if echoed.binary_search(&index).is_ok() || self.looks_like_heading(index) {
                heading = Some(index);
            } else if !line.is_continuation() && self.scores[index].heading.is_none() {
                self.scores[index].heading =
                    heading.filter(|&above| line.number - self.line(above).number <= SECTION_LINES);
            }
        }
        for &index in echoed.iter().filter(|_| echoed.len() <= MANY_ECHOED) {
            self.raise(index, weight::ECHO, Why::Heading);
            if index + 1 < self.scores.len()
                && self.line(index + 1).table.is_none()
                && self.line(index + 1).wording.is_some()
            {
                self.raise(index + 1, weight::AFTER_ECHO, Why::Near);
            }
        }
    }

    /// As in `== lint ==`, `--- Step 2 ---` or `==> Building`.
    fn looks_like_heading(&self, index: usize) -> bool {
        let (line, body) = (self.line(index), self.body(index));
        let (mark, title) = body.split_at(memchr::memchr(b' ', body).unwrap_or(0));
        let is_mark = mark.len() > 1 && mark.iter().all(|byte| b"=#*>-".contains(byte));
        let is_closed = mark.last().is_some_and(|last| b"=>#".contains(last) || title.ends_with(mark));
        is_mark && is_closed && line.has_words && line.table.is_none() && line.keep.is_none() && line.title.is_none()
    }

    /// A program that logs its progress and then writes prose was run for that prose.
    pub(super) fn rank_report(&mut self) {
        if self.run.situation == Situation::Explained || self.run.passed_at.is_some() {
            return;
        }
        let written: Vec<usize> = (0..self.scores.len()).filter(|&index| !self.line(index).is_blank).collect();
        let is_log = |run: &[usize]| {
            let is_common = |&index: &usize| self.line(index).is_noise() || self.alike(self.line(index)) > FEW;
            let tag = |&index: &usize| self.bullet(index).filter(|(_, mark)| mark.starts_with(b"["));
            run.iter().all(is_common) || (tag(&run[0]).is_some() && run.iter().all(|index| tag(index) == tag(&run[0])))
        };
        let Some(log) = written.windows(LOG_RUN).rposition(is_log) else { return };
        let report = &written[log + LOG_RUN..];
        let is_sentence = |&&index: &&usize| {
            let words = self.body(index).split(|&byte| byte == b' ');
            words.filter(|word| word.len() > 1 && word.iter().all(u8::is_ascii_lowercase)).count() >= MIN_SENTENCE_WORDS
        };
        if report.len() > log + LOG_RUN
            || report.iter().filter(is_sentence).count() < MIN_REPORT_SENTENCES.max(report.len() / 4)
        {
            return;
        }
        let [value, half] = weight::REPORT;
        for (distance, &index) in report.iter().enumerate() {
            self.raise(index, value * fading(distance, half), Why::Tail);
            self.need(index, Need::Certain);
            self.scores[index].form = Form::Whole;
        }
    }

    /// Each screen replaces the one before it. One that was cut short does not.
    pub(super) fn rank_screens(&mut self) {
        let starts: Vec<usize> =
            (0..self.scores.len()).filter(|&index| self.line(index).mark == Some(Mark::Screen)).collect();
        let [first, .., before, last] = [starts.first().copied().as_slice(), &starts].concat()[..] else { return };
        let number = |index: usize| self.line(index).number;
        let is_cut_short = (number(self.scores.len() - 1) - number(last)) * 2 < number(last) - number(before);
        let shown = if is_cut_short { before } else { last };
        self.scores[first..shown].fill(Score { why: Why::Repeat, ..Score::default() });
        let [value, half] = weight::SCREEN;
        for index in shown..self.scores.len() {
            if !self.line(index).is_blank && !self.line(index).is_noise() {
                self.raise(index, value * fading(index - shown, half), Why::Tail);
                self.need(index, Need::Possible);
            }
        }
    }
}
