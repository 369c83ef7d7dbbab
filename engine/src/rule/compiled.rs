//! A rule file's line patterns, ready to run.

use std::ops::RangeFrom;

use super::lines::{ANY_RECORD, Keep, LineRole, LineRule};
use super::pattern::Pattern;
use super::{RuleFile, Text};

pub(crate) struct Compiled {
    pub prefixes: Vec<Pattern>,
    pub tables: Vec<Table>,
}

/// One `[[lines]]` table.
pub(crate) struct Table {
    pub patterns: Vec<Pattern>,
    pub unless: Vec<Pattern>,
    /// The tables of this file in whose blocks it applies.
    pub within: Vec<usize>,
    pub within_any_record: bool,
    pub block: Option<Block>,
    pub role: Option<LineRole>,
    pub keep: Option<Keep>,
    pub label: Option<String>,
    pub before: u8,
    pub after: u8,
}

pub(crate) struct Block {
    pub until: Vec<Pattern>,
    pub through: Vec<Pattern>,
    pub during: Vec<Pattern>,
    pub body: Option<Keep>,
}

/// Must be called in the order of [`RuleFile::patterns`].
fn patterns(sources: &[Text], indices: &mut RangeFrom<usize>) -> Vec<Pattern> {
    sources.iter().zip(indices).map(|(source, index)| Pattern::new(source, index)).collect()
}

impl Compiled {
    pub fn new(file: &RuleFile) -> Self {
        let mut indices = 0..;
        let prefixes = patterns(&file.prefix, &mut indices);
        Self { prefixes, tables: file.lines.iter().map(|table| Table::new(table, &file.lines, &mut indices)).collect() }
    }
}

impl Table {
    fn new(written: &LineRule, file: &[LineRule], indices: &mut RangeFrom<usize>) -> Self {
        let is_within = |name: &str| written.within.iter().any(|within| within.as_str() == name);
        Self {
            patterns: patterns(&written.patterns, indices),
            unless: patterns(&written.unless, indices),
            within: (0..file.len()).filter(|&index| file[index].name.as_deref().is_some_and(is_within)).collect(),
            within_any_record: is_within(ANY_RECORD),
            block: written.opens_block().then(|| Block {
                until: patterns(&written.until, indices),
                through: patterns(&written.through, indices),
                during: patterns(&written.during, indices),
                body: written.body,
            }),
            role: written.role,
            keep: written.keep,
            label: written.label.as_deref().map(String::from),
            before: written.before,
            after: written.after,
        }
    }

    pub fn is_top_level(&self) -> bool {
        self.within.is_empty() && !self.within_any_record
    }

    /// Whether its line starts an error or a warning.
    pub fn starts_record(&self) -> bool {
        matches!(self.role, Some(LineRole::Error | LineRole::Failure | LineRole::Warning))
    }
}
