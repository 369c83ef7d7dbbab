//! Knows exact content by its form. Each check gives up as soon as the text cannot be of its kind.

mod diff;
mod document;
mod help;
mod json;
mod layout;
mod numbering;
mod table;
mod writing;

use super::entry::{Entry, Shape};
use super::{Exact, Recognised};
use crate::rule::{Catalog, Text};

/// The bytes of a line that the line checks see. It bounds memory, and few rows of a table are wider.
const LINE_VIEW: usize = 16 * 1024;

/// What is known of how the command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Succeeded,
    Failed,
    Unknown,
}

pub(super) struct Shapes<'c> {
    entries: Vec<Entry<'c>>,
    /// The start of a line whose end is in a later chunk.
    unended: Vec<u8>,
    diff: diff::Diff,
    document: document::Document<'c>,
    help: help::Help,
    json: json::Json<'c>,
    table: table::Table<'c>,
}

impl<'c> Shapes<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let entries: Vec<_> = Entry::all(catalog).filter(|entry| entry.protect.shape.is_some()).collect();
        let of_shape = |shape| entries.iter().filter(move |entry| entry.protect.shape == Some(shape));
        let log_marks = |shape| Marks(of_shape(shape).flat_map(|entry| &entry.protect.log_marks).collect());
        let code_marks = Marks(of_shape(Shape::Document).flat_map(|entry| &entry.protect.code_marks).collect());
        Self {
            unended: Vec::new(),
            diff: diff::Diff::default(),
            document: document::Document::new(code_marks, log_marks(Shape::Document)),
            help: help::Help::default(),
            json: json::Json::new(log_marks(Shape::Json)),
            table: table::Table::new(log_marks(Shape::Table)),
            entries,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.json.push(chunk);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            if !self.unended.is_empty() {
                self.hold(&chunk[start..end]);
                self.end_held_line();
            } else {
                self.line(&chunk[start..end.min(start + LINE_VIEW)]);
            }
            start = end + 1;
        }
        self.hold(&chunk[start..]);
    }

    pub fn finish(mut self, recognised: Recognised, ending: Ending) -> Option<Exact> {
        if !self.unended.is_empty() {
            self.end_held_line();
        }

        let is_json = self.json.finish(recognised, ending);
        self.entries.iter().find_map(|entry| {
            let (holds, detail) = match entry.protect.shape? {
                Shape::Diff => (self.diff.is_diff(recognised, ending), "the output holds a diff"),
                Shape::Patch => (self.diff.is_patch(recognised, ending), "the output holds a patch"),
                Shape::Document => {
                    (self.document.is_document(recognised, ending), "the output is source code, settings or prose")
                }
                Shape::Help => (self.help.is_help(), "the output is help text"),
                Shape::Json => (is_json, "the output is JSON"),
                Shape::Table => (self.table.is_table(recognised, ending), "the output is a table"),
            };
            holds.then(|| entry.exact(detail.into()))
        })
    }

    fn hold(&mut self, part: &[u8]) {
        self.unended.extend(&part[..part.len().min(LINE_VIEW - self.unended.len())]);
    }

    fn end_held_line(&mut self) {
        let mut line = std::mem::take(&mut self.unended);
        self.line(&line);
        line.clear();
        self.unended = line;
    }

    fn line(&mut self, line: &[u8]) {
        let line = without_leading_colour(line.strip_suffix(b"\r").unwrap_or(line));
        self.document.line(line);
        if !line.is_empty() {
            self.diff.line(line);
            self.help.line(line);
            self.table.line(line);
        }
    }
}

fn without_leading_colour(mut line: &[u8]) -> &[u8] {
    while let Some(sequence) = line.strip_prefix(b"\x1b[") {
        let parameters = sequence.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
        line = sequence.get(parameters + 1..).unwrap_or_default();
    }
    line
}

/// Texts that show what kind of line a row is.
#[derive(Default)]
struct Marks<'c>(Vec<&'c Text>);

impl Marks<'_> {
    /// A mark that starts with a line end is found only at the start of the row.
    fn found_in(&self, row: &str) -> bool {
        let trimmed = row.trim_start();
        self.0.iter().any(|mark| match mark.strip_prefix('\n') {
            Some(start) => trimmed.starts_with(start),
            None => row.contains(mark.as_str()),
        })
    }
}
