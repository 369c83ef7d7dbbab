//! Claims room for the findings: one example of each cause, a census of the others, and then some of those.

use std::iter::repeat;

use rustc_hash::FxHashSet;

use super::causes::{Class, Group, is_minor, is_new_failure};
use super::example::Example;
use super::{Depth, FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why, Wish};
use crate::plan::Noun;
use crate::rule::Keep;
use crate::rule::pattern::Mark;
use crate::text::tokens::{hash, mix};

/// No result has room for more examples.
const MAX_CAUSES: usize = 200;
/// Of what is not known to be a failure, so many causes come before all else: beside known failures, and without any.
const GUESSES_BESIDE_WORK: usize = 3;
const GUESSES: usize = 8;
const LAST_STEP_LINES: u64 = 120;
/// With more findings, a result does not stretch for the line or test of each.
const MAX_PLACES: usize = 60;
/// What a run that passed has logged is shown by so many samples.
const SAMPLES: usize = 2;
/// The lines of an example that are added while there is room to spare.
const MAX_SPARE_LINES: usize = 60;

impl Ranker<'_, '_> {
    /// How many of a group's causes come before the census.
    pub(super) fn leading(&self, group: &Group, groups: &[Group]) -> usize {
        let has_more_serious = groups.iter().any(|other| other.class < group.class && other.class <= Class::Alarm);
        let leading = match group.class {
            _ if group.is_work => {
                let last_grave = group.causes.iter().rposition(|cause| !is_minor(&self.reading.findings[cause[0]]));
                last_grave.map_or(MAX_CAUSES, |last| MAX_CAUSES.min(last + 1))
            }
            Class::Alarm if has_more_serious => GUESSES_BESIDE_WORK,
            Class::Alarm => GUESSES,
            Class::Trouble if self.run.situation != Situation::Explained => {
                if has_more_serious {
                    GUESSES_BESIDE_WORK
                } else {
                    GUESSES
                }
            }
            Class::Warning if !has_more_serious => GUESSES,
            _ => 0,
        };
        // The run has survived what it logged long before its end.
        let end =
            self.all().rfind(|&index| self.line(index).wording.is_some()).map_or(0, |index| self.line(index).number);
        let is_late = |cause: &&Vec<usize>| {
            cause.iter().any(|&it| self.reading.findings[it].title.number + LAST_STEP_LINES > end)
        };
        let leading = match self.run.situation {
            Situation::Failure if !group.is_work => {
                leading.min(group.causes.iter().filter(is_late).count().max(if has_more_serious {
                    0
                } else {
                    GUESSES_BESIDE_WORK
                }))
            }
            _ => leading,
        };
        leading.min(group.causes.len()).min(self.request.limits.max_important_lines.unwrap_or(usize::MAX))
    }

    pub(super) fn claim_findings(&mut self, groups: &[Group]) {
        let mut leading: Vec<_> = (0..groups.len())
            .flat_map(|group| (0..self.leading(&groups[group], groups)).map(move |turn| (turn, group)))
            .collect();
        // Trouble and warnings wait until the errors have had a few turns.
        leading.sort_by_key(|&(turn, group)| {
            turn + if groups[group].class > Class::FlakyTest { GUESSES_BESIDE_WORK } else { 0 }
        });
        for (turn, group) in leading.into_iter().take(self.request.limits.max_important_lines.unwrap_or(usize::MAX)) {
            let is_work = groups[group].is_work;
            let reach = self.reach(&groups[group]);
            let need = if is_work || self.run.situation == Situation::Failure { Need::Certain } else { Need::Possible };
            self.claim_cause(
                groups,
                group,
                turn,
                [Terms(Tier::Cause, reach, need), Terms(Tier::Example, reach, need.min(Need::Possible))],
            );
        }
        self.claim_listed_tests(groups);
        let findings = &self.reading.findings;
        let has_codes = |group: &Group| {
            group.class == Class::Warning && group.causes.iter().any(|cause| findings[cause[0]].code.is_some())
        };
        let counted = || (0..groups.len()).filter(|&group| groups[group].is_work || has_codes(&groups[group]));
        for group in counted() {
            let terms = if groups[group].is_work {
                Terms(Tier::Total, Reach::Stretched, Need::Certain)
            } else {
                Terms(Tier::Census, Reach::Stretched, Need::None)
            };
            self.offer(Wish::Total(group), Why::Repeat, terms, None);
        }
        for group in groups.iter().filter(|group| group.class <= Class::Alarm) {
            let leading = self.leading(group, groups);
            group.causes[..leading].iter().for_each(|cause| self.claim_other_origins(cause, group));
        }
        for depth in [Depth::Values, Depth::Files, Depth::Places] {
            for group in (0..groups.len()).filter(|&group| groups[group].is_work) {
                let is_long = groups[group].causes.iter().map(Vec::len).sum::<usize>() > MAX_PLACES;
                let terms = match self.reach(&groups[group]) {
                    Reach::Budget if depth > Depth::Values && is_long => continue,
                    Reach::Stretched if depth == Depth::Places && is_long => {
                        Terms(Tier::Census, Reach::Budget, Need::None)
                    }
                    reach => Terms(Tier::Census, reach, Need::Possible),
                };
                self.claim_census(groups, group, depth, terms);
            }
        }
        for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.is_work) {
            group.causes.iter().take(MAX_CAUSES).for_each(|cause| self.claim_other_fixes(cause));
            self.offer(Wish::MoreFiles(index), Why::Repeat, Terms(Tier::Census, self.reach(group), Need::None), None);
        }
        groups.iter().filter(|group| group.class == Class::FailedTest).for_each(|group| self.claim_logs(group));
    }

    /// Tests log much the same on their way, so one unbroken log tells more than a part of each.
    fn claim_logs(&mut self, group: &Group) {
        let examples = group.causes.iter().take(FEW).filter_map(|cause| self.example(cause[0]));
        let logs: Vec<_> = examples.filter(|example| !example.log.is_empty()).collect();
        let tiers = [Terms(Tier::Census, self.reach(group), Need::Possible)].into_iter();
        for (example, terms) in logs.iter().zip(tiers.chain(repeat(Terms(Tier::Rest, Reach::Doubt, Need::Possible)))) {
            let mut below = example.title;
            for &index in example.log.iter().take(self.request.limits.max_lines / 2) {
                self.claim([index], Why::Detail, terms, Some(std::mem::replace(&mut below, index)));
            }
        }
    }

    fn reach(&self, group: &Group) -> Reach {
        if group.is_work && self.run.situation != Situation::Success && !self.run.is_sure_success {
            Reach::Stretched
        } else {
            Reach::Budget
        }
    }

    /// The files of all causes together take the place of the total's.
    fn claim_census(&mut self, groups: &[Group], group: usize, depth: Depth, terms: Terms) {
        let together = (depth == Depth::Files).then_some(None);
        for cause in together.into_iter().chain((0..groups[group].causes.len().min(MAX_CAUSES)).map(Some)) {
            self.offer(Wish::Census { group, cause, depth }, Why::Repeat, terms, None);
        }
    }

    fn claim_cause(&mut self, groups: &[Group], group: usize, cause: usize, terms: [Terms; 2]) {
        let Some(example) = self.example(groups[group].causes[cause][0]) else { return };
        self.introduce(&example, why(groups[group].class));
        self.claim_example(&example, terms);
        let census = Wish::Census { group, cause: Some(cause), depth: Depth::Count };
        // A word of trouble is too slight a sign to count a few more of it.
        if groups[group].is_work || groups[group].noun != Noun::Message || groups[group].causes[cause].len() > FEW {
            self.offer(census, Why::Repeat, Terms(terms[0].0, terms[0].1, Need::None), Some(example.title));
        }
    }

    fn claim_example(&mut self, example: &Example, [core, excerpt]: [Terms; 2]) {
        let messages: Vec<usize> =
            example.excerpt.iter().copied().filter(|&index| self.line(index).is_message()).collect();
        let stated = (&messages, Terms(excerpt.0, excerpt.1, core.2), Some(example.title));
        for (lines, terms, beside) in
            [(&example.core, core, None), stated, (&example.excerpt, excerpt, Some(example.title))]
        {
            lines.iter().for_each(|&index| self.note(&[index], self.lines[index].why, terms.0));
            self.claim(lines.iter().copied(), Why::Detail, terms, beside);
        }
        example.alarms.iter().for_each(|&index| self.claim([index], Why::Detail, stated.1, stated.2));
        let is_message = |index: &&usize| **index == example.title || self.line(**index).is_message();
        for index in example.core.iter().chain(&example.excerpt).filter(is_message).copied().collect::<Vec<_>>() {
            self.offer(Wish::Widen(index), Why::Detail, Terms(Tier::Rest, Reach::Budget, excerpt.2), Some(index));
        }
    }

    /// A runner's own list names the failed tests by the ids that run them again, and may be all that is left of some.
    fn claim_listed_tests(&mut self, groups: &[Group]) {
        let is_listed =
            |&index: &usize| self.is_loose(index) && matches!(self.line(index).mark, Some(Mark::Test | Mark::Flaky));
        let listed: Vec<usize> = self.all().filter(is_listed).collect();
        let tests = groups.iter().filter(|group| matches!(group.class, Class::FailedTest | Class::FlakyTest));
        let is_named = tests.clone().flat_map(|group| &group.causes).map(Vec::len).sum::<usize>() >= listed.len();
        let told = tests
            .flat_map(|group| &group.causes)
            .flatten()
            .filter(|&&it| self.reading.findings[it].title.keep != Some(Keep::May));
        let is_told = told.count() >= listed.len();
        listed.iter().filter(|_| is_told).for_each(|&index| self.lines[index].kind = Kind::Similar);
        if !is_told {
            for index in listed {
                let terms = match self.line(index).ordinal {
                    1 => Terms(Tier::Cause, Reach::Stretched, Need::Certain),
                    _ if is_named => Terms(Tier::Rest, Reach::Spare, Need::None),
                    _ => Terms(Tier::Census, Reach::Stretched, Need::Certain),
                };
                self.claim([index], Why::Wanted, terms, None);
            }
        } else if listed.len() <= 3 * FEW {
            let reach = if listed.len() <= FEW / 2 { Reach::Stretched } else { Reach::Budget };
            self.claim(listed, Why::Wanted, Terms(Tier::Rest, reach, Need::None), None);
        }
    }

    /// A few tests or traces that fail alike in different places may each need a fix of their own.
    fn claim_other_origins(&mut self, cause: &[usize], group: &Group) {
        let mut seen = FxHashSet::default();
        let is_new = |&finding: &usize| {
            let origin = self.reading.findings[finding].title.diagnostic.and_then(|diagnostic| diagnostic.origin);
            // The census has the one place of a compiler's error.
            let is_trace =
                |[first, last]: &[u32; 2]| first != last || !group.is_work || group.class == Class::FailedTest;
            origin.filter(is_trace).is_some_and(|[first, last]| seen.insert((0, first)) & seen.insert((1, last)))
        };
        let origins: Vec<usize> = cause.iter().copied().filter(is_new).take(FEW + 1).collect();
        let others = origins.iter().filter(|&&finding| origins.len() <= FEW && finding != cause[0]);
        for example in others.filter_map(|&finding| self.example(finding)).collect::<Vec<_>>() {
            self.introduce(&example, Why::Error);
            self.claim_example(
                &example,
                [Terms(Tier::Example, self.reach(group), Need::Possible), Terms(Tier::Rest, Reach::Budget, Need::None)],
            );
        }
    }

    /// Errors with one message may each need another fix.
    fn claim_other_fixes(&mut self, cause: &[usize]) {
        let fix = |&finding: &usize| {
            let title = self.reading.findings[finding].held?;
            let lines = self.reading.lines_of(title).filter(|&index| self.line(index).mark == Some(Mark::Fix));
            lines
                .map(|index| self.line(index).wording.map_or(0, |_| hash(without_gutter(self.body(index)))))
                .reduce(mix)
                .map(|fix| (finding, fix))
        };
        let mut seen = FxHashSet::default();
        let others: Vec<usize> = cause
            .iter()
            .take(MAX_CAUSES)
            .filter_map(fix)
            .filter(|(_, fix)| seen.insert(*fix))
            .map(|(finding, _)| finding)
            .collect();
        for example in others
            .iter()
            .filter(|&&finding| others.len() <= FEW && finding != cause[0])
            .filter_map(|&finding| self.example(finding))
            .collect::<Vec<_>>()
        {
            self.introduce(&example, Why::Error);
            self.claim_example(&example, [Terms(Tier::Census, Reach::Stretched, Need::Certain); 2]);
        }
    }

    /// In a failure that no rule explains, a few more causes come before the wider surroundings of the first.
    pub(super) fn claim_next_guesses(&mut self, groups: &[Group]) {
        let terms = Terms(Tier::Rest, Reach::Doubt, Need::Possible);
        for (index, group) in
            groups.iter().enumerate().filter(|(_, group)| matches!(group.class, Class::Alarm | Class::Trouble))
        {
            if self.run.situation == Situation::Failure && self.request.limits.max_important_lines.is_none() {
                let next = (self.leading(group, groups)..group.causes.len()).take(GUESSES / 2);
                next.for_each(|cause| self.claim_cause(groups, index, cause, [terms; 2]));
            }
        }
    }

    /// The causes that did not lead, and findings that may be another fault behind the same words.
    pub(super) fn claim_other_findings(&mut self, groups: &[Group]) {
        let rest = |reach, need| Terms(Tier::Rest, reach, need);
        if self.request.limits.max_important_lines.is_some() {
            return;
        }
        let mut copies = Vec::new();
        for group in groups {
            let leading = self.leading(group, groups);
            for cause in &group.causes[..leading] {
                copies.extend(
                    self.worth_a_copy(group, cause)
                        .into_iter()
                        .map(|(turn, finding, reach)| (turn, finding, reach, group.class)),
                );
            }
        }
        copies.sort_by_key(|&(turn, ..)| turn);
        let copies: Vec<_> = copies
            .into_iter()
            .filter_map(|(_, finding, reach, class)| Some((self.example(finding)?, reach, class)))
            .take(MAX_CAUSES)
            .collect();
        for (example, reach, class) in &copies {
            self.note(&[example.title], why(*class), Tier::Rest);
            self.claim_example(
                &Example {
                    core: [&example.core[..], &example.excerpt].concat(),
                    title: example.title,
                    ..Example::default()
                },
                [rest(*reach, Need::None); 2],
            );
        }
        for (example, reach, _) in &copies {
            self.claim(example.core.iter().copied(), Why::Detail, rest(*reach, Need::None), None);
        }
        for (index, group) in groups.iter().enumerate() {
            let (most, terms) = match group.class {
                Class::Expected => (SAMPLES, rest(Reach::Spare, Need::None)),
                Class::Logged => (FEW / 2, rest(Reach::Doubt, Need::None)),
                Class::Warning | Class::Note if self.run.errors > 0 => (MAX_CAUSES, rest(Reach::Doubt, Need::None)),
                _ => (MAX_CAUSES, rest(Reach::Doubt, Need::Possible)),
            };
            let excerpt = if group.class == Class::Alarm { terms } else { rest(Reach::Spare, Need::None) };
            (self.leading(group, groups)..group.causes.len().min(most))
                .for_each(|cause| self.claim_cause(groups, index, cause, [terms, excerpt]));
            if group.class != Class::Expected && (group.is_work || self.run.errors == 0 || group.class < Class::Warning)
            {
                [Depth::Values, Depth::Files, Depth::Places]
                    .into_iter()
                    .for_each(|depth| self.claim_census(groups, index, depth, rest(Reach::Spare, Need::None)));
            }
        }
    }

    /// Each with its turn, and how far it may go: one that is new or worded otherwise, a rare one, or one of a few.
    fn worth_a_copy(&self, group: &Group, cause: &[usize]) -> Vec<(usize, usize, Reach)> {
        let findings = &self.reading.findings;
        let wording = |finding: usize| findings[finding].wording;
        let (mut wordings, mut texts) = (FxHashSet::from_iter([wording(cause[0])]), FxHashSet::default());
        let mut counts = rustc_hash::FxHashMap::<_, usize>::default();
        cause.iter().for_each(|&finding| *counts.entry(&findings[finding].message).or_default() += 1);
        let has_usual = counts.values().any(|&count| count * 2 > cause.len());
        let mut copies = Vec::new();
        for &index in cause {
            let finding = &findings[index];
            let is_fresh = texts.insert((
                &finding.message,
                &finding.test,
                finding
                    .file
                    .as_ref()
                    .zip(finding.line)
                    .filter(|_| group.class == Class::Error && cause.len() <= FEW / 2),
            )) && index != cause[0];
            let is_odd = has_usual && counts[&finding.message] * FEW <= cause.len() && counts.len() <= FEW;
            let turn = match () {
                () if !is_fresh => continue,
                () if is_new_failure(finding, self.request) || finding.title.keep == Some(Keep::Must) => 0,
                () if (wordings.insert(wording(index)) && wordings.len() <= FEW) || is_odd => 1,
                () if cause.len() <= FEW => 2 + copies.len(),
                () => continue,
            };
            copies.push((turn, index, Reach::Doubt));
        }
        copies
    }

    /// What room is left goes to the examples, each line beside one that is there.
    pub(super) fn claim_spare_context(&mut self, groups: &[Group]) {
        // A short list of one-line findings reads better than its census.
        for cause in groups
            .iter()
            .filter(|group| group.is_work)
            .flat_map(|group| &group.causes)
            .filter(|cause| cause.len() <= 3 * FEW)
            .take(FEW)
        {
            let titles = cause.iter().map(|&it| {
                self.reading.findings[it].held.filter(|&title| {
                    self.reading.lines_of(title).all(|index| index == title || self.line(index).is_blank)
                })
            });
            let differs =
                cause.iter().any(|&it| self.reading.findings[it].message != self.reading.findings[cause[0]].message);
            if let Some(titles) = titles.collect::<Option<Vec<_>>>().filter(|_| differs) {
                let why = self.lines[titles[0]].why;
                self.claim(titles, why, Terms(Tier::Rest, Reach::Spare, Need::None), None);
            }
        }
        let leading = groups.iter().flat_map(|group| &group.causes[..self.leading(group, groups).min(FEW)]);
        for example in leading.filter_map(|cause| self.example(cause[0])).collect::<Vec<_>>() {
            let (library, quoted): (Vec<usize>, Vec<usize>) =
                example.spare.iter().take(MAX_SPARE_LINES).partition(|&&index| self.line(index).is_place());
            for lines in quoted.chunks(FEW / 2).chain(library.chunks(FEW / 2)) {
                self.claim(
                    lines.iter().copied(),
                    Why::Detail,
                    Terms(Tier::Rest, Reach::Spare, Need::None),
                    Some(example.title),
                );
            }
        }
    }
}

fn why(class: Class) -> Why {
    match class {
        Class::Trouble | Class::Expected => Why::Trouble,
        Class::Warning | Class::Note | Class::Change => Why::Warning,
        _ => Why::Error,
    }
}

/// Quoted source without the number of its line.
fn without_gutter(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| !byte.is_ascii_alphabetic()).count()..]
}
