//! The identifiers and file names in a text. They are a twentieth of its size, and often all that is taken from it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::minified::LONG_LINE_BYTES;
use super::room::Room;
use super::sought::Sought;
use crate::plan::{Outline, Piece};

/// These bound the time and memory that names take.
const MAX_LINES: usize = 20_000;
const MAX_NAMES: usize = 4_000;
const MAX_NAME_BYTES: usize = 60;
/// A shorter name is an abbreviation, or can be guessed.
const MIN_NAME_BYTES: usize = 6;

#[derive(Default)]
pub struct Names {
    found: BTreeMap<String, Name>,
    lines: usize,
}

struct Name {
    first_line: u64,
    count: u64,
    holds_match: bool,
}

impl Names {
    /// `label` is the file and line number before the `text` of a hit.
    pub fn line(&mut self, sought: Option<&Sought>, number: u64, label: &str, text: &str) {
        self.lines += 1;
        if self.lines > MAX_LINES {
            return;
        }
        if text.len() <= LONG_LINE_BYTES {
            let words = text.split(|letter| !u8::try_from(letter).is_ok_and(|byte| is_in_name(&&byte)));
            words.filter(|word| word.len() >= MIN_NAME_BYTES).for_each(|word| self.add(word, number, false));
        }
        let Some(sought) = sought else { return };
        let (bytes, mut done) = (text.as_bytes(), 0);
        let mut matches = [false, true].into_iter().map(|is_in_label| sought.find(bytes, label, is_in_label));
        for found in matches.find(|found| !found.is_empty()).unwrap_or_default() {
            if found.start < done {
                continue;
            }
            let start = found.start - bytes[done..found.start].iter().rev().take_while(is_in_name).count();
            done = found.start + bytes[found.start..].iter().take_while(is_in_name).count();
            if done >= found.end {
                self.add(text.get(start..done).unwrap_or_default(), number, true);
            }
        }
    }

    fn add(&mut self, word: &str, first_line: u64, holds_match: bool) {
        let name = word.trim_matches(['.', '-']);
        let has_hump = name.as_bytes().windows(2).any(|two| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase());
        let is_number = name.starts_with(|first: char| first.is_ascii_digit());
        if !(has_hump || name.contains(['_', '.'])) || is_number || name.len() > MAX_NAME_BYTES {
            return;
        }
        // The names that hold a match have room of their own.
        let has_room = self.found.len() < if holds_match { MAX_NAMES } else { MAX_NAMES / 2 };
        match self.found.get_mut(name) {
            Some(known) => (known.count, known.holds_match) = (known.count + 1, known.holds_match || holds_match),
            None if has_room => _ = self.found.insert(name.into(), Name { first_line, count: 1, holds_match }),
            None => {}
        }
    }

    /// Those that first stand after line `shown`, in `most_chars` of `room`: first the ones that hold a match, and among
    /// equals those that stand most often for their length.
    pub fn note(&self, shown: u64, most_chars: usize, room: Room) -> Option<Piece> {
        let mut names: Vec<_> = self.found.iter().filter(|(_, name)| name.first_line > shown).collect();
        names.sort_by_key(|(text, name)| (!name.holds_match, Reverse(name.count * 1_000 / text.len() as u64)));
        let empty = Outline::Names { names: Vec::new(), has_more: true }.into();
        let (mut chars, most_chars) = (0, most_chars.min(room.less(room.needed_by(&[empty])).chars));
        let fitting = names.iter().map(|(name, _)| name.as_str()).take_while(|name| {
            chars += name.len() + ", ".len();
            chars <= most_chars
        });
        let fitting: Vec<String> = fitting.map(String::from).collect();
        (!fitting.is_empty()).then(|| Outline::Names { has_more: fitting.len() < names.len(), names: fitting }.into())
    }
}

fn is_in_name(byte: &&u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(byte)
}
