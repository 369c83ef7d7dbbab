//! The rules' `[[protect]]` entries, and the programs that each covers.

use crate::command::{Input, Run};
use crate::plan::{Exact, Ground};
use crate::rule::{ArgvPattern, Catalog, Protect, Rule, Section, Text, any_matches, is_option};

/// An entry, and the rule that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'c> {
    pub rule: &'c Rule,
    pub protect: &'c Protect,
}

impl<'c> Entry<'c> {
    pub fn exacts(catalog: &'c Catalog) -> impl Iterator<Item = Self> {
        Self::all(catalog).filter(|entry| entry.protect.when_large.is_none())
    }

    pub fn answers(catalog: &'c Catalog) -> impl Iterator<Item = Self> {
        Self::all(catalog).filter(|entry| entry.protect.when_large.is_some())
    }

    fn all(catalog: &'c Catalog) -> impl Iterator<Item = Self> {
        let files = catalog.with_section(Section::Protect);
        files.flat_map(|(rule, file)| file.protect.iter().map(move |protect| Self { rule, protect }))
    }

    pub fn exact(self, detail: String) -> Exact {
        let class = self.protect.class.to_string();
        let code = self.protect.reason.as_ref().map_or_else(|| format!("{class}_passthrough"), |code| code.to_string());
        Exact { ground: Ground::Content, class, code, rule: Some(self.rule.id().into()), detail }
    }
}

impl Protect {
    pub(crate) fn covers(&self, run: &Run) -> bool {
        if !ArgvPattern::any_matches(&self.argv, &run.argv) || ArgvPattern::any_matches(&self.unless, &run.argv) {
            return false;
        }
        let operands: Vec<_> = run.argv[1..].iter().filter(|word| may_name_file(word)).collect();
        let only_filters = run.input == Input::Pipe && self.filter_operands.is_some_and(|most| operands.len() <= most);
        let is_excepted = !operands.is_empty() && operands.iter().all(|file| any_matches(&self.unless_files, file));
        let document = if let Input::Text(script) = &run.input { Some(&**script) } else { None };
        let scripts = || run.argv[1..].iter().map(String::as_str).chain(document);
        let is_mentioned = |text: &Text| scripts().any(|script| script.contains(text.as_str()));
        let prints = |text: &Text| {
            scripts().flat_map(|script| script.split(text.as_str()).skip(1)).any(|rest| !passes_plain_string(rest))
        };
        let only_writes = || self.writes.iter().any(is_mentioned) && !self.prints.iter().any(prints);
        // A script that comes down a pipe may say anything.
        let hides_script = run.input == Input::Pipe && operands.is_empty();
        !only_filters
            && !is_excepted
            && (self.mentions.is_empty() || hides_script || (self.mentions.iter().any(is_mentioned) && !only_writes()))
    }
}

/// Whether the text starts like `("done")`.
fn passes_plain_string(text: &str) -> bool {
    ['"', '\''].into_iter().any(|quote| {
        let string = text.strip_prefix('(').and_then(|inside| inside.strip_prefix(quote)?.split_once(quote));
        string.is_some_and(|(_, after)| after.starts_with(')'))
    })
}

/// A number is taken for an option's value, as in `-n 300` or `-c 20k`.
fn may_name_file(word: &str) -> bool {
    !is_option(word) && word != "-" && word.trim_end_matches(['k', 'K', 'M']).parse::<u64>().is_err()
}
