//! Measures the prose in JSON. It reads bytes, so that JSON that is cut short or is itself in a string counts too.

use std::hash::{DefaultHasher, Hasher};

use rustc_hash::FxHashSet;

/// So many plain words in a row are a phrase. Code and data seldom have them.
const PHRASE_WORDS: u64 = 4;
/// A string with fewer words in phrases is a title or a message.
const PASSAGE_WORDS: u64 = 12;
/// The share of a passage that is phrases. The rest may be code, links or a table.
const PHRASES_PERCENT: u64 = 20;
/// A passage of this size is there to be read, whatever surrounds it.
const LONG_BYTES: u64 = 1_000;
/// Shorter ones are if together they have this share, as comments have among their authors' records.
const SHARE_PERCENT: u64 = 2;
/// Where the records are lines of files, one in so many must be a passage. Else they are a search's hits.
const HITS_FOR_A_PASSAGE: u64 = 3;
/// Bounds the memory. Later passages are taken to be new.
const MAX_REMEMBERED: usize = 4_096;
const PUNCTUATION: &[u8] = b",.;:!?'-()*`";

#[derive(Clone, Copy, Default)]
enum Escape {
    #[default]
    None,
    Opened,
    /// The digits of `\uXXXX` that are still to come.
    Digits(u8),
}

#[derive(Clone, Copy, Default)]
struct Words {
    count: u64,
    bytes: u64,
}

#[derive(Default)]
struct Word {
    bytes: u64,
    has_letter: bool,
    has_symbol: bool,
    at_signs: u8,
}

#[derive(Default)]
struct Text {
    bytes: u64,
    word: Word,
    /// The plain words in a row up to here, and all that stood in phrases before them.
    row: Words,
    phrases: Words,
    /// Of its letters, so that a message that differs only in its numbers counts once.
    letters: DefaultHasher,
    /// In how many strings its last quote stood, or the one that opened its diff.
    depth: u32,
    is_diff: bool,
}

#[derive(Default)]
pub struct Prose {
    escape: Escape,
    backslashes: u32,
    /// If the last byte was a quote, in how many strings that one stood.
    quote: Option<u32>,
    text: Text,
    seen: FxHashSet<u64>,
    passages: u64,
    passage_bytes: u64,
    longest: u64,
    bytes: u64,
}

impl Prose {
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len() as u64;
        for &byte in chunk {
            let quote = std::mem::replace(&mut self.quote, (byte == b'"').then(|| self.backslashes.trailing_ones()));
            self.backslashes = if byte == b'\\' { self.backslashes.wrapping_add(1) } else { 0 };
            // An escaped quote may end a string of JSON that is itself in a string, but in a diff it is code.
            let may_end = quote.is_some_and(|depth| !self.text.is_diff || depth <= self.text.depth);
            self.text.depth = quote.filter(|_| !self.text.is_diff).unwrap_or(self.text.depth);
            if byte == b'\n' || (may_end && b":,}]".contains(&byte)) {
                self.escape = Escape::None;
                self.end_text();
            } else {
                self.escape = self.text.take(byte, self.escape);
            }
        }
    }

    /// Whether the prose is what the reader came for. `hits` counts the records that name a file and a line.
    pub fn is_wanted(&mut self, hits: u64) -> bool {
        self.end_text();
        let has_share = self.passage_bytes * 100 >= self.bytes * SHARE_PERCENT;
        self.longest >= LONG_BYTES || (has_share && self.passages * HITS_FOR_A_PASSAGE >= hits)
    }

    fn end_text(&mut self) {
        self.text.end_word();
        self.text.end_row();
        let Text { bytes, phrases, letters, is_diff, .. } = std::mem::take(&mut self.text);
        if phrases.count >= PASSAGE_WORDS
            && phrases.bytes * 100 >= bytes * PHRASES_PERCENT
            && !is_diff
            && (self.seen.len() == MAX_REMEMBERED || self.seen.insert(letters.finish()))
        {
            self.passages += 1;
            self.passage_bytes += bytes;
            self.longest = self.longest.max(bytes);
        }
    }
}

impl Text {
    fn take(&mut self, byte: u8, escape: Escape) -> Escape {
        self.bytes += 1;
        match (escape, byte) {
            (Escape::None | Escape::Opened, b'\\') => return Escape::Opened,
            (Escape::Opened, b'u') => return Escape::Digits(4),
            // From U+3000 on, scripts have no spaces, so each character stands for a word.
            (Escape::Digits(left), _) => {
                self.letter(byte, left == 4 && byte >= b'3');
                return if left > 1 { Escape::Digits(left - 1) } else { Escape::None };
            }
            (Escape::Opened, b'n' | b'r' | b't') | (_, b' ' | b'"') => self.end_word(),
            (_, b'a'..=b'z' | b'A'..=b'Z' | 0x80..) => self.letter(byte, matches!(byte, 0xE3..=0xED)),
            _ => {
                self.word.bytes += 1;
                self.word.has_symbol |= !PUNCTUATION.contains(&byte);
                self.word.at_signs = self.word.at_signs.saturating_add(u8::from(byte == b'@'));
            }
        }
        Escape::None
    }

    fn letter(&mut self, byte: u8, starts_word: bool) {
        if starts_word {
            self.end_word();
        }
        self.letters.write_u8(byte);
        self.word.bytes += 1;
        self.word.has_letter = true;
    }

    fn end_word(&mut self) {
        let Word { bytes, has_letter, has_symbol, at_signs } = std::mem::take(&mut self.word);
        // A hunk opens with `@@`, and its comments make no prose of it.
        self.is_diff |= (bytes, at_signs) == (2, 2) && self.phrases.count == 0 && self.row.count < PHRASE_WORDS;
        if has_letter && !has_symbol {
            self.row = Words { count: self.row.count + 1, bytes: self.row.bytes + bytes + 1 };
        } else if bytes > 0 {
            self.end_row();
        }
    }

    fn end_row(&mut self) {
        let row = std::mem::take(&mut self.row);
        if row.count >= PHRASE_WORDS {
            self.phrases = Words { count: self.phrases.count + row.count, bytes: self.phrases.bytes + row.bytes };
        }
    }
}
