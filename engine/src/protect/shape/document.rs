//! Source code, settings and prose: most lines were written by somebody, and almost none reports on a run.

use std::collections::{HashSet, VecDeque};

use super::writing::{Writing, split_name};
use super::{Ending, Marks, Recognised};
use crate::text::lines::Loss;
use crate::text::template::Template;
use crate::text::tokens::hash;

/// Bounds the memory and the time. No host shows a model a longer document whole.
const MAX_LINES: u64 = 20_000;
const MIN_WRITTEN_LINES: u64 = 8;
/// Lines after which the check may give up.
const SAMPLE: u64 = 200;
/// Most logs show what they are at once, and then cost no more time.
const PLAIN_LOG_REPORTS: u64 = 16;
/// The lines in one round of a log that repeats itself.
const RUN_LINES: usize = 8;
/// A manual may quote a log, and a program may hold its own messages.
const MAX_REPORT_PERCENT: u64 = 5;
/// The same where a known tool may be reporting, and quoting much source as it does.
const MAX_REPORT_PERCENT_IN_DOUBT: u64 = 1;
/// The rest may be the indented insides of statements, lists and paragraphs.
const MIN_WRITTEN_PERCENT: u64 = 40;

#[derive(Default)]
pub struct Document<'c> {
    code_marks: Marks<'c>,
    log_marks: Marks<'c>,
    numbering: Numbering,
    lines: u64,
    code: u64,
    words: u64,
    reports: u64,
    /// Lines at the margin that are none of those.
    strays: u64,
    /// The wording of each line of words so far.
    seen: HashSet<u64>,
    /// The names with which the latest lines start, since the last blank line or change of indentation.
    run: VecDeque<u64>,
    run_indentation: usize,
    is_given_up: bool,
}

impl<'c> Document<'c> {
    pub fn new(code_marks: Marks<'c>, log_marks: Marks<'c>) -> Self {
        Self { code_marks, log_marks, ..Self::default() }
    }

    pub fn line(&mut self, line: &[u8], loss: Loss) {
        if self.is_given_up {
            return;
        }
        let line = self.numbering.strip(line);
        if line.trim_ascii().is_empty() {
            return self.run.clear();
        }
        let text = String::from_utf8_lossy(line.trim_ascii());
        let (name, rest) = split_name(text.trim_start_matches(['-', '[', ' ']));
        let indentation = line.len() - line.trim_ascii_start().len();
        let (is_indented, repeats_name) = (indentation > 0, self.repeats_name(name, indentation));
        match Writing::of(&text, &self.code_marks, &self.log_marks) {
            _ if loss.is_redrawn => self.reports += 1,
            Writing::Report => self.reports += 1,
            Writing::Declaration => self.code += 1,
            Writing::Code if is_indented || !repeats_name => self.code += 1,
            Writing::Words if !repeats_name && self.seen.insert(wording(&text)) => self.words += 1,
            // The entries of a YAML list have the same keys.
            Writing::Words if !repeats_name && is_indented && rest.starts_with(':') => self.words += 1,
            _ => self.strays += u64::from(!is_indented),
        }
        self.lines += 1;
        let is_hopeless = self.reports * 4 > self.lines || (self.code + self.words) * 5 < self.lines;
        let is_plain_log = self.reports > PLAIN_LOG_REPORTS && self.reports * 2 > self.lines;
        self.is_given_up = self.lines > MAX_LINES || is_plain_log || (self.lines >= SAMPLE && is_hopeless);
    }

    pub fn is_document(&self, recognised: Recognised, ending: Ending) -> bool {
        // A tool that the command names speaks in sentences and fields of its own, as `git log` does.
        let written = self.code + if recognised.as_tool { 0 } else { self.words };
        let is_in_doubt = recognised.as_tool || (recognised.by_output && ending == Ending::Unknown);
        let report_percent = if is_in_doubt { MAX_REPORT_PERCENT_IN_DOUBT } else { MAX_REPORT_PERCENT };
        !self.is_given_up
            && ending != Ending::Failed
            && written >= MIN_WRITTEN_LINES.max(self.strays)
            && written * 100 >= self.lines * MIN_WRITTEN_PERCENT
            && self.reports * 100 <= self.lines * report_percent
    }

    /// A log starts line after line with the same few verbs or labels.
    fn repeats_name(&mut self, name: &str, indentation: usize) -> bool {
        if std::mem::replace(&mut self.run_indentation, indentation) != indentation {
            self.run.clear();
        }
        let hash = hash(name.as_bytes());
        let repeats = name.contains(char::is_alphabetic) && self.run.contains(&hash);
        self.run.truncate(RUN_LINES - 1);
        self.run.push_front(hash);
        repeats
    }
}

/// Equal for two lines that differ only in numbers, ids and paths. In what somebody wrote, names are part of the sense.
fn wording(text: &str) -> u64 {
    Template::of(text.as_bytes(), 0, |_, name| !name.iter().any(|byte| byte.is_ascii_digit() || *byte == b'/')).wording
}

/// The line numbers that a viewer prints before a file's lines.
#[derive(Default)]
struct Numbering {
    last: Option<u64>,
    /// The least white space seen after a number, which is the viewer's and not the file's.
    gap: Option<usize>,
}

impl Numbering {
    /// The line without its number, if that is one more than the last line's.
    fn strip<'l>(&mut self, line: &'l [u8]) -> &'l [u8] {
        let text = line.trim_ascii_start();
        let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u64>().ok());
        let expected = std::mem::replace(&mut self.last, number).and_then(|last| last.checked_add(1));
        if number.is_none() || number != expected {
            return line;
        }
        let signs = [" |", "|", " │", "│", "→", ":"];
        let rest = signs.iter().find_map(|sign| rest.strip_prefix(sign.as_bytes())).unwrap_or(rest);
        let content = rest.trim_ascii_start();
        if content.is_empty() {
            return content;
        }
        let gap = (rest.len() - content.len()).min(self.gap.unwrap_or(usize::MAX));
        self.gap = Some(gap);
        &rest[gap..]
    }
}
