//! The shapes that brackets give to a block.

use super::After;
use crate::degeneracy::{THRESHOLDS, speech};

/// Words that begin a statement or a declaration, never a value or a setting.
pub const KEYWORDS: &[&str] = &[
    "if", "else", "for", "while", "do", "loop", "try", "catch", "finally", "switch", "match", "return", "break",
    "continue", "throw", "import", "use", "using", "let", "const", "var", "fn", "func", "function", "class", "struct",
];

/// Whole elements of a list. A fragment that never closes, or that repeats a key within one object, is not that.
pub fn is_records(lines: &[&str], before: &str, after: After) -> bool {
    let opens = |line: &&str| line.starts_with(['{', '[', '(']);
    let was_cut = |line: &&str| line.len() + char::MAX_LEN_UTF8 > THRESHOLDS.kept_line_bytes;
    if lines.iter().any(was_cut) {
        return lines.iter().all(opens);
    }
    let Some(outlines) = lines.iter().map(|line| outline(line)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    // The block may begin in the middle of an element, so the list's own level is the lowest that it reaches.
    let (mut depth, mut lowest) = (0i32, 0);
    let (mut key_level, mut comma_level) = (i32::MAX, i32::MAX);
    for character in outlines.iter().flat_map(|outline| outline.chars()) {
        match character {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth -= 1,
            ':' | '=' => key_level = key_level.min(depth),
            ',' => comma_level = comma_level.min(depth),
            _ => {}
        }
        lowest = lowest.min(depth);
    }
    let is_element = if comma_level == lowest && outlines.iter().any(|outline| outline.ends_with(',')) {
        let is_marked = outlines.iter().any(|outline| outline.contains(['"', '{', '[', '(']));
        after != After::End && (is_marked || before.ends_with(['[', '(', '{', ',']) || before.starts_with(['/', '#']))
    } else {
        let is_string = |outline: &String| outline == "\"" && after != After::End && !before.is_empty();
        let has_fields = outlines.iter().any(|outline| outline.contains(['"', ',', ':', '=']));
        has_fields && lines.iter().any(opens) || outlines.iter().all(is_string)
    };
    depth == 0 && key_level > lowest && is_element
}

/// A literal's line with one `"` for each string and without its comment; `None` for statements and prose.
fn outline(line: &str) -> Option<String> {
    let mut outline = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\'' => {
                let mut escaped = false;
                characters.find(|&inner| {
                    let closes = inner == character && !escaped;
                    escaped = inner == '\\' && !escaped;
                    closes
                })?;
                outline.push('"');
            }
            '#' => break,
            '/' if characters.as_str().starts_with('/') => break,
            '/' if characters.as_str().starts_with('*') => characters = characters.as_str().split_once("*/")?.1.chars(),
            ':' if characters.as_str().starts_with(':') => drop(characters.next()),
            ';' => return None,
            _ => outline.push(character),
        }
    }
    let words: Vec<&str> = outline.split_whitespace().collect();
    let is_phrase = |pair: &[&str]| {
        pair[0] != "new" && pair[0].ends_with(char::is_alphabetic) && pair[1].starts_with(char::is_alphabetic)
    };
    let is_statement = words.first().is_some_and(|word| KEYWORDS.contains(word));
    (!is_statement && !words.windows(2).any(is_phrase)).then(|| outline.trim().into())
}

/// `name { setting value }`, as in HCL, nginx, CSS and text protobuf.
pub fn is_config_block(lines: &[&str]) -> bool {
    let count = |bracket: char| lines.iter().map(|line| line.matches(bracket).count()).sum::<usize>();
    let is_setting = |line: &&str| {
        let is_statement = line.split([' ', ';', '{']).any(|word| KEYWORDS.contains(&word));
        !is_statement && !line.contains('(') && !speech::is_sentence(line) && !line.starts_with(['"', '{'])
    };
    count('{') > 0 && count('{') == count('}') && lines.iter().all(is_setting)
}
