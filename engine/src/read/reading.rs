//! What was read, apart from the machine that read it.

use std::sync::Arc;

use super::FailureList;
use super::findings::Finding;
use super::groups::{Group, Groups};
use super::labeller::SelectedTable;
use super::line::Line;
use super::pool::Pool;
use super::selection::Selection;
use super::tone::Vocabulary;
use crate::plan::{Limit, Reason};

/// All that is known about an output once it has ended.
pub struct Reading<'c> {
    pub selection: Selection<'c>,
    /// What [`Line::table`] is an index into.
    pub tables: Vec<SelectedTable<'c>>,
    pub vocabulary: Arc<Vocabulary>,
    pub pool: Pool,
    pub templates: Groups,
    /// In the order of the input.
    pub findings: Vec<Finding>,
    /// Lines that are not blank, and those of them that a tool's rule labelled or holds in a block.
    pub written_lines: u64,
    pub accounted_lines: u64,
    /// The rule and index of each pattern that matched some line, if that was asked for.
    pub reached: Vec<(usize, usize)>,
    pub failures: FailureList,
    pub shortfall: Option<Shortfall>,
}

/// Why a reading cannot be trusted to hold all that matters.
#[derive(Clone, Copy)]
pub enum Shortfall {
    PatternGaveUp,
    /// An error was drawn over in a line that is too long to be searched for others.
    OverdrawnError,
    /// A line that had to stay whole is no longer held.
    LostPinnedLine,
}

impl Shortfall {
    pub fn reason(self) -> Reason {
        match self {
            Self::PatternGaveUp => Reason::Limit(Limit::PatternGaveUp),
            Self::OverdrawnError => Reason::Limit(Limit::OverdrawnError),
            Self::LostPinnedLine => Reason::NoRoom,
        }
    }
}

impl<'c> Reading<'c> {
    /// The held line at `index`.
    pub fn line(&self, index: usize) -> &Line {
        &self.pool.held[index].line
    }

    /// The text of a held line after its prefixes and indentation.
    pub fn body(&self, index: usize) -> &[u8] {
        self.pool.body(index)
    }

    /// The held lines of the finding that starts at `title`, in order.
    pub fn lines_of(&self, title: usize) -> impl Iterator<Item = usize> {
        self.pool.lines_of(title)
    }

    /// The table that labelled a line.
    pub fn table(&self, line: &Line) -> Option<SelectedTable<'c>> {
        line.table.map(|table| self.tables[table as usize])
    }

    /// All lines of the output that share a line's template.
    pub fn siblings(&self, line: &Line) -> Option<&Group> {
        self.templates.get(line.wording?)
    }
}
