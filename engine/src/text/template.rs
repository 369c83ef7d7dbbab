//! A line's template: its wording with the values taken out.

use super::tokens::{Kind, Tokens, hash, mix, short_hash};

/// Only the start of a long line says what kind of line it is.
const TEMPLATE_BYTES: usize = 512;
/// Values followed per line or error.
pub const MAX_VALUES: usize = 12;
/// The hash of the value `0`.
pub const ZERO: u32 = short_hash(b'0' as u64, 1) as u32;
/// Stands for a run of values, whatever their number.
const SOME_VALUES: u64 = 0x5eed;

#[derive(Clone, Copy, Default)]
pub struct Template {
    pub wording: u64,
    /// Without words, lines of quite different kinds share a template.
    pub has_words: bool,
    /// Its words in ASCII, without those of its prefixes.
    pub own_words: u16,
    /// Whether a value may be the name of a file.
    pub has_name: bool,
    /// Of the first path or line number.
    pub place: Option<u64>,
    pub values: Values,
}

/// Hashes of the values, in order, without times of day.
#[derive(Clone, Copy, Default)]
pub struct Values {
    hashes: [u32; MAX_VALUES],
    count: usize,
}

impl Values {
    pub fn push(&mut self, hash: u32) {
        if self.count < MAX_VALUES {
            self.hashes[self.count] = hash;
            self.count += 1;
        }
    }

    pub fn as_slice(&self) -> &[u32] {
        &self.hashes[..self.count]
    }
}

impl Template {
    /// Whether all of a line's words are in its template.
    pub fn covers(line: &[u8]) -> bool {
        line.len() <= TEMPLATE_BYTES
    }

    /// The line's own text is from `start` on. The words of its prefixes count, but not their times and process ids.
    /// An identifier or a quotation is a value, unless `is_wording` says otherwise.
    pub fn of(line: &[u8], start: usize, is_wording: impl Fn(Kind, &[u8]) -> bool) -> Self {
        // A `+` line is not a `-` line.
        let lead = line.get(start).copied().unwrap_or(0);
        let line = &line[..line.len().min(TEMPLATE_BYTES)];
        let sign = if lead.is_ascii_punctuation() && !b"/._\"'".contains(&lead) { lead } else { 0 };
        let mut template = Self { wording: sign.into(), ..Self::default() };
        let mut after_value = false;
        for token in Tokens::new(line) {
            if token.kind == Kind::Word
                || (matches!(token.kind, Kind::Name | Kind::Quoted)
                    && is_wording(token.kind, &line[token.start..token.end]))
            {
                template.wording = mix(template.wording, token.hash(line));
                template.own_words += u16::from(token.is_ascii_word(line) && token.start >= start);
                (template.has_words, after_value) = (true, false);
                continue;
            }
            if !std::mem::replace(&mut after_value, true) {
                template.wording = mix(template.wording, SOME_VALUES);
            }
            if token.kind == Kind::Time || token.start < start {
                continue;
            }
            let value = token.hash(line);
            template.values.push(value as u32);
            template.has_name |=
                matches!(token.kind, Kind::Name | Kind::Path) && line[token.start..token.end].contains(&b'.');
            // With the position that may follow it, as in `a.ts(4,29)`.
            if token.kind == Kind::Path && template.place.is_none() {
                let rest = line[token.end..].iter().take_while(|&&byte| byte != b' ').count();
                template.place = Some(hash(&line[token.start..token.end + rest]));
            }
        }
        template
    }
}
