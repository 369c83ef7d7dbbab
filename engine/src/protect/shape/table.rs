//! Tables and query rows: most lines have the columns of the line before, and do not read like a log.

use super::LogMarks;

const MIN_ROWS: u64 = 4;
/// Rows that are read for the signs of a log, and lines after which a text that is mostly prose is given up.
const SAMPLE: u64 = 64;
/// Titles, totals and notes may be this share of the lines.
const MAX_OTHER_PERCENT: u64 = 20;
/// The `|` also stands for the bars of a drawn box.
const DELIMITERS: [u8; 4] = [b'|', b'\t', b',', b';'];

/// The columns of one line.
#[derive(Clone, Copy, Default)]
struct Layout {
    /// How often each delimiter stands in it.
    delimiters: [u32; DELIMITERS.len()],
    /// Whether its bars have spaces beside them, as the bar after a log's prefix has.
    is_padded: bool,
    /// One bit for each of the first positions at which a cell starts after a gap, or ends before one.
    starts: u128,
    ends: u128,
    has_digit: bool,
    /// Whether it is only a drawn line.
    is_rule: bool,
}

pub struct Table<'c> {
    marks: LogMarks<'c>,
    previous: Layout,
    previous_label: Vec<u8>,
    rows: u64,
    others: u64,
    sampled: u64,
    log_rows: u64,
    has_header: bool,
    is_given_up: bool,
}

impl<'c> Table<'c> {
    pub fn new(marks: LogMarks<'c>) -> Self {
        let (previous, previous_label) = Default::default();
        Self {
            marks,
            previous,
            previous_label,
            rows: 0,
            others: 0,
            sampled: 0,
            log_rows: 0,
            has_header: false,
            is_given_up: false,
        }
    }

    pub fn line(&mut self, line: &[u8]) {
        if self.is_given_up {
            return;
        }
        let layout = Layout::of(line);
        if layout.is_rule {
            self.has_header |= self.rows == 0 && self.previous.is_header();
            return;
        }
        let delimiter = layout.shared_delimiter(&self.previous, self.has_header);
        if delimiter.is_some() || layout.aligns_with(&self.previous, self.has_header) {
            self.has_header |= self.rows == 0 && self.previous.is_header() && layout.has_digit;
            self.rows += 1;
            if self.sampled < SAMPLE {
                self.sampled += 1;
                self.log_rows += u64::from(self.reads_like_log(line, delimiter.filter(|_| !layout.is_padded)));
            }
        } else {
            self.others += 1;
        }
        self.previous = layout;
        self.is_given_up =
            (self.others > SAMPLE && self.others > self.rows) || (self.sampled == SAMPLE && self.is_log());
    }

    pub fn is_table(&self) -> bool {
        // The first row has no line before it to agree with.
        let others = self.others.saturating_sub(1);
        !self.is_given_up
            && self.rows >= MIN_ROWS
            && !self.is_log()
            && others * 100 <= (self.rows + others) * MAX_OTHER_PERCENT
    }

    fn is_log(&self) -> bool {
        !self.has_header && self.log_rows * 2 > self.sampled
    }

    /// `delimiter` is set if the cells are joined by it alone, as a program writes them for another.
    fn reads_like_log(&mut self, row: &[u8], delimiter: Option<u8>) -> bool {
        let label = row.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default();
        let is_word = label.len() > 1 && label.iter().all(|byte| byte.is_ascii_alphabetic() || b"[]:".contains(byte));
        let repeats_label = is_word && label == self.previous_label;
        self.previous_label = label.into();
        let is_stamped = match delimiter {
            Some(delimiter) => {
                row.split(|&byte| byte == delimiter).any(|cell| after_clock(cell).is_some_and(has_words))
            }
            None => after_clock(&row[..row.len().min(STAMP_WITHIN)]).is_some(),
        };
        let assigns = row.iter().filter(|&&byte| byte == b'=').count() > 1;
        repeats_label || is_stamped || assigns || row.contains(&b'\r') || self.marks.found_in(row)
    }
}

/// The bytes in which a log line's date and time end.
const STAMP_WITHIN: usize = 26;

/// What follows the first `hh:mm:ss`.
fn after_clock(text: &[u8]) -> Option<&[u8]> {
    let is_clock = |eight: &[u8]| {
        eight.iter().enumerate().all(|(at, byte)| if at % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() })
    };
    Some(&text[text.windows(8).position(is_clock)? + 8..])
}

/// Whether there is more than a time zone.
fn has_words(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_lowercase)
}

impl Layout {
    fn of(line: &[u8]) -> Self {
        let mut layout = Self { is_rule: true, ..Self::default() };
        let line = String::from_utf8_lossy(line.trim_ascii_end());
        let bit =
            |position: usize| u32::try_from(position).ok().and_then(|shift| 1u128.checked_shl(shift)).unwrap_or(0);
        let (mut last_end, mut is_quoted, mut before) = (None, false, ' ');
        let is_coloured = line.contains('\x1b');
        let mut characters = line.chars().enumerate().peekable();
        while let Some((position, character)) = characters.next() {
            let is_box = ('\u{2500}'..='\u{257f}').contains(&character);
            layout.is_rule &= is_box || matches!(character, '-' | '=' | '+' | '|' | ':' | ' ');
            layout.has_digit |= character.is_ascii_digit();
            let space_follows = characters.peek().is_some_and(|(_, next)| *next == ' ');
            match character {
                '"' => is_quoted = !is_quoted,
                '|' | '│' | '┃' | '┆' | '║' => {
                    layout.delimiters[0] += 1;
                    layout.is_padded |= space_follows;
                }
                // A tab at the margin is indentation, and a comma before a space is prose.
                '\t' if last_end.is_some() => layout.delimiters[1] += 1,
                ',' if !is_quoted && !space_follows => layout.delimiters[2] += 1,
                ';' if !is_quoted && !space_follows && !is_coloured => layout.delimiters[3] += 1,
                _ => {}
            }
            if !character.is_whitespace() {
                if let Some(end) = last_end.filter(|end| before == ' ' && position > end + 2) {
                    layout.starts |= bit(position);
                    layout.ends |= bit(end);
                }
                last_end = Some(position);
            }
            before = character;
        }
        layout.ends |= last_end.filter(|_| layout.starts != 0).map_or(0, bit);
        layout
    }

    fn is_header(&self) -> bool {
        !self.has_digit && (self.starts != 0 || self.delimiters.iter().any(|&count| count > 0))
    }

    /// Two columns are too few to tell a table from a sentence or a prefix, unless a header names them.
    fn shared_delimiter(&self, previous: &Self, has_header: bool) -> Option<u8> {
        let counts = self.delimiters.iter().zip(previous.delimiters);
        DELIMITERS.into_iter().zip(counts).find_map(|(delimiter, (&count, before))| {
            let is_plain_pair = delimiter == b'|' && !self.is_padded;
            let least = if has_header || previous.is_header() || is_plain_pair { 1 } else { 2 };
            (count == before && count >= least).then_some(delimiter)
        })
    }

    fn aligns_with(&self, previous: &Self, has_header: bool) -> bool {
        let gaps = if has_header { 1 } else { 2 };
        let (starts, ends) = ((self.starts & previous.starts).count_ones(), (self.ends & previous.ends).count_ones());
        // Text is set flush left and numbers flush right, so one table may have both.
        starts >= gaps || ends > gaps || (starts > 0 && ends > 0 && self.starts.count_ones() >= 2)
    }
}
