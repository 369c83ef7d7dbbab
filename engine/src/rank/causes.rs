//! Sorts the findings into groups by what they are to the reader, and each group into causes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::situation::{CRASH_TRACES, Survey, counts_no_failure};
use super::{FEW, Kind, Situation, Standing, Why};
use crate::plan::Noun;
use crate::read::Reading;
use crate::read::findings::Finding;
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::request::Request;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};

/// In the order in which their examples get room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    FailedTest,
    /// A rule knows it for an error.
    Error,
    /// It is labelled as an error, in a form that no rule knows.
    Alarm,
    FlakyTest,
    Change,
    Trouble,
    /// Tests provoked it on their way.
    Logged,
    Warning,
    Note,
    /// A run that passed logged it.
    Expected,
}

pub struct Group {
    pub class: Class,
    pub noun: Noun,
    /// Each has the indices of its findings, with its example first.
    pub causes: Vec<Vec<usize>>,
    /// It is the list of what has to be fixed, and so is to be told in full.
    pub is_work: bool,
}

impl Group {
    pub fn is_serious(&self) -> bool {
        self.is_work || self.class <= Class::Alarm
    }
}

/// Also notes in `lines` which finding each belongs to.
pub(super) fn group(
    reading: &Reading,
    request: &Request,
    run: &Survey,
    outdated: &Range<usize>,
    lines: &mut [Standing],
) -> Vec<Group> {
    let (findings, sorter) = (&reading.findings, Sorter::new(reading, run));
    let mut classes: BTreeMap<(Class, Option<usize>), Vec<usize>> = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| !sorter.is_part_of_another(finding)) {
        // Each tool's errors have a total of their own.
        let (class, tool) =
            (sorter.class(finding), reading.table(&finding.title).filter(|by| !by.is_runner).map(|by| by.rule));
        classes.entry((class, tool.filter(|_| class == Class::Error))).or_default().push(index);
    }
    // That a step failed leaves other lines to say why.
    let is_cause = |&index: &usize| findings[index].title.diagnostic.is_none_or(|it| !it.is_status);
    let has_errors = classes.iter().any(|((class, _), members)| *class <= Class::Alarm && members.iter().any(is_cause));
    let mut groups = Vec::new();
    for ((class, _), mut members) in classes {
        let places: FxHashSet<_> = members.iter().filter_map(|&index| place(&findings[index])).collect();
        // A linter says the same of many places. What differs in each is a list, such as the names of tests.
        let kinds: FxHashSet<u64> =
            members.iter().map(|&index| findings[index].code.as_ref().map_or(findings[index].cause, |_| 0)).collect();
        let is_listing = matches!(class, Class::Trouble | Class::Note)
            && (kinds.len() * 2 > members.len() || is_progress(reading, &members));
        let is_placed = places.len() * 2 > members.len() && !is_listing;
        let written: u64 = members.iter().map(|&index| extent(&findings[index])).sum();
        let is_lint =
            is_placed && !has_errors && (run.situation != Situation::Success || written * 2 >= reading.written_lines);
        let is_list = is_placed && members.len() > FEW && run.situation == Situation::Failure;
        if class == Class::Note && !is_lint && !is_list {
            continue;
        }
        members.iter().for_each(|&index| enrol(reading, index, lines));
        let is_current =
            |finding: &Finding| outdated.is_empty() || finding.held.is_some_and(|index| index >= outdated.end);
        members.retain(|&index| {
            is_current(&findings[index]) && !sorter.is_told_elsewhere(&findings[index], outdated.is_empty())
        });
        let is_work = match class {
            Class::FailedTest | Class::Error | Class::FlakyTest | Class::Change => true,
            Class::Alarm => is_placed && members.len() > FEW,
            Class::Trouble | Class::Note => is_lint || is_list,
            Class::Warning => is_lint,
            Class::Logged | Class::Expected => false,
        };
        let is_from_start = (is_work
            && (run.is_known_tool || is_placed && class != Class::Error && class != Class::FailedTest))
            || run.situation == Situation::Success;
        let mut causes = causes(reading, request, members, is_from_start);
        if class == Class::Change {
            causes.sort_by_key(Vec::len);
        }
        groups.extend((!causes.is_empty()).then(|| Group { class, noun: noun(class), causes, is_work }));
    }
    groups
}

/// Whether each place is only a remark on a line that is there for another reason.
fn is_progress(reading: &Reading, members: &[usize]) -> bool {
    let is_remark = |&&index: &&usize| {
        reading.findings[index].message.as_ref().is_some_and(|message| message.trim_end().ends_with(['#', '/']))
    };
    members.iter().filter(is_remark).count() * 2 > members.len()
}

fn noun(class: Class) -> Noun {
    match class {
        Class::FailedTest => Noun::FailedTest,
        Class::Error | Class::Alarm => Noun::Error,
        Class::FlakyTest => Noun::FlakyTest,
        Class::Change => Noun::Change,
        Class::Logged => Noun::LoggedError,
        Class::Warning => Noun::Warning,
        Class::Trouble | Class::Note | Class::Expected => Noun::Message,
    }
}

fn place(finding: &Finding) -> Option<(&str, Option<u64>, Option<&str>)> {
    Some((finding.file.as_deref()?, finding.line, finding.task.as_deref()))
}

/// The lines that it takes in the output.
fn extent(finding: &Finding) -> u64 {
    finding.count * (finding.title.diagnostic.map_or(0, |it| it.last.saturating_sub(finding.title.number)) + 1)
}

fn enrol(reading: &Reading, finding: usize, lines: &mut [Standing]) {
    let Some(title) = reading.findings[finding].held else { return };
    for index in reading.lines_of(title) {
        if matches!(lines[index].kind, Kind::Unknown | Kind::Passed) || index == title {
            (lines[index].kind, lines[index].why) = (Kind::Repeat, Why::Repeat);
        }
        lines[index].finding = Some(finding);
    }
}

/// A tool's own errors are read from the start. In the log of many steps, the last are those that ended the run.
fn causes(reading: &Reading, request: &Request, members: Vec<usize>, is_from_start: bool) -> Vec<Vec<usize>> {
    let (mut causes, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
    for index in members {
        match *places.entry(reading.findings[index].cause).or_insert(causes.len()) {
            place if place < causes.len() => causes[place].push(index),
            _ => causes.push(vec![index]),
        }
    }
    let is_held = |&index: &usize| reading.findings[index].held.is_some();
    let is_new = |index: &usize| is_new_failure(&reading.findings[*index], request) && is_held(index);
    if !is_from_start {
        causes.sort_by_key(|cause| Reverse(cause.last().copied()));
        // An error with a stack was thrown, where one without may only report or quote another.
        if let Some(thrown) = causes.iter().position(|cause| is_thrown(&reading.findings[cause[0]])) {
            causes[thrown.min(1)..=thrown].rotate_right(1);
        }
    }
    for cause in &mut causes {
        let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
        cause.iter().for_each(|&index| *counts.entry(reading.findings[index].wording).or_default() += 1);
        let commonest = (0..cause.len())
            .filter(|&at| is_held(&cause[at]))
            .min_by_key(|&at| Reverse(counts[&reading.findings[cause[at]].wording]));
        let example = cause.iter().position(is_new).or(commonest);
        cause[..=example.unwrap_or(0)].rotate_right(1);
    }
    // Each tool has its first example before any has its second.
    let mut turns = FxHashMap::default();
    let mut turn = |cause: &[usize]| {
        let example = &reading.findings[cause[0]];
        let tool = (reading.table(&example.title).map(|by| by.rule), example.task.clone().filter(|_| example.is_test));
        (!is_new(&cause[0]), is_lesser(example), *turns.entry(tool).and_modify(|turn| *turn += 1).or_insert(0))
    };
    let mut ordered: Vec<_> = causes.into_iter().map(|cause| (turn(&cause), cause)).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    ordered.into_iter().map(|(_, cause)| cause).collect()
}

/// An error of which its rule makes little.
fn is_lesser(finding: &Finding) -> bool {
    finding.title.keep == Some(Keep::Should) && finding.title.role == Some(LineRole::Error)
}

/// A linter fails for a matter of style too, so it counts among the errors, but is shown after them.
pub(super) fn is_minor(finding: &Finding) -> bool {
    is_lesser(finding) && finding.sounds < Tone::Error && finding.file.is_some()
}

pub(super) fn is_new_failure(finding: &Finding, request: &Request) -> bool {
    let own = finding.title.diagnostic.and_then(|diagnostic| diagnostic.fingerprint);
    request.earlier_failures.as_ref().zip(own).is_some_and(|(earlier, own)| !earlier.contains(own))
}

struct Sorter<'s, 'c> {
    reading: &'s Reading<'c>,
    run: &'s Survey,
    /// The rule of a runner that reports failed tests, and of one that says that none failed.
    failing: Option<Option<usize>>,
    passing: Option<usize>,
    has_many_logged: bool,
    has_verdict: bool,
    /// How many failed tests are told in full, and how many are only listed.
    told: usize,
    listed: usize,
    flaky: Vec<&'s [u8]>,
}

impl<'s, 'c> Sorter<'s, 'c> {
    fn new(reading: &'s Reading<'c>, run: &'s Survey) -> Self {
        let all = || 0..reading.pool.held.len();
        let is_pass =
            |&index: &usize| reading.line(index).role == Some(LineRole::Verdict) && counts_no_failure(reading, index);
        let passing = all().rfind(is_pass).and_then(|index| reading.table(reading.line(index))).map(|by| by.rule);
        let has_verdict = all().any(|index| reading.line(index).role == Some(LineRole::Verdict));
        let flaky = all()
            .filter(|&index| reading.line(index).mark == Some(Mark::Flaky))
            .map(|index| reading.body(index))
            .collect();
        let tests = || reading.findings.iter().filter(|finding| finding.is_test && !finding.is_recap);
        let listed = tests().filter(|finding| is_optional(finding)).count();
        let mut sorter = Self {
            reading,
            run,
            failing: None,
            passing,
            has_many_logged: true,
            has_verdict,
            told: tests().count() - listed,
            listed,
            flaky,
        };
        sorter.failing =
            reading.findings.iter().find(|it| is_thrown(it) && sorter.names_test(it)).map(|it| sorter.rule(it));
        sorter.has_many_logged = reading.findings.iter().filter(|it| sorter.is_logged(it)).count() > CRASH_TRACES;
        sorter
    }

    fn rule(&self, finding: &Finding) -> Option<usize> {
        self.reading.table(&finding.title).map(|by| by.rule)
    }

    /// Whether it has the form of a language's own stack trace, and is no tool's report.
    fn is_trace(&self, finding: &Finding) -> bool {
        self.rule(finding).is_none_or(|rule| self.reading.selection.says_runner(rule))
    }

    fn names_test(&self, finding: &Finding) -> bool {
        finding.is_test && (finding.title.role != Some(LineRole::Failure) || !self.is_trace(finding))
    }

    /// Tests that pass provoke errors too, and there can be enough of those to bury the failures.
    fn is_logged(&self, finding: &Finding) -> bool {
        let is_beside_failures =
            self.failing.is_some_and(|runner| self.is_trace(finding) || self.rule(finding) == runner);
        let is_in_pass = self.passing.is_some() && self.rule(finding) == self.passing;
        self.has_many_logged && is_thrown(finding) && !self.names_test(finding) && (is_beside_failures || is_in_pass)
    }

    /// What a failed test printed is part of its report.
    fn is_part_of_another(&self, finding: &Finding) -> bool {
        let is_ruled = finding.title.diagnostic.is_some_and(|diagnostic| diagnostic.is_ruled);
        !finding.is_test && !is_ruled && matches!(self.step(finding), Step::Failed(_))
    }

    /// Its outcome may have come after it was entered.
    fn step(&self, finding: &Finding) -> Step {
        match finding.title.step {
            step @ Step::Running(_) => finding.held.map_or(step, |index| self.reading.line(index).step),
            step => step,
        }
    }

    fn is_told_elsewhere(&self, finding: &Finding, is_printed_once: bool) -> bool {
        (finding.is_recap && is_printed_once)
            || finding.title.is_noise()
            || (is_optional(finding) && finding.title.role.is_none())
            || (finding.is_test && is_optional(finding) && self.told * 2 >= self.listed)
    }

    fn class(&self, finding: &Finding) -> Class {
        let (title, diagnostic) = (&finding.title, finding.title.diagnostic.unwrap_or_default());
        match diagnostic.tone {
            Tone::Calm | Tone::Note => Class::Note,
            _ if title.role == Some(LineRole::Change) => Class::Change,
            _ if finding.is_test && self.is_flaky(finding) => Class::FlakyTest,
            _ if self.run.expects(self.reading, finding) || self.step(finding) == Step::Passed => Class::Expected,
            Tone::Warning => Class::Warning,
            Tone::Trouble => Class::Trouble,
            Tone::Error if self.is_logged(finding) => Class::Logged,
            Tone::Error if finding.is_test && (diagnostic.is_ruled || self.has_verdict || self.told > FEW / 2) => {
                Class::FailedTest
            }
            Tone::Error if is_optional(finding) => Class::Trouble,
            Tone::Error if diagnostic.is_ruled && !diagnostic.is_status => Class::Error,
            Tone::Error => Class::Alarm,
        }
    }

    fn is_flaky(&self, finding: &Finding) -> bool {
        let name = || finding.test_name(&self.reading.vocabulary).unwrap_or_default();
        self.flaky.iter().any(|line| {
            crate::read::findings::test_name(&String::from_utf8_lossy(line), &self.reading.vocabulary) == name()
        })
    }
}

fn is_thrown(finding: &Finding) -> bool {
    finding.title.diagnostic.is_some_and(|diagnostic| diagnostic.has_frames && diagnostic.tone == Tone::Error)
}

fn is_optional(finding: &Finding) -> bool {
    finding.title.keep.is_some_and(|keep| keep <= Keep::May)
}
