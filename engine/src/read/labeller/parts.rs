//! Takes the parts of a finding that rules name with groups.

use std::ops::Range;

use super::{Labeller, MAX_PREFIXES};
use crate::read::matcher::Body;
use crate::rule::pattern::Part;

impl Labeller<'_> {
    /// What a group takes of a line's text after its prefixes. Its own table is asked before the conventions.
    pub fn part(&mut self, table: Option<u32>, part: Part, text: &[u8]) -> Option<Range<usize>> {
        let own = table.map(|table| self.tables[table as usize]);
        let own = own.iter().flat_map(|by| by.table.patterns.iter().map(|pattern| (by.rule, pattern)));
        let body = Body::new(text);
        self.matcher.pairs.next_line();
        let patterns = own.chain(self.parts.iter().copied());
        let mut matching = patterns.filter(|&(rule, pattern)| {
            pattern.has_group(part)
                && pattern.gate.admits_first(body.first)
                && self.matcher.matches(rule, pattern, body)
        });
        matching.find_map(|(_, pattern)| pattern.group(part, text))
    }

    /// Whether a table has this group.
    pub fn states(&self, table: Option<u32>, part: Part) -> bool {
        table.is_some_and(|table| {
            self.tables[table as usize].table.patterns.iter().any(|pattern| pattern.has_group(part))
        })
    }

    /// The key in a line's prefixes.
    pub fn writer_of<'l>(&self, mut line: &'l [u8]) -> Option<&'l [u8]> {
        for _ in 0..MAX_PREFIXES {
            let mut ends = self.prefixes.iter().filter_map(|(_, it)| Some((it, it.find_end(line, false).ok()??)));
            let (prefix, end) = ends.find(|&(_, end)| end > 0)?;
            match prefix.group(Part::Key, line) {
                Some(key) => return Some(&line[key]),
                None => line = &line[end..],
            }
        }
        None
    }
}
