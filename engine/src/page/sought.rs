//! What a search looked for.

use std::ops::Range;

use once_cell::sync::OnceCell;
use regex::bytes::{Regex, RegexBuilder};

/// Far more than any typed pattern compiles to.
const REGEX_BYTES: usize = 1 << 20;
const MAX_MATCHES: usize = 16;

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
