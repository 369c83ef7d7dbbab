//! What one line says about its text: that somebody wrote it, or that a running program reported it.

use super::Marks;
use super::table::starts_with_stamp;
use crate::text::{Notation, Place};

/// Fewer words are a status as often as a sentence.
const MIN_SENTENCE_WORDS: usize = 6;
/// Only the start of a long line is read. It bounds the cost of a paragraph that stands on one line.
const VIEW: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writing {
    /// A line that starts with a keyword. Many in a row may start with the same one.
    Declaration,
    /// Any other statement, a bracket or an assignment.
    Code,
    /// A sentence, a comment, a list item or `key: value`. Logs have these too, but the same ones over and over.
    Words,
    /// An event, a diagnostic or a stack frame.
    Report,
    Unclear,
}

impl Writing {
    /// `text` has no white space around it.
    pub fn of(text: &str, code_marks: &Marks, log_marks: &Marks) -> Self {
        let view = &text[..text.floor_char_boundary(VIEW)];
        if is_comment(view) {
            Self::Words
        } else if starts_with_package(view) {
            Self::Report
        } else if code_marks.found_in(view) && has_syntax(view) {
            Self::Declaration
        } else if starts_with_stamp(view.as_bytes()) || starts_with_place(view) {
            Self::Report
        } else if is_assignment(view) || is_section(view) {
            Self::Code
        } else if log_marks.found_in(view) {
            Self::Report
        } else if is_statement(text) {
            Self::Code
        } else if is_item(view) || is_sentence(view) {
            Self::Words
        } else {
            Self::Unclear
        }
    }
}

/// The name that a text starts with, and the rest.
pub fn split_name(text: &str) -> (&str, &str) {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_-.$@".contains(letter);
    text.split_at(text.find(|letter| !is_in_name(letter)).unwrap_or(text.len()))
}

/// Also a Markdown heading or fence.
fn is_comment(text: &str) -> bool {
    ["# ", "## ", "###", "//", "/*", "* ", "*/", "; ", "\"\"\"", "```"].iter().any(|opening| text.starts_with(opening))
        || matches!(text, "#" | "*")
}

/// Keywords are English words, so a sentence may start with one too.
fn has_syntax(text: &str) -> bool {
    text.contains(['(', '{', '[', '=', ';', '#', '@', '<', '$'])
        || text.ends_with(':')
        || text.contains(" import ")
        || text.matches(' ').count() == 1
}

/// `@scope/name build: `, which a task runner puts before each line. A decorator's name has no slash.
fn starts_with_package(text: &str) -> bool {
    let (scope, rest) = split_name(text);
    scope.starts_with('@') && rest.starts_with('/') && rest.contains(':')
}

/// `src/a.c:12:`, `a.ts(12,3):`, or the `12 |` before a quoted line of source.
fn starts_with_place(text: &str) -> bool {
    let word = text.split(' ').next().unwrap_or_default();
    let place = word.find([':', '(']).and_then(|end| Place::after(word.as_bytes(), 0..end));
    let names_line = place.is_some_and(|place| {
        word[place.path].contains('.') && (word.ends_with(':') || place.notation == Notation::Colons)
    });
    names_line || (word.bytes().all(|byte| byte.is_ascii_digit()) && text[word.len()..].starts_with(" |"))
}

/// Several `name=value` on a line are the fields of a log record.
fn is_assignment(text: &str) -> bool {
    let (name, rest) = split_name(text);
    let is_spaced = ["= ", "+= ", ":= ", "?= ", "=> "].iter().any(|sign| rest.trim_start().starts_with(sign));
    let is_tight = rest.strip_prefix('=').is_some_and(|value| !value.contains(' ') || !value.contains('='));
    name.contains(char::is_alphabetic) && (is_spaced || is_tight)
}

fn is_section(text: &str) -> bool {
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|name| name.contains(char::is_lowercase) && !name.contains(": ") && !name.contains("] "))
}

fn is_statement(text: &str) -> bool {
    let (name, rest) = split_name(text);
    let is_call = !name.is_empty() && rest.starts_with('(') && rest.ends_with([')', ',']);
    let is_element = text.ends_with(',') && (text.starts_with(['"', '\'', '(', '{', '[']) || rest.starts_with(','));
    let is_tag = text.starts_with('<') && text.ends_with('>');
    let is_keyword = matches!(text, "end" | "fi" | "return" | "break" | "continue" | "pass");
    let holds_block = text.contains(" { ") && text.contains([';', ':']) && text.ends_with(['}', '/']);
    is_call
        || is_element
        || is_tag
        || is_keyword
        || holds_block
        || text.ends_with([';', '{', '(', '['])
        || text.starts_with(['}', ')', ']'])
}

/// A list's item, a row of a Markdown table, or a key and its value.
fn is_item(text: &str) -> bool {
    let (name, rest) = split_name(text.strip_prefix(['"', '\'']).unwrap_or(text));
    let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
    let is_keyed = name.contains(char::is_alphabetic) && (rest == ":" || rest.starts_with(": "));
    is_keyed || text.starts_with("- ") || (text.starts_with('|') && text.ends_with('|'))
}

fn is_sentence(text: &str) -> bool {
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|letter: char| letter.is_ascii_punctuation());
        !word.is_empty() && word.chars().all(|letter| letter.is_alphabetic() || "'’-".contains(letter))
    };
    let (all, plain) = (text.split_whitespace().count(), text.split_whitespace().filter(is_plain).count());
    // Scripts without spaces are known by their punctuation.
    (plain >= MIN_SENTENCE_WORDS && plain * 4 >= all * 3) || text.contains(['。', '，', '、'])
}
