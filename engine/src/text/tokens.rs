//! Splits a line into the words that say what it means and the values that vary.

use std::hash::Hasher;

#[inline]
pub fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// Folds `value` into `state`; the order matters.
pub fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// An identifier, such as `parse_date`, `a.b.C` or `fooBar`.
    Name,
    Quoted,
    /// A path, or a file and line.
    Path,
    /// A time of day.
    Time,
    /// Anything else with a digit.
    Number,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const JOINER: u8 = 8;
const SLASH: u8 = 16;
/// Part of a token only if more of the token follows.
const INNER: u8 = 32;
const COLON: u8 = 64;
const QUOTE: u8 = 128;
const SOLID: u8 = LOWER | UPPER | DIGIT | JOINER | SLASH;

/// From this first byte on, characters are symbols or belong to scripts that put no space around a word.
const WIDE: u8 = 0xe2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | 0x80..WIDE => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' | b'-' | b'$' | b'@' | b'%' => JOINER,
            b'/' | b'\\' => SLASH,
            b'.' | b'?' | b'&' | b'+' => INNER,
            b':' => COLON,
            b'\'' | b'"' | b'`' => QUOTE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// A longer quotation is a message, and its words count.
const MAX_QUOTED_SPACES: usize = 2;
const MAX_QUOTED_BYTES: usize = 160;
const TYPOGRAPHIC_QUOTES: [(&str, &str); 4] = [("‘", "’"), ("“", "”"), ("»", "«"), ("„", "“")];

pub struct Tokens<'l> {
    line: &'l [u8],
    at: usize,
}

impl<'l> Tokens<'l> {
    pub fn new(line: &'l [u8]) -> Self {
        Self { line, at: 0 }
    }

    fn class(&self, at: usize) -> u8 {
        self.line.get(at).map_or(0, |&byte| CLASSES[usize::from(byte)])
    }

    /// Where the quoted value that starts at `start` ends, if one does.
    fn quoted_end(&self, start: usize) -> Option<usize> {
        let rest = &self.line[start..self.line.len().min(start + MAX_QUOTED_BYTES)];
        let end = if rest[0] < 0x80 {
            let closer = if rest[0] == b'`' { b'\'' } else { rest[0] };
            let end = memchr::memchr2(rest[0], closer, &rest[1..])? + 2;
            // The keys and values of structured logs are their wording.
            let before = self.line[..start].trim_ascii_end();
            let is_field =
                before.ends_with(b"\":") || self.line[..start].ends_with(b"=") || rest.get(end) == Some(&b':');
            if (rest[0] == b'"' && is_field) || (start > 0 && self.class(start - 1) & SOLID != 0) {
                return None;
            }
            end
        } else {
            let (opener, closer) = TYPOGRAPHIC_QUOTES.iter().find(|(opener, _)| rest.starts_with(opener.as_bytes()))?;
            opener.len() + memchr::memmem::find(&rest[opener.len()..], closer.as_bytes())? + closer.len()
        };
        (rest[..end].iter().filter(|&&byte| byte == b' ').count() <= MAX_QUOTED_SPACES).then_some(start + end)
    }

    #[inline(always)]
    fn run(&self, start: usize) -> Token {
        let (mut end, mut seen) = (start, 0);
        loop {
            let classes = self.line[end..].iter().map(|&byte| CLASSES[usize::from(byte)]);
            for class in classes.take_while(|class| class & SOLID != 0) {
                seen |= class;
                end += 1;
            }
            let class = self.class(end);
            let next = || self.class(end + 1);
            match class {
                INNER if next() & SOLID != 0 => seen |= INNER,
                COLON if self.colon_joins(end, seen) => seen |= COLON,
                // An apostrophe, as in "can't".
                QUOTE if self.line[end] == b'\'' && next() == LOWER => {}
                _ => return Token { kind: kind(seen, &self.line[start..end]), start, end },
            }
            end += 1;
        }
    }

    /// What starts with a quote or a character outside ASCII. Wide punctuation gives an empty token.
    #[cold]
    fn unusual(&self, start: usize) -> Option<Token> {
        let is_punctuation = |rest: &[u8]| matches!(rest, [0xe3, 0x80, ..] | [0xef, 0xbc | 0xbd, ..]);
        let after_char =
            |at: usize| at + 1 + self.line[at + 1..].iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
        if let Some(end) = self.quoted_end(start) {
            return Some(Token { kind: Kind::Quoted, start, end });
        }
        match self.line[start] {
            ..0x80 => None,
            0x80..WIDE => Some(self.run(start)),
            _ if is_punctuation(&self.line[start..]) => {
                Some(Token { kind: Kind::Word, start: after_char(start), end: after_char(start) })
            }
            _ => {
                let mut end = after_char(start);
                while self.line.get(end).is_some_and(|&byte| byte >= WIDE) && !is_punctuation(&self.line[end..]) {
                    end = after_char(end);
                }
                Some(Token { kind: Kind::Word, start, end })
            }
        }
    }

    /// In `a::b`, `http://` and `a.c:3`, but not in `error:3`.
    fn colon_joins(&self, at: usize, seen: u8) -> bool {
        match self.class(at + 1) {
            _ if self.line[at - 1] == b':' => true,
            COLON => self.class(at + 2) & SOLID != 0,
            DIGIT => seen & !(LOWER | UPPER) != 0,
            next => next == SLASH,
        }
    }
}

#[inline(always)]
fn kind(seen: u8, text: &[u8]) -> Kind {
    const LETTERS: u8 = LOWER | UPPER;
    let is_camel = || text.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    match seen {
        LOWER | UPPER => Kind::Word,
        LETTERS if !is_camel() => Kind::Word,
        _ if seen & (COLON | SLASH) == 0 && seen & DIGIT != 0 => Kind::Number,
        _ if seen & COLON != 0 && text[0].is_ascii_digit() && text.windows(6).any(is_clock) => Kind::Time,
        _ if seen & (SLASH | DIGIT) != 0 => Kind::Path,
        _ => Kind::Name,
    }
}

fn is_clock(text: &[u8]) -> bool {
    matches!(text, [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9'])
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        loop {
            let start = self.at;
            let byte = *self.line.get(start)?;
            let class = CLASSES[usize::from(byte)];
            let token = if class & SOLID != 0 && byte != 0xc2 {
                Some(self.run(start))
            } else if class == QUOTE || byte >= 0x80 {
                self.unusual(start)
            } else {
                None
            };
            self.at = token.map_or(start + 1, |token| token.end);
            if let Some(token) = token.filter(|token| token.start < token.end) {
                return Some(token);
            }
        }
    }
}

impl Token {
    #[inline(always)]
    pub fn is_ascii_word(&self, line: &[u8]) -> bool {
        self.kind == Kind::Word && line[self.start].is_ascii()
    }

    /// A hash of its text. Most tokens are short, and take one multiplication.
    #[inline(always)]
    pub fn hash(&self, line: &[u8]) -> u64 {
        let length = self.end - self.start;
        if length > 8 {
            return hash(&line[self.start..self.end]);
        }
        let word = match line[self.start..].first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => line[self.start..self.end].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        short_hash(word, length)
    }
}

/// Of the first `length` bytes of `word`.
pub const fn short_hash(word: u64, length: usize) -> u64 {
    (word << (64 - 8 * length)).swap_bytes().wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}
