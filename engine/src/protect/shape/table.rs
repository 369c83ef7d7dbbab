//! Tables and query rows: most lines have the columns of the line before, and do not read like a log.

use super::layout::{Columns, Layout};
use super::{Ending, Marks, Recognised};
use crate::text::lines::Loss;

const MIN_ROWS: u64 = 4;
/// Rows that are read for the signs of a log, and other lines after which the check may give up.
const SAMPLE: u64 = 64;
/// Titles, totals and notes may be this share of the lines.
const MAX_OTHER_PERCENT: u64 = 20;
/// A script runner's banner, a title and a header. A known tool that says more first is reporting on its work.
const MAX_LEADING_LINES: u64 = 4;
/// The bytes in which a log line's date and time end.
const STAMP_WITHIN: usize = 26;

#[derive(Default)]
pub struct Table<'c> {
    marks: Marks<'c>,
    previous: Layout,
    /// The last line's first word, if it is all letters.
    label: Vec<u8>,
    rows: u64,
    rules: u64,
    others: u64,
    leading_lines: u64,
    sampled: u64,
    log_rows: u64,
    has_header: bool,
    /// Whether the rows have run on unbroken since a header. Such rows are data, whatever they say.
    is_under_header: bool,
    was_aligned: bool,
    is_given_up: bool,
}

impl<'c> Table<'c> {
    pub fn new(marks: Marks<'c>) -> Self {
        Self { marks, ..Self::default() }
    }

    pub fn line(&mut self, line: &[u8], loss: Loss) {
        if self.is_given_up {
            return;
        }
        let layout = Layout::of(line);
        let follows_header = self.rows == 0 && self.previous.is_header();
        if layout.is_rule {
            self.note_header(follows_header && !line.trim_ascii().is_empty());
            self.rules += 1;
            self.is_given_up = self.rules > SAMPLE + 2 * self.rows;
            return;
        }
        let repeats_label = self.repeats_label(line);
        if let Some(columns) = layout.shared_columns(&self.previous, self.has_header) {
            self.note_header(follows_header && layout.has_number && !repeats_label);
            self.rows += 1;
            self.was_aligned = columns == Columns::Aligned;
            if self.sampled < SAMPLE {
                self.sampled += 1;
                self.log_rows += u64::from(
                    !self.is_under_header && (repeats_label || loss.is_redrawn || self.reads_like_log(line, columns)),
                );
            }
        } else {
            self.others += 1;
            // A cell of a delimited row may hold a line end.
            self.is_under_header &= !self.was_aligned;
            self.leading_lines += u64::from(self.rows == 0);
        }
        self.previous = layout;
        self.is_given_up =
            (self.others > SAMPLE && !self.is_mostly_rows()) || (self.sampled == SAMPLE && self.is_log());
    }

    pub fn is_table(&self, recognised: Recognised, ending: Ending) -> bool {
        let is_report = (recognised.by_command && ending == Ending::Failed)
            || ((recognised.by_command || recognised.by_output) && self.leading_lines > MAX_LEADING_LINES);
        !self.is_given_up && self.rows >= MIN_ROWS && self.is_mostly_rows() && !self.is_log() && !is_report
    }

    fn note_header(&mut self, is_header: bool) {
        self.has_header |= is_header;
        self.is_under_header |= is_header;
    }

    fn is_mostly_rows(&self) -> bool {
        // The first row has no line before it to agree with.
        let others = self.others.saturating_sub(1);
        others * 100 <= (self.rows + others) * MAX_OTHER_PERCENT
    }

    fn is_log(&self) -> bool {
        self.log_rows * 2 > self.sampled
    }

    fn repeats_label(&mut self, line: &[u8]) -> bool {
        let first = line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let is_word = first.len() > 1 && first.iter().all(|byte| byte.is_ascii_alphabetic() || b"[]:".contains(byte));
        let repeats = is_word && first == self.label;
        self.label.clear();
        self.label.extend(if is_word { first } else { &[] });
        repeats
    }

    fn reads_like_log(&self, row: &[u8], columns: Columns) -> bool {
        let is_stamped = match columns {
            Columns::Record => return false,
            Columns::Aligned => starts_with_stamp(row),
            // A time that is a whole cell is data; a time with words after it starts a message.
            Columns::Delimited(delimiter) => row
                .split(|&byte| byte == delimiter)
                .filter_map(after_clock)
                .any(|rest| rest.iter().any(u8::is_ascii_lowercase)),
        };
        let names_values = memchr::memchr_iter(b'=', row).count() > 1;
        is_stamped || names_values || self.marks.found_in(&String::from_utf8_lossy(row))
    }
}

pub fn starts_with_stamp(row: &[u8]) -> bool {
    after_clock(&row[..row.len().min(STAMP_WITHIN)]).is_some()
}

/// What follows the first `hh:mm:ss`.
fn after_clock(text: &[u8]) -> Option<&[u8]> {
    let fits = |(at, byte): (usize, &u8)| if at % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() };
    Some(&text[text.windows(8).position(|eight| eight.iter().enumerate().all(fits))? + 8..])
}
