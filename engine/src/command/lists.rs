//! Looks programs up in the lists of the rules' `[rewrite]` tables.

use super::Run;
use crate::rule::{ArgvPattern, Catalog, Layer, Rewrite, Rule, Section, Text, word_matches};

/// What the rules' `[rewrite]` sections say about some programs: a command, then what it wraps.
pub(crate) struct Lists<'a> {
    sections: Vec<&'a Rewrite>,
    runs: &'a [Run],
}

impl<'a> Lists<'a> {
    pub fn for_runs(catalog: &'a Catalog, runs: &'a [Run]) -> Self {
        // A built-in tool's rule speaks only of that tool, so most of them need not be parsed.
        let may_apply = |rule: &&Rule| {
            let names_program =
                || rule.summary.programs().any(|glob| runs.iter().any(|run| word_matches(glob, &run.argv[0])));
            rule.summary.has(Section::Rewrite)
                && (rule.layer != Layer::BuiltIn || !rule.summary.has(Section::When) || names_program())
        };
        let sections = catalog.rules().iter().filter(may_apply).filter_map(|rule| rule.file()?.rewrite.as_ref());
        Self { sections: sections.collect(), runs }
    }

    pub fn is_safe(&self) -> bool {
        let is_listed = |run: &Run| self.lists(run, |section| &section.argv);
        let is_passed = |run: &Run| run.wraps && self.lists(run, |section| &section.through);
        self.runs.iter().find(|run| is_listed(run) || !is_passed(run)).is_some_and(is_listed) && !self.has_exception()
    }

    /// Whether a test, check, build or install is among them, behind whatever wrapper.
    pub fn has_job(&self) -> bool {
        self.has(|section| &section.argv) || self.has(|section| &section.recorded)
    }

    pub fn has_filter(&self) -> bool {
        self.has_with_known_options(|section| &section.filters)
    }

    pub fn has_relay(&self) -> bool {
        self.has_with_known_options(|section| &section.relays)
    }

    pub fn stops_early(&self) -> bool {
        self.runs.iter().any(|run| self.lists(run, |section| &section.stop_early))
    }

    pub fn sees_processes(&self) -> bool {
        self.runs.iter().any(|run| self.lists(run, |section| &section.see_processes))
    }

    /// Any other option might rewrite lines or throw some out on purpose, as `grep -o` and `grep -v` do.
    fn has_with_known_options(&self, list: fn(&Rewrite) -> &[Text]) -> bool {
        let [Run { argv, .. }] = self.runs else { return false };
        let knows_options = |section: &Rewrite| {
            let is_known =
                |option: &String| ArgvPattern::any_matches(&section.filter_options, &[argv[0].clone(), option.clone()]);
            section.filter_options.is_empty() || argv.iter().filter(|word| word.starts_with('-')).all(is_known)
        };
        self.sections.iter().any(|section| ArgvPattern::any_matches(list(section), argv) && knows_options(section))
            && !self.has_exception()
    }

    fn has(&self, list: fn(&Rewrite) -> &[Text]) -> bool {
        self.runs.iter().any(|run| self.lists(run, list)) && !self.has_exception()
    }

    fn has_exception(&self) -> bool {
        let is_switched_off = |word: &&String| word.starts_with("--") && word.ends_with("=false");
        self.runs.iter().any(|run| {
            let argv: Vec<String> = run.argv.iter().filter(|word| !is_switched_off(word)).cloned().collect();
            self.sections.iter().any(|section| ArgvPattern::any_matches(&section.unless, &argv))
        })
    }

    fn lists(&self, run: &Run, list: fn(&Rewrite) -> &[Text]) -> bool {
        self.sections.iter().any(|section| ArgvPattern::any_matches(list(section), &run.argv))
    }
}
