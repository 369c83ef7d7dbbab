//! A rule file's line patterns, ready to run.

use squelch_gate::Prepared;

use super::lines::{ANY_DIAGNOSTIC, Keep, LineRole, LineRule};
use super::pattern::Pattern;
use super::{RuleFile, Text};

pub(crate) struct Compiled {
    pub prefixes: Vec<Pattern>,
    pub tables: Vec<Table>,
    pub parts: Vec<Pattern>,
}

/// One `[[lines]]` table.
pub(crate) struct Table {
    pub patterns: Vec<Pattern>,
    pub unless: Vec<Pattern>,
    /// The tables of this file in whose blocks it applies.
    pub within: Vec<usize>,
    pub within_any_diagnostic: bool,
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

/// Hands out patterns in the order of [`RuleFile::patterns`].
struct Patterns {
    index: usize,
    prepared: std::vec::IntoIter<Prepared>,
    dfas: &'static [u8],
}

impl Patterns {
    fn of(&mut self, sources: &[Text]) -> Vec<Pattern> {
        let next = |source: &Text| {
            self.index += 1;
            match self.prepared.next() {
                Some(prepared) => Pattern::prepared(source, self.index - 1, prepared, self.dfas),
                None => Pattern::new(source, self.index - 1),
            }
        };
        sources.iter().map(next).collect()
    }
}

impl Compiled {
    /// `prepared` has each of the file's patterns, or none if they have to be worked out.
    pub fn new(file: &RuleFile, prepared: Vec<Prepared>, dfas: &'static [u8]) -> Self {
        let mut patterns = Patterns { index: 0, prepared: prepared.into_iter(), dfas };
        let prefixes = patterns.of(&file.prefix);
        let tables = file.lines.iter().map(|table| Table::new(table, &file.lines, &mut patterns)).collect();
        Self { prefixes, tables, parts: patterns.of(&file.parts) }
    }
}

impl Table {
    fn new(written: &LineRule, file: &[LineRule], patterns: &mut Patterns) -> Self {
        let is_within = |name: &str| written.within.iter().any(|within| within.as_str() == name);
        Self {
            patterns: patterns.of(&written.patterns),
            unless: patterns.of(&written.unless),
            within: (0..file.len()).filter(|&index| file[index].name.as_deref().is_some_and(is_within)).collect(),
            within_any_diagnostic: is_within(ANY_DIAGNOSTIC),
            block: written.opens_block().then(|| Block {
                until: patterns.of(&written.until),
                through: patterns.of(&written.through),
                during: patterns.of(&written.during),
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
        self.within.is_empty() && !self.within_any_diagnostic
    }

    /// Whether its line starts an error or a warning.
    pub fn starts_diagnostic(&self) -> bool {
        matches!(self.role, Some(LineRole::Error | LineRole::Failure | LineRole::Warning | LineRole::Change))
    }
}
