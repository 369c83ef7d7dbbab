//! Knows exact content by its form. Each check gives up as soon as the text cannot be of its kind.

mod diff;
mod document;
mod help;
mod json;
mod layout;
mod table;
mod utf16;
mod writing;

pub(super) use self::table::starts_with_stamp;
pub(super) use self::utf16::is_utf16;
use super::entry::Entry;
use super::{Protected, Recognised};
use crate::rule::{AtLean, Catalog, Shape, Text};
use crate::text::lines::Window;

/// What is known of how the command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Succeeded,
    Failed,
    Unknown,
}

pub(super) struct Shapes<'c> {
    entries: Vec<Entry<'c>>,
    diff: diff::Diff,
    document: document::Document<'c>,
    help: help::Help,
    json: json::Json<'c>,
    table: table::Table<'c>,
}

impl<'c> Shapes<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let entries: Vec<_> = Entry::exacts(catalog).filter(|entry| entry.protect.shape.is_some()).collect();
        let of_shape = |shape| entries.iter().filter(move |entry| entry.protect.shape == Some(shape));
        let log_marks = |shape| Marks(of_shape(shape).flat_map(|entry| &entry.protect.log_marks).collect());
        let code_marks = Marks(of_shape(Shape::Document).flat_map(|entry| &entry.protect.code_marks).collect());
        Self {
            diff: diff::Diff::default(),
            document: document::Document::new(code_marks, log_marks(Shape::Document)),
            help: help::Help::default(),
            json: json::Json::new(log_marks(Shape::Json)),
            table: table::Table::new(log_marks(Shape::Table)),
            entries,
        }
    }

    pub fn read(&mut self, window: &Window) {
        for (line, loss) in window.lines_with_losses() {
            self.document.line(line, loss);
            if !line.is_empty() {
                self.json.line(line, loss);
                self.diff.line(line);
                self.help.line(line);
                self.table.line(line, loss);
            }
        }
    }

    pub fn finish(self, recognised: Recognised, ending: Ending) -> Option<Protected> {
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
            let is_paged_at_lean = entry.protect.at_lean > Some(AtLean::Untouched);
            holds.then(|| Protected { exact: entry.exact(detail.into()), shape: entry.protect.shape, is_paged_at_lean })
        })
    }
}

/// Texts that show what kind of line a row is.
#[derive(Default)]
pub(super) struct Marks<'c>(pub Vec<&'c Text>);

impl Marks<'_> {
    /// A mark that starts with a line end is found only at the start of the row.
    pub fn found_in(&self, row: &str) -> bool {
        let trimmed = row.trim_start();
        self.0.iter().any(|mark| match mark.strip_prefix('\n') {
            Some(start) => trimmed.starts_with(start),
            None => row.contains(mark.as_str()),
        })
    }
}
