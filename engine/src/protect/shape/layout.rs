//! The columns of one line.

/// What may stand between cells. The `|` also stands for the bars of a drawn box.
const DELIMITERS: [u8; 4] = [b'|', b'\t', b',', b';'];

/// How the cells of two lines are set apart in the same way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    /// By this byte alone, as one program writes for another.
    Delimited(u8),
    /// By spaces, with or without bars.
    Aligned,
    /// As a printed tuple or dictionary.
    Record,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// How often each delimiter stands in the line.
    delimiters: [u32; DELIMITERS.len()],
    /// Whether its bars have spaces beside them, as the bar after a log's prefix has.
    is_padded: bool,
    /// One bit for each of the first positions at which a cell starts after a gap, or ends before one.
    starts: u128,
    ends: u128,
    is_record: bool,
    /// Whether it has the punctuation of paths, values and sentences, which column names lack.
    has_punctuation: bool,
    /// Whether any word starts with a digit.
    pub has_number: bool,
    /// Whether it is only a drawn line.
    pub is_rule: bool,
}

impl Layout {
    pub fn of(line: &[u8]) -> Self {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_end_matches(' ');
        let is_record = matches!(line.as_bytes(), [b'(', .., b')'] | [b'{', b'\'', .., b'}']) && line.contains(", ");
        let mut layout = Self { is_rule: true, is_record, ..Self::default() };
        let bit = |position: usize| 1u128.checked_shl(position as u32).unwrap_or(0);
        let (mut last_end, mut has_text, mut is_quoted, mut before) = (None, false, false, ' ');
        let mut characters = line.chars().enumerate().peekable();
        while let Some((position, character)) = characters.next() {
            let is_drawn = matches!(character, '-' | '=' | '+' | '|' | ':' | ' ' | '\u{2500}'..='\u{257f}');
            let space_follows = characters.peek().is_some_and(|(_, next)| *next == ' ');
            layout.is_rule &= is_drawn;
            layout.has_number |= character.is_ascii_digit() && !before.is_alphanumeric() && before != '_';
            match character {
                // Before any text, bars draw a tree and tabs indent.
                '|' | '│' | '┃' | '┆' | '║' if has_text => {
                    layout.delimiters[0] += 1;
                    layout.is_padded |= space_follows && before == ' ';
                }
                '\t' if has_text => layout.delimiters[1] += 1,
                // Before a space, these belong to a sentence.
                ',' if !is_quoted && !space_follows => layout.delimiters[2] += 1,
                ';' if !is_quoted && !space_follows => layout.delimiters[3] += 1,
                '"' => is_quoted = !is_quoted,
                '=' | '\'' | '@' => layout.has_punctuation = true,
                '/' => layout.has_punctuation |= before == ' ',
                ':' => layout.has_punctuation |= space_follows,
                _ => {}
            }
            if !character.is_whitespace() {
                if let Some(end) = last_end.filter(|end| has_text && before == ' ' && position > end + 2) {
                    layout.starts |= bit(position);
                    layout.ends |= bit(end);
                }
                last_end = Some(position);
                has_text |= !is_drawn;
            }
            before = character;
        }
        layout.ends |= last_end.filter(|_| layout.starts != 0).map_or(0, bit);
        layout
    }

    /// Whether it may name the columns below it.
    pub fn is_header(&self) -> bool {
        !self.has_number && !self.has_punctuation && (self.starts != 0 || self.delimiters != [0; 4])
    }

    /// Two columns are too few to tell a table from a prefix or a sentence, unless a header names them.
    pub fn shared_columns(&self, previous: &Self, has_header: bool) -> Option<Columns> {
        if self.is_record && previous.is_record {
            return Some(Columns::Record);
        }
        for (index, delimiter) in DELIMITERS.into_iter().enumerate() {
            let is_padded = delimiter == b'|' && self.is_padded;
            let least = if has_header || previous.is_header() || (delimiter == b'|' && !is_padded) { 1 } else { 2 };
            if self.delimiters[index] >= least && self.delimiters[index] == previous.delimiters[index] {
                return Some(if is_padded { Columns::Aligned } else { Columns::Delimited(delimiter) });
            }
        }
        let gaps = if has_header || (previous.is_header() && self.has_number) { 1 } else { 2 };
        let (starts, ends) = ((self.starts & previous.starts).count_ones(), (self.ends & previous.ends).count_ones());
        // Text is set flush left and numbers flush right, so one table may have both.
        let is_mixed = (starts > 0 || gaps == 1) && ends > 0 && (gaps == 1 || self.starts.count_ones() > 1);
        (starts >= gaps || ends > gaps || is_mixed).then_some(Columns::Aligned)
    }
}
