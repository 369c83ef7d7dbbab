//! Claims what was printed on purpose: headings, a closing report, and the last of many redrawn screens.

use super::{FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why, Wish};
use crate::rule::pattern::Mark;

/// The lines that a heading can stand for.
const SECTION_LINES: u64 = 200;
/// With more lines of one `echo`, each stays only if its section does.
const MANY_ECHOED: usize = 40;
/// A report has this many lines of prose, and a line of prose this many words.
const MIN_REPORT_SENTENCES: usize = 2;
const MIN_SENTENCE_WORDS: usize = 10;
/// This many log lines in a row are where a report cannot reach back over.
const LOG_RUN: usize = 3;

impl Ranker<'_, '_> {
    /// A heading stays if a line of its section does, and so does the line that an unknown one is indented under.
    pub(super) fn find_headings(&mut self) {
        let (echoed, mut heading) = (self.echoed(), None);
        let heading_of = |index: usize| {
            let line = self.line(index);
            if echoed.binary_search(&index).is_ok() || self.looks_like_heading(index) {
                heading = Some(index);
                return None;
            }
            let is_unknown =
                line.header.is_none() && line.table.is_none_or(|_| line.diagnostic.is_some_and(|it| !it.is_ruled));
            let parent = self.reading.pool.find(line.parent, index).filter(|&parent| {
                let is_telling = line.diagnostic.is_some() || (self.is_routine(parent) && self.alike(index) <= FEW);
                is_unknown
                    && is_telling
                    && self.line(parent).has_words
                    && line.number - self.line(parent).number <= SECTION_LINES
            });
            parent.or(heading.filter(|&above| line.number - self.line(above).number <= SECTION_LINES))
        };
        self.headings = self.all().map(heading_of).collect();
    }

    fn echoed(&self) -> Vec<usize> {
        let echoes: Vec<String> = self.reading.selection.echoes().take(2 * FEW).collect();
        let is_echo = |index: usize| echoes.iter().any(|echo| self.body(index).starts_with(echo.as_bytes()));
        self.all().filter(|&index| self.line(index).table.is_none() && is_echo(index)).collect()
    }

    /// As in `== lint ==`, `--- Step 2 ---` or `==> Building`.
    fn looks_like_heading(&self, index: usize) -> bool {
        let (line, body) = (self.line(index), self.body(index));
        if !body.first().is_some_and(|byte| b"=#*>-".contains(byte)) {
            return false;
        }
        let (mark, title) = body.split_at(memchr::memchr(b' ', body).unwrap_or(0));
        let is_mark = mark.len() > 1 && mark.iter().all(|byte| b"=#*>-".contains(byte));
        let is_closed = mark.last().is_some_and(|last| b"=>#".contains(last) || title.ends_with(mark));
        is_mark && is_closed && line.has_words && line.table.is_none() && line.keep.is_none() && line.title.is_none()
    }

    pub(super) fn claim_purpose(&mut self) {
        let echoed = self.echoed();
        for &index in echoed.iter().filter(|_| echoed.len() <= MANY_ECHOED) {
            let next = Some(index + 1)
                .filter(|&next| next < self.lines.len() && self.is_loose(next) && self.line(next).table.is_none());
            self.claim(
                [index].into_iter().chain(next),
                Why::Heading,
                Terms(Tier::Rest, Reach::Budget, Need::Possible),
                None,
            );
        }
        for (lines, need) in [(self.report(), Need::Certain), (self.last_screen(), Need::Possible)] {
            let terms = Terms(Tier::Rest, Reach::Budget, need);
            for (position, &index) in lines.iter().enumerate() {
                self.claim([index], Why::Tail, terms, position.checked_sub(1).map(|before| lines[before]));
                self.offer(Wish::Widen(index), Why::Tail, terms, Some(index));
            }
        }
    }

    /// A program that logs its progress and then writes prose was run for that prose.
    fn report(&self) -> Vec<usize> {
        if self.run.situation == Situation::Explained || self.run.passed_at.is_some() {
            return Vec::new();
        }
        let written: Vec<usize> = self.all().filter(|&index| !self.line(index).is_blank).collect();
        let is_log = |run: &[usize]| {
            let is_common = |&index: &usize| self.line(index).is_noise() || self.alike(index) > FEW;
            let tag = |&index: &usize| self.bullet(index).filter(|(_, mark)| mark.starts_with(b"["));
            run.iter().all(is_common) || (tag(&run[0]).is_some() && run.iter().all(|index| tag(index) == tag(&run[0])))
        };
        let Some(log) = written.windows(LOG_RUN).rposition(is_log) else { return Vec::new() };
        let report = &written[log + LOG_RUN..];
        let is_sentence = |&&index: &&usize| {
            let words = self.body(index).split(|&byte| byte == b' ');
            words.filter(|word| word.len() > 1 && word.iter().all(u8::is_ascii_lowercase)).count() >= MIN_SENTENCE_WORDS
        };
        let is_prose = report.iter().filter(is_sentence).count() >= MIN_REPORT_SENTENCES.max(report.len() / 4);
        if is_prose && report.len() <= log + LOG_RUN { report.into() } else { Vec::new() }
    }

    /// Each screen replaces the one before it. One that was cut short does not.
    pub(super) fn find_outdated_screens(&mut self) {
        let starts: Vec<usize> = self.all().filter(|&index| self.line(index).mark == Some(Mark::Screen)).collect();
        let [first, .., before, last] = [starts.first().copied().as_slice(), &starts].concat()[..] else { return };
        let number = |index: usize| self.line(index).number;
        let is_cut_short = (number(self.lines.len() - 1) - number(last)) * 2 < number(last) - number(before);
        self.outdated = first..if is_cut_short { before } else { last };
        self.outdated
            .clone()
            .for_each(|index| (self.lines[index].why, self.lines[index].kind) = (Why::Repeat, Kind::Similar));
    }

    fn last_screen(&self) -> Vec<usize> {
        let start = if self.outdated.is_empty() { self.lines.len() } else { self.outdated.end };
        (start..self.lines.len()).filter(|&index| self.line(index).wording.is_some()).collect()
    }
}
