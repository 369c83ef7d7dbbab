//! Recognises repeated blocks that are data.

mod line;
mod nested;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use line::of_line;

use super::{THRESHOLDS, speech};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Json,
    /// JSON lines, or the elements of a literal in any language.
    Records,
    Delimited,
    Table,
    Checklist,
    List,
    Markup,
    Tex,
    Sql,
    Config,
    Log,
    Numbers,
    Encoded,
    Separator,
    Dockerfile,
    Script,
    Assembly,
    Unrolled,
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Json => "JSON",
            Self::Records => "a list of records",
            Self::Delimited => "delimited records",
            Self::Table => "a table or form",
            Self::Checklist => "a checklist",
            Self::List => "a list",
            Self::Markup => "XML or HTML",
            Self::Tex => "LaTeX",
            Self::Sql => "SQL",
            Self::Config => "configuration",
            Self::Log => "a log",
            Self::Numbers => "a numeric matrix or hex dump",
            Self::Encoded => "encoded data",
            Self::Separator => "separators or a drawing",
            Self::Dockerfile => "a Dockerfile",
            Self::Script => "shell lines that print",
            Self::Assembly => "assembly",
            Self::Unrolled => "unrolled or deeply nested code",
        })
    }
}

/// What follows a repeat.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum After {
    More,
    End,
    /// It is still growing, and gets the benefit of the doubt.
    Unknown,
}

/// The shape of a block that stands `copies` times in a row after the line `before`.
pub fn of_block(block: &[String], before: Option<&str>, after: After, copies: usize) -> Option<Shape> {
    let lines: Vec<&str> = block.iter().map(String::as_str).collect();
    let before = before.unwrap_or_default();
    of_lines(&lines, before, after, copies).or_else(|| {
        // Data is still data in a patch, a quotation or a comment.
        let margins = ["+", "-", ">", "//", "#"];
        let margin = margins.into_iter().find(|margin| lines.iter().all(|line| line.starts_with(margin)))?;
        let inner: Vec<&str> = lines.iter().map(|line| line[margin.len()..].trim_start()).collect();
        of_lines(&inner, before.trim_start_matches(margin).trim_start(), after, copies)
    })
}

fn of_lines(lines: &[&str], before: &str, after: After, copies: usize) -> Option<Shape> {
    let shapes: Vec<(&str, Option<Shape>)> = lines.iter().map(|&line| (line, of_line(line))).collect();
    let content: Vec<_> = shapes.iter().copied().filter(|(_, shape)| *shape != Some(Shape::Separator)).collect();
    if content.is_empty() {
        return Some(Shape::Separator);
    }
    by_lines(&content, lines.contains(&"---"), before)
        .or_else(|| nested::is_records(lines, before, after).then_some(Shape::Records))
        .or_else(|| nested::is_config_block(lines).then_some(Shape::Config))
        .or_else(|| is_delimited(lines, before).then_some(Shape::Delimited))
        .or_else(|| is_echo_script(lines, before).then_some(Shape::Script))
        .or_else(|| is_unrolled(lines, before, after, copies).then_some(Shape::Unrolled))
}

fn by_lines(content: &[(&str, Option<Shape>)], has_document_marker: bool, before: &str) -> Option<Shape> {
    let rest = || content.iter().filter(|(_, shape)| shape.is_none()).map(|(line, _)| *line);
    let speaks = |&(line, shape): &(&str, Option<Shape>)| {
        shape.is_none_or(|shape| shape == Shape::List) && speech::is_self_talk(line) && line::pair(line).is_none()
    };
    if content.iter().any(speaks) {
        return None;
    }
    let shapes = || content.iter().filter_map(|(_, shape)| *shape);
    // Entries of these kinds run on over lines that have no shape of their own.
    let spans_lines = |shape: &Shape| matches!(shape, Shape::Sql | Shape::Markup | Shape::Tex | Shape::Dockerfile);
    let sentences = rest().filter(|line| speech::is_sentence(line)).count();
    let spanning = shapes().find(|shape| *shape == Shape::Log || spans_lines(shape) && sentences * 2 < content.len());
    if spanning.is_some() {
        return spanning;
    }
    // A key can recur only in a new section, item or document, or in a format that lets keys pile up.
    let opens_record = |shape: Shape| matches!(shape, Shape::Config | Shape::List);
    let keys_may_recur = has_document_marker || shapes().any(opens_record) || of_line(before) == Some(Shape::Config);
    let has_scalar = rest().filter_map(line::pair).any(|pair| pair.has_scalar());
    let is_setting =
        |line: &str| line::pair(line).is_some_and(|pair| keys_may_recur || has_scalar && pair.has_plain_key());
    let has_keys = rest().any(is_setting);
    let is_aside = |line: &str| (has_keys || shapes().next().is_some()) && line.starts_with(['#', ';']);
    let is_bare_section = |&(line, shape): &(&str, _)| shape == Some(Shape::Config) && line.starts_with('[');
    if !rest().all(|line| is_setting(line) || is_aside(line)) || content.iter().all(is_bare_section) {
        return None;
    }
    if has_keys { Some(Shape::Config) } else { shapes().next() }
}

/// Rows with the same number of fields, which differ from each other or from the row before them.
fn is_delimited(lines: &[&str], before: &str) -> bool {
    [',', '\t', ';', '|', ':'].into_iter().any(|delimiter| {
        let fields = |line: &str| {
            let unquoted = line.split('"').step_by(2);
            unquoted.map(|part| part.matches(delimiter).count()).sum::<usize>() + 1
        };
        let is_row = |line: &&str| {
            let is_punctuation = line.matches(&format!("{delimiter} ")).count() + 1 >= fields(line)
                && (speech::ends_sentence(line) || speech::is_self_talk(line) || delimiter == ':');
            let is_code = line.contains('(') && line.ends_with([')', ';', '{', ':']) || line.ends_with([';', ':']);
            fields(line) == fields(lines[0]) && !is_punctuation && !is_code
        };
        // With spaces after the delimiter, only a header tells rows from clauses.
        let rows_differ = is_row(&before) || lines.len() > 1 && !lines[0].contains(&format!("{delimiter} "));
        fields(lines[0]) > 1 && rows_differ && lines.iter().all(is_row)
    })
}

fn is_echo_script(lines: &[&str], before: &str) -> bool {
    (before.starts_with("#!") || before.starts_with("set -")) && lines.iter().all(|line| line.starts_with("echo "))
}

/// A modest number of bare statements inside braces that go on, or of the keywords that close nested blocks.
fn is_unrolled(lines: &[&str], before: &str, after: After, copies: usize) -> bool {
    let is_closer = |line: &&str| matches!(*line, "end" | "fi" | "esac" | "endif" | "#endif");
    let is_statement = |line: &&str| {
        let is_declaration = line.split([' ', '(']).next().is_some_and(|word| nested::KEYWORDS.contains(&word));
        line.ends_with(';') && line.contains(['(', '=', '+']) && !line.contains(['"', '\'', '`']) && !is_declaration
    };
    let is_enclosed = before.ends_with(['{', ';', '}']) && after != After::End;
    copies <= THRESHOLDS.shapes.max_unrolled
        && (lines.iter().all(is_closer) && !before.is_empty() || is_enclosed && lines.iter().all(is_statement))
}
