//! Counts the findings that a result does not show, by their values and places.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::values::{Differences, clipped, counted};
use crate::plan::{Census, FileCount, Noun, Tally, Total};
use crate::rank::{Depth, Group};
use crate::read::Reading;
use crate::read::findings::Finding;
use crate::read::line::Line;
use crate::rule::LineRole;
use crate::text::tokens::{Kind, Tokens};

const MAX_LISTED: usize = 16;
/// Of a cause's tests, and of its lines in one file.
const MAX_PLACES: usize = 48;
/// The parts of the budget that a total's files and its causes without an example may take.
const FILES_ONE_IN: usize = 3;
const UNSHOWN_ONE_IN: usize = 8;
/// A shorter folder is not worth stating apart from its files.
const LONG_FOLDER_BYTES: usize = 12;
/// A cause without a code is named by this much of its message.
const NAME_CHARS: usize = 70;

pub struct Counter<'k, 'c> {
    pub reading: &'k Reading<'c>,
    pub groups: &'k [Group],
    /// The held lines that the result shows.
    pub kept: &'k BTreeMap<usize, usize>,
    /// The largest size of the result.
    pub chars: usize,
}

impl<'k> Counter<'k, '_> {
    fn findings(&self, cause: &'k [usize]) -> impl Iterator<Item = &'k Finding> + Clone + use<'k> {
        let all = &self.reading.findings;
        cause.iter().map(move |&index| &all[index])
    }

    /// The held line that starts a finding, if the result shows it.
    pub fn shown(&self, finding: &Finding) -> Option<usize> {
        finding.held.filter(|index| self.kept.contains_key(index))
    }

    /// The shown finding that most of the others are like, and of several such the last.
    pub fn example(&self, group: usize, cause: usize) -> Option<&'k Finding> {
        let all = self.findings(&self.groups[group].causes[cause]);
        let (shown, others): (Vec<_>, Vec<_>) = all.partition(|finding| self.shown(finding).is_some());
        let likeness = |shown: &&Finding| {
            let count = |is_like: &dyn Fn(&Finding) -> bool| {
                others.iter().take(MAX_PLACES * MAX_LISTED).filter(|other| is_like(other)).count()
            };
            (
                count(&|other| other.message == shown.message),
                count(&|other| other.wording == shown.wording),
                shown.title.number,
            )
        };
        shown.into_iter().max_by_key(likeness)
    }

    /// `None` if all findings of the cause are shown, or none is.
    pub fn census(&self, group: usize, cause: usize, depth: Depth) -> Option<Census> {
        let example = self.example(group, cause)?;
        let (group, all) = (&self.groups[group], self.findings(&self.groups[group].causes[cause]));
        let others: Vec<&Finding> = all.clone().filter(|finding| self.shown(finding).is_none()).collect();
        let count = others.iter().map(|finding| finding.count).sum();
        let (mut values, mut other_values) = (Vec::new(), 0);
        if others
            .iter()
            .any(|other| other.message != example.message && (example.code.is_none() || depth >= Depth::Values))
        {
            if depth >= Depth::Values {
                values = Differences::between(all.filter_map(|finding| finding.message.as_deref()))
                    .count(&others, MAX_LISTED);
            }
            other_values = count - values.iter().map(|value| value.count).sum::<u64>();
        }
        let files =
            if depth >= Depth::Files { self.places(group, &others, depth == Depth::Places) } else { Vec::new() };
        (count > 0).then(|| Census {
            noun: group.noun,
            count,
            cause: self.code(example),
            is_alike: example.message.as_ref().is_some_and(|message| !message.is_empty()),
            values,
            other_values,
            files,
        })
    }

    /// `None` if it would tell nothing new. `has_files` says whether a cause's own census has its files.
    pub fn total(&self, group: usize, has_files: impl Fn(usize) -> bool, more_chars: usize) -> Option<Total> {
        let group = &self.groups[group];
        let is_hidden = |finding: &Finding| self.shown(finding).is_none();
        let causes = || group.causes.iter().map(|cause| self.findings(cause));
        let unshown: Vec<_> = causes().filter(|cause| cause.clone().all(is_hidden)).collect();
        let is_told = causes().enumerate().all(|(index, mut cause)| has_files(index) || !cause.any(is_hidden))
            && unshown.is_empty();
        if !causes().flatten().any(is_hidden) || (is_told && group.causes.len() == 1) {
            return None;
        }
        let all: Vec<&Finding> = causes().flatten().collect();
        // The tool's own total is the one to trust.
        let has_verdict = self.kept.keys().any(|&index| {
            self.reading.line(index).role == Some(LineRole::Verdict)
                && all.first().is_some_and(|it| self.rule(&it.title) == self.rule(self.reading.line(index)))
        });
        if is_told && has_verdict {
            return None;
        }
        let files = self.places(group, &all, false);
        let file_count = files.iter().filter(|file| !file.path.is_empty()).count() as u64;
        let (under, files) = if is_told {
            Default::default()
        } else {
            shortened(files, more_chars + self.chars / if group.is_work { FILES_ONE_IN } else { 2 * UNSHOWN_ONE_IN })
        };

        let named = unshown
            .iter()
            .filter_map(|cause| Some((self.name(cause.clone().next()?), cause.clone().map(|it| it.count).sum())));
        let mut named: Vec<Tally> = counted(named).into_iter().map(|(label, count)| Tally { count, label }).collect();
        let (all_unshown, mut room) = (named.iter().map(|it| it.count).sum::<u64>(), self.chars / UNSHOWN_ONE_IN);
        named.retain(|it| {
            !it.label.is_empty() && room.checked_sub(it.label.len() + 6).inspect(|left| room = *left).is_some()
        });
        let other_unshown = all_unshown - named.iter().map(|it| it.count).sum::<u64>();
        Some(Total {
            noun: group.noun,
            count: all.iter().map(|it| it.count).sum(),
            file_count,
            files,
            under,
            unshown: named,
            other_unshown,
        })
    }

    fn rule(&self, line: &Line) -> Option<usize> {
        self.reading.table(line).map(|by| by.rule)
    }

    /// The tool's code, or the type of an exception.
    fn code(&self, finding: &Finding) -> Option<String> {
        finding.code.as_deref().map(String::from).or_else(|| {
            let message = finding.message.as_deref()?;
            let names = Tokens::new(message.as_bytes()).take(3).filter(|token| token.kind == Kind::Name);
            let mut names = names.filter_map(|token| message.get(token.start..token.end));
            names.find(|name| self.reading.vocabulary.type_tone(name.as_bytes()).is_some()).map(String::from)
        })
    }

    fn name(&self, finding: &Finding) -> String {
        let message = || {
            finding
                .message
                .as_deref()
                .filter(|message| !message.is_empty())
                .map(|message| format!("\"{}\"", clipped(message, NAME_CHARS)))
        };
        finding.code.as_deref().map(String::from).or_else(message).unwrap_or_default()
    }

    /// In the order of the output. Empty if no file or test is known.
    fn places(&self, group: &Group, findings: &[&Finding], has_each: bool) -> Vec<FileCount> {
        // Equal texts are shared, so their addresses tell them apart.
        let address = |text: &Option<Arc<str>>| text.as_ref().map(|text| text.as_ptr());
        let mut tasks = group.causes.iter().flat_map(|cause| self.findings(cause)).map(|it| address(&it.task));
        let has_tasks = tasks.next().is_some_and(|first| tasks.take(4096).any(|task| task != first));
        let (mut files, mut known) = (Vec::<(FileCount, Vec<&Finding>)>::new(), FxHashMap::default());
        for run in
            findings.chunk_by(|it, next| [&it.file, &it.task].map(address) == [&next.file, &next.task].map(address))
        {
            let key = run[0].file.as_ref().map(|file| (file, run[0].task.as_ref().filter(|_| has_tasks)));
            let place = *known
                .entry(key.map(|(file, task)| (file.as_ptr(), task.map(|task| task.as_ptr()))))
                .or_insert(files.len());
            if place == files.len() {
                let path = key.map(|(file, task)| task.map_or(file.to_string(), |task| format!("{task}: {file}")));
                files.push((FileCount { path: path.unwrap_or_default(), ..FileCount::default() }, Vec::new()));
            }
            files[place].0.count += run.iter().map(|finding| finding.count).sum::<u64>();
            files[place].1.extend(run.iter().filter(|_| has_each));
        }
        let is_of_tests = matches!(group.noun, Noun::FailedTest | Noun::FlakyTest);
        for (file, own) in files.iter_mut().filter(|(file, own)| has_each && file.count == own.len() as u64) {
            if is_of_tests && findings.len() <= MAX_PLACES {
                let name = |it: &&Finding| Some(clipped(it.test_name(&self.reading.vocabulary)?, 2 * NAME_CHARS));
                file.tests = own.iter().map(name).collect::<Option<_>>().unwrap_or_default();
                // A file that could not be loaded is its own name.
                file.tests.retain(|test| *test != file.path);
            } else if !is_of_tests && own.len() <= MAX_PLACES && !file.path.is_empty() {
                file.lines = own.iter().map(|it| it.line).collect::<Option<_>>().unwrap_or_default();
            }
        }
        files.sort_by_key(|(file, _)| file.path.is_empty());
        let is_telling = files.iter().any(|(file, _)| !file.path.is_empty() || !file.tests.is_empty());
        files.into_iter().map(|(file, _)| file).filter(|_| is_telling).collect()
    }
}

/// The files within so many characters: as they are, without their common folder, or else by ever higher folders.
fn shortened(files: Vec<FileCount>, chars: usize) -> (String, Vec<FileCount>) {
    let size = |paths: &[(String, u64)]| paths.iter().map(|(path, _)| path.len() + 7).sum::<usize>();
    let mut paths = counted(files.into_iter().map(|file| (file.path, file.count)));
    let mut under = String::new();
    if size(&paths) > chars / 2 {
        let named = || paths.iter().map(|(path, _)| path.as_str()).filter(|path| !path.is_empty());
        let first = named().next().unwrap_or_default();
        let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
        under = folders
            .find(|folder| folder.len() >= LONG_FOLDER_BYTES && named().all(|path| path.starts_with(folder)))
            .unwrap_or_default()
            .into();
        paths.iter_mut().for_each(|(path, _)| *path = path.strip_prefix(&under).unwrap_or_default().into());
    }
    // The fullest files keep their names, in the room that the folders of all leave.
    let by_folder = |paths: &[(String, u64)], depth: usize| {
        let folder =
            |path: &str| path.match_indices('/').take(depth).last().map_or("", |(at, _)| &path[..=at]).to_owned();
        counted(paths.iter().map(|(path, count)| (folder(path), *count)))
    };
    if size(&paths) > chars {
        let deepest = paths.iter().map(|(path, _)| path.matches('/').count()).max().unwrap_or(0);
        let depth = (1..=deepest).rfind(|&depth| size(&by_folder(&paths, depth)) <= chars * 2 / 3).unwrap_or(1);
        let mut room = chars.saturating_sub(size(&by_folder(&paths, depth)));
        let fits = |path: &&(String, u64)| {
            room.checked_sub(size(std::slice::from_ref(path))).inspect(|left| room = *left).is_some()
        };
        let others = paths.split_off(paths.iter().take_while(fits).count());
        paths.extend(by_folder(&others, depth));
    }
    let mut elsewhere = 0;
    while size(&paths) > chars {
        elsewhere += paths.drain(paths.len() * 9 / 10..).map(|(_, count)| count).sum::<u64>();
    }
    let mut paths = counted(paths.into_iter().chain((elsewhere > 0).then(|| (String::new(), elsewhere))));
    paths.sort_by_key(|(path, _)| path.is_empty());
    (under, paths.into_iter().map(|(path, count)| FileCount { path, count, ..FileCount::default() }).collect())
}
