//! What a search looked for, and the names in which it was found.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use once_cell::sync::OnceCell;
use regex::bytes::{Regex, RegexBuilder};

use crate::plan::{Outline, Piece};

/// Far more than any typed pattern compiles to.
const REGEX_BYTES: usize = 1 << 20;
/// These bound the time and memory that names take.
const MAX_SEARCHED_HITS: usize = 20_000;
const MAX_MATCHES: usize = 16;
const MAX_NAMES: usize = 2_000;
const MAX_NAME_BYTES: usize = 60;
const NOTE_CHARS: usize = 900;

/// The operands of a command, one of which is its pattern.
pub struct Sought {
    operands: Vec<String>,
    regexes: OnceCell<Vec<Option<Regex>>>,
}

impl Sought {
    pub fn new(operands: Vec<String>) -> Self {
        Self { operands, regexes: OnceCell::new() }
    }

    /// The matches in the text of a hit, of the operands that are, or are not, part of `label`. That names the file, so
    /// an operand within it is more likely a folder or a file type than the pattern.
    pub fn find(&self, text: &[u8], label: &str, is_in_label: bool) -> Vec<Range<usize>> {
        let regexes = self.regexes.get_or_init(|| self.operands.iter().map(|operand| compile(operand)).collect());
        let all = self.operands.iter().zip(regexes);
        let candidates = all.filter(|(operand, _)| label.contains(operand.as_str()) == is_in_label);
        let pattern = candidates.flat_map(|(_, regex)| regex).find(|regex| regex.is_match(text));
        pattern.iter().flat_map(|regex| regex.find_iter(text)).take(MAX_MATCHES).map(|found| found.range()).collect()
    }
}

/// Reads an operand as a pattern in any of the usual dialects, or else as literal text.
fn compile(operand: &str) -> Option<Regex> {
    let build = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).size_limit(REGEX_BYTES).build().ok();
    let literal = regex::escape(operand);
    build(&format!("{}|{literal}", operand.replace(r"\|", "|"))).or_else(|| build(&literal))
}

/// The identifiers that hold a match. A search for a word is often run to learn just these.
#[derive(Default)]
pub struct Names {
    /// The first line of each, and how often it stands.
    found: BTreeMap<String, (u64, u64)>,
    searched: usize,
}

impl Names {
    pub fn hit(&mut self, sought: &Sought, number: u64, label: &str, text: &str) {
        self.searched += 1;
        if self.searched > MAX_SEARCHED_HITS || self.found.len() >= MAX_NAMES {
            return;
        }
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        let (bytes, mut done) = (text.as_bytes(), 0);
        let mut matches = [false, true].into_iter().map(|is_in_label| sought.find(bytes, label, is_in_label));
        for found in matches.find(|found| !found.is_empty()).unwrap_or_default() {
            if found.start < done {
                continue;
            }
            let start = found.start - bytes[done..found.start].iter().rev().take_while(is_in_name).count();
            done = found.start + bytes[found.start..].iter().take_while(is_in_name).count();
            let name = text.get(start..done).unwrap_or_default().trim_matches('.');
            let has_hump =
                name.as_bytes().windows(2).any(|two| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase());
            if (has_hump || name.contains(['_', '.'])) && name.len() <= MAX_NAME_BYTES && done >= found.end {
                self.found.entry(name.into()).or_insert((number, 0)).1 += 1;
            }
        }
    }

    /// The commonest of those that first stand after line `shown`.
    pub fn note(&self, shown: u64) -> Option<Piece> {
        let mut names: Vec<_> = self.found.iter().filter(|(_, (first, _))| *first > shown).collect();
        names.sort_by_key(|(_, (first, count))| (Reverse(*count), *first));
        let mut chars = 0;
        let fitting = names.iter().map(|(name, _)| name.as_str()).take_while(|name| {
            chars += name.len() + ", ".len();
            chars <= NOTE_CHARS
        });
        let fitting: Vec<String> = fitting.map(String::from).collect();
        (!fitting.is_empty()).then(|| Outline::Names { has_more: fitting.len() < names.len(), names: fitting }.into())
    }
}
