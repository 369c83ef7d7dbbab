//! Finds the end of a run of noise with one pattern, since most of a long log is thousands of such lines.
//!
//! On 100,000 lines of passing tests, it saves a fifth of all instructions.

use rustc_hash::FxHashMap;

use super::{Body, Keep, Labeller, Pattern};
use crate::rule::pattern::Part;

/// Which patterns can match anywhere in a window.
pub struct Presence<'w> {
    window: &'w [u8],
    /// By the rule's index in the selection, and the pattern's in the rule.
    known: FxHashMap<(usize, usize), bool>,
}

impl<'w> Presence<'w> {
    pub fn new(window: &'w [u8]) -> Self {
        Self { window, known: FxHashMap::default() }
    }

    fn admits(&mut self, rule: usize, pattern: &Pattern) -> bool {
        *self.known.entry((rule, pattern.index)).or_insert_with(|| pattern.may_match_in(self.window))
    }
}

impl Labeller<'_> {
    /// The table that labels the first of `lines` as noise and nothing more, and how many in a row are sure to get that
    /// label and indentation. The line before must be in no diagnostic. It may stop short, and changes no later label.
    pub fn noise_run<'l>(
        &mut self,
        lines: impl Iterator<Item = &'l [u8]>,
        presence: &mut Presence<'_>,
    ) -> Option<(u32, usize)> {
        let mut lines = lines.map(Body::new).peekable();
        let model = *lines
            .peek()
            .filter(|body| self.writer.is_none() && self.stack.is_empty() && body.indent < body.text.len())?;
        self.matcher.pairs.next_line();
        let (index, pattern) = self.find(model, false)?;
        let (table, rule) = (self.tables[index].table, self.tables[index].rule);
        if table.keep != Some(Keep::Count)
            || table.role.is_some()
            || table.block.is_some()
            || pattern.has_group(Part::Key)
            || pattern.mark.is_some()
        {
            return None;
        }
        let tried_first = self.candidates[&self.setting(model.first, false)]
            .iter()
            .take_while(|(_, earlier)| !std::ptr::eq(*earlier, pattern))
            .map(|&(index, earlier)| (self.tables[index].rule, earlier));
        let rivals: Vec<_> = (self.prefixes.iter().copied().chain(tried_first))
            .chain(table.unless.iter().map(|exception| (rule, exception)))
            .filter(|&(rule, rival)| rival.gate.admits_first(model.first) && presence.admits(rule, rival))
            .collect();
        let matcher = &mut self.matcher;
        let run = lines.take_while(|&body| {
            matcher.pairs.next_line();
            (body.first, body.indent) == (model.first, model.indent)
                && !rivals.iter().any(|&(rule, rival)| matcher.matches(rule, rival, body))
                && matcher.matches(rule, pattern, body)
        });
        Some((index as u32, run.count()))
    }
}
