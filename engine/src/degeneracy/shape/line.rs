//! The shapes that one line shows by itself.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

use super::Shape;
use crate::degeneracy::{THRESHOLDS, speech};

/// The first that matches wins. Each asks for a format's grammar, since its first word alone may begin a sentence.
const GRAMMARS: &[(Shape, &str)] = &[
    // A time of day among the first fields, after nothing but names, dates and levels.
    (Shape::Log, r"^(?:(?:[^a-zA-Z\s]\S*|\S*[^a-zA-Z\s,]|[A-Z]+|[A-Z][a-z]{2},?)\s+){0,5}\S*\d\d:\d\d:\d\d"),
    (Shape::Log, r"^(?:\[?\d{4}[-/]\d\d[-/]\d\d[ T\]]|\[?\d\d:\d\d[\] ]|\[\s*\d+\.\d+\]|\[?1\d{9}(?:\d{3})?\b)"),
    (Shape::Log, r"^\[(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\s*\]|^(?:DEBUG|INFO|WARNING|ERROR):\S|^INFO\s"),
    (Shape::Sql, r"(?i)^(?:insert|replace)\s+(?:\w+\s+){0,2}into\s+\S+\s*(?:\(|values|select|set|default|$)"),
    (Shape::Sql, r"(?i)^(?:update\s+\S+\s+set\s.*=|(?:select|delete from|create|alter|drop|grant|call)\s.*;$)"),
    (
        Shape::Sql,
        r"^(?:SELECT\s(?:\S+$|.*(?:[,*]|FROM))|CREATE TABLE\s|ALTER TABLE\s|DELETE FROM\s|UPDATE \S+$|UNION(?: ALL)?\b|COMMIT;)",
    ),
    (Shape::Dockerfile, r"^(?:RUN|COPY|ADD|ENV|ARG|LABEL|EXPOSE|WORKDIR|USER|VOLUME|FROM|CMD) +[^A-Z ]"),
    (Shape::Dockerfile, r"^(?:RUN|ENV|ARG|LABEL) +\w+=|^(?:ENV|ARG|COPY|ADD) +\S+(?: +\S+)?$"),
    (Shape::Script, r#"^(?:echo|printf)(?:\s.*>>\s*\S+|[^a-zA-Z0-9\x80-\xff]*)$"#),
    (Shape::Markup, r"^</?[a-zA-Z][\w:.-]*(?:[\s/].*|>.*)?>$|^<[a-zA-Z][\w:.-]*(?:\s+[\w:-]+=.*)?$|^<(?:li|td|p)>"),
    (Shape::Markup, r"^&\w+;$|^<!--.*-->$|<br\s*/?>$|^\{[{%].*[%}]\}$|^!\[.*\]\(\S+\)$"),
    (Shape::Tex, r"^\\[a-zA-Z]{2,}|&.*\\\\|\\\\\s*\\[a-z]+$"),
    (Shape::Checklist, r"^(?:(?:[-*+]|\d+\.)\s+)?(?:\[[ xX]\]|\xe2\x98[\x90-\x92])"),
    (
        Shape::Table,
        r"^(?:\||\xe2\x94[\x82\x83]|\xe2\x95\x91).*(?:\||\xe2\x94[\x82\x83]|\xe2\x95\x91)$|_{4}|: ?\.{6}|\.{6} ?\w",
    ),
    (Shape::Config, r#"^\[\[?[\w.:/@ "'-]+\]\]?$|^(?:export )?[A-Za-z_][\w.-]*=[^\s=(;+*]*$|^[A-Z][A-Z-]+:\S+$"#),
    (
        Shape::Assembly,
        r"(?i)^(?:nop|ret|int3|hlt|\.(?:byte|word|long|quad|short|zero|ascii|asciz)\s.*|d[bwdq]\s+\d.*)$",
    ),
    (
        Shape::Assembly,
        r"(?i)^(?:mov|ad[cd]|sub|xor|and|or|sh[lr]|ro[lr]|ld|st)[a-z]?\s+\S+(?:,\s*(?:[^\s.]+|\[.*\]))+$",
    ),
    (Shape::Assembly, r"^(?:push|pop|inc|dec)[a-z]?\s+%?[re]\w{1,2}$"),
    (Shape::Config, r#"^msg(?:id|str) ".*"$"#),
    (Shape::List, r"^(?:[-*+]|\xe2\x80\xa2)\s"),
];

/// Compiled only once something has repeated.
static MATCHER: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = GRAMMARS.iter().map(|(_, pattern)| pattern);
    RegexSetBuilder::new(patterns).unicode(false).build().expect("the grammars are valid")
});

pub fn of_line(line: &str) -> Option<Shape> {
    if is_filler(line) {
        return Some(Shape::Separator);
    }
    if is_numbers(line) {
        return Some(Shape::Numbers);
    }
    if is_encoded(line) {
        return Some(Shape::Encoded);
    }
    let by_grammar = MATCHER.matches(line.as_bytes()).iter().next().map(|index| GRAMMARS[index].0);
    by_grammar.or_else(|| has_columns(line).then_some(Shape::Table))
}

/// Rules, brackets, drawings and grids: no word, at most scattered or identical letters.
fn is_filler(line: &str) -> bool {
    let is_mark = |word: &str| word != "I" && word.is_ascii() && word.bytes().all(|byte| byte == word.as_bytes()[0]);
    !line.contains(|character: char| character.is_ascii_digit())
        && speech::words(line).all(is_mark)
        && (!line.contains(['=', '(', '<', '[', ':', ';']) || speech::words(line).next().is_none())
}

/// Values, with at most a label for every two of them: matrices, hex dumps, path and machine commands.
fn is_numbers(line: &str) -> bool {
    let (mut values, mut labels) = (0, 0);
    for token in line.split(|character: char| !character.is_alphanumeric()).filter(|token| !token.is_empty()) {
        *if is_value(token) { &mut values } else { &mut labels } += 1;
    }
    let is_code = line.contains(['=', '(', '"', ':']) || speech::is_prose(line);
    values > 0 && (labels == 0 || values >= 2 * labels && !is_code)
}

fn is_value(token: &str) -> bool {
    let is_hex = token.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut first_two = token.bytes().take(2);
    let blanks = ["nan", "inf", "null", "none", "nil", "na", "true", "false"];
    token.is_ascii() && first_two.any(|byte| byte.is_ascii_digit())
        || is_hex && token.len().is_multiple_of(2)
        || token.strip_prefix('x').is_some_and(|byte| byte.len() == 2 && u8::from_str_radix(byte, 16).is_ok())
        || blanks.iter().any(|blank| token.eq_ignore_ascii_case(blank))
}

fn is_encoded(line: &str) -> bool {
    let body = line.trim_matches(['"', '\'', ',', '\\', '+', ' ']);
    body.len() >= THRESHOLDS.shapes.min_encoded_bytes
        && body.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// Cells set apart by wide gaps, unlike two spaces after a full stop or before a comment.
fn has_columns(line: &str) -> bool {
    let cells = || line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
    let is_text = |cell: &str| speech::ends_sentence(cell) || cell.starts_with(['#', '=']) || cell.starts_with("//");
    cells().count() > 1 && !cells().any(is_text)
}

/// `key: value` or `key = value`.
pub struct Pair<'a> {
    key: &'a str,
    has_colon: bool,
    value: &'a str,
}

impl Pair<'_> {
    /// Unlike `Note: this is a sentence`.
    pub fn has_plain_key(&self) -> bool {
        self.key.starts_with(|first: char| first.is_ascii_lowercase()) && !self.key.contains(' ')
    }

    /// Unlike `total = total + 1`.
    pub fn has_scalar(&self) -> bool {
        if self.has_colon {
            return !self.value.contains(' ') && !self.value.ends_with([',', ';', '.']);
        }
        matches!(self.value, "true" | "false") || self.value.starts_with('"') && self.value.ends_with('"')
    }
}

/// The pair that a line holds, perhaps as the first of a list item.
pub fn pair(line: &str) -> Option<Pair<'_>> {
    let line = line.strip_prefix("- ").unwrap_or(line);
    let at = line.find([':', '='])?;
    let (key, has_colon) = (line[..at].trim_end(), line[at..].starts_with(':'));
    // INI keys may hold spaces, but before a colon those are the start of a sentence.
    let fits =
        |character: char| character.is_alphanumeric() || "_-./".contains(character) || character == ' ' && !has_colon;
    (!key.is_empty() && key.chars().all(fits)).then(|| Pair { key, has_colon, value: line[at + 1..].trim() })
}
