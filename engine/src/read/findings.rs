//! Every error and warning of an output, with its parts. They outlive their lines, so that counts of them are true.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conventions::{heading_file, leading_line, subject_file};
use super::labeller::Labeller;
use super::line::Line;
use super::pool::Pool;
use super::tone::{Tone, Vocabulary};
use crate::rule::pattern::{Mark, Part};
use crate::rule::{Keep, LineRole};
use crate::text::tokens::{Kind, Tokens, hash, mix};
use crate::text::{Number, Place, has_extension};

/// Past this, those whose lines are gone are merged: by file, then by cause, and at last by tone.
const MAX_FINDINGS: usize = 16_000;
const MAX_TEXT_BYTES: usize = 240;
/// The lines of a message in which its values are looked for.
const MAX_MESSAGES: usize = 3;
/// The lines below a title in which its place is looked for.
const PLACE_REACH: usize = 12;
/// With more causes than this among chains of errors, those that end alike are one.
const MAX_CHAINS: usize = 6;
const OPENING_WORDS: usize = 4;
/// Reports remembered, to know one that is printed again.
const MAX_SEEN: usize = 1 << 17;

#[derive(Clone)]
pub struct Finding {
    /// Its first line.
    pub title: Line,
    /// Where that is held, once the output has ended.
    pub held: Option<usize>,
    /// How many it stands for. One that stands for several has no message, line or test.
    pub count: u64,
    /// The same for all with one code, or else with one wording.
    pub cause: u64,
    /// Of its message.
    pub wording: u64,
    /// How serious its first line sounds, where a rule may have said otherwise.
    pub sounds: Tone,
    /// The tool's own name for the cause, such as `TS2322`.
    pub code: Option<Arc<str>>,
    /// Without its place.
    pub message: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u64>,
    /// The numbers of the lines that give its message and its place.
    pub said_by: Option<u64>,
    pub placed_by: Option<u64>,
    pub is_test: bool,
    /// The line that names its test, or the part of it that a rule has marked.
    pub test: Option<Arc<str>>,
    is_name_marked: bool,
    pub task: Option<Arc<str>>,
    /// It is an earlier one printed again, or only says that others failed.
    pub is_recap: bool,
    /// If it tells of several errors, each with its own frames.
    last_of_chain: Option<Box<Link>>,
}

/// One error of a chain.
#[derive(Clone)]
struct Link {
    wording: u64,
    message: Arc<str>,
    said_by: u64,
}

impl Finding {
    pub fn test_name(&self, vocabulary: &Vocabulary) -> Option<&str> {
        self.test.as_deref().map(|line| if self.is_name_marked { line } else { test_name(line, vocabulary) })
    }
}

/// A line that names a test, without the marks, counters and words of failure around the name, or its duration.
pub fn test_name<'l>(line: &'l str, vocabulary: &Vocabulary) -> &'l str {
    let is_mark = |word: &str| !word.contains(char::is_alphabetic);
    let is_outcome = |word: &str| {
        let is_set_apart = !word.contains(char::is_lowercase) || word.ends_with([':', ')', ']']);
        is_set_apart && word.len() <= 10 && vocabulary.hear(word.as_bytes(), 0).tone > Tone::Warning
    };
    let is_duration = |word: &str| {
        word.starts_with(['(', '[']) && word[1..].starts_with(|it: char| it.is_ascii_digit())
            || ["ms)", "s)", "ms]"].contains(&word)
            || word.ends_with("%]")
    };
    let mut name = line.trim();
    while let Some((_, rest)) = name.split_once(' ').filter(|(word, _)| is_mark(word) || is_outcome(word)) {
        name = rest.trim_start();
    }
    while let Some((rest, _)) = name
        .rsplit_once(' ')
        .filter(|(_, word)| !word.contains(char::is_alphanumeric) || is_duration(word) || is_outcome(word))
    {
        name = rest.trim_end();
    }
    name
}

#[derive(Default)]
pub struct Findings {
    all: Vec<Finding>,
    texts: FxHashSet<Arc<str>>,
    /// The line on which each report last began.
    seen: FxHashMap<u64, u64>,
    last_seen: u64,
    /// The numbers of the last line that was examined, and of the last verdict up to there.
    examined: u64,
    verdict: u64,
}

/// A file, a line of it, and the held line that says so.
struct Placed<'p> {
    file: &'p [u8],
    line: Option<u64>,
    index: usize,
}

impl Findings {
    /// Enters the diagnostics of the pool that have ended.
    pub fn enter(&mut self, pool: &mut Pool, labeller: &mut Labeller, vocabulary: &Vocabulary) {
        self.verdict = 0;
        self.enter_latest(0, pool, labeller, vocabulary);
    }

    /// The same for the lines that have come since the last call, and for those from the index `from` on.
    pub fn enter_latest(&mut self, from: usize, pool: &mut Pool, labeller: &mut Labeller, vocabulary: &Vocabulary) {
        let fresh = pool.held.iter().rev().take_while(|held| held.line.number > self.examined).count();
        let mut lines = Vec::new();
        for index in from.min(pool.held.len() - fresh)..pool.held.len() {
            let line = &mut pool.held[index].line;
            self.examined = line.number;
            if line.role == Some(LineRole::Verdict) {
                self.verdict = line.number;
            }
            if let Some(diagnostic) = line.diagnostic.as_mut().filter(|it| it.ordinal > 0 && !it.is_entered) {
                diagnostic.is_entered = true;
                lines.splice(.., pool.lines_of(index));
                let finding = self.read(&mut Parts { pool, labeller, vocabulary, title: index, lines: &lines });
                self.all.push(finding);
            }
        }
    }

    fn read(&mut self, parts: &mut Parts) -> Finding {
        let (pool, title) = (parts.pool, parts.pool.held[parts.title].line);
        let diagnostic = title.diagnostic.unwrap_or_default();
        let marked = parts.lines().find(|&index| parts.line(index).mark == Some(Mark::Test));
        let named = marked.or((title.role == Some(LineRole::Failure)).then_some(parts.title));
        let messages = parts.messages();
        let placed = parts.place(named, &messages);
        let wrapped = parts
            .lines()
            .take(3)
            .filter(|&index| parts.line(index).keep == Some(Keep::Should) && parts.line(index).role.is_none())
            .last();
        let states_cause = |&index: &usize| parts.labeller.states(parts.line(index).table, Part::Cause);
        let stated = parts.lines().filter(|_| named.is_none()).find(states_cause);
        let stating =
            [stated, Some(parts.title), messages.last().copied().filter(|&last| last != parts.title), wrapped];
        let code =
            stating.into_iter().flatten().filter(|_| named.is_none()).find_map(|index| parts.group(index, Part::Cause));
        let name = named.and_then(|index| parts.group(index, Part::Name));
        let test = name.or(named.map(|index| pool.body(index)));
        let task = title.writer.and_then(|_| parts.labeller.writer_of(pool.text(parts.title)));
        let message = messages
            .iter()
            .map(|&index| without_place(pool.body(index), title.header.is_some()))
            .collect::<Vec<_>>()
            .join(&b' ');

        let wording = messages.iter().filter_map(|&index| parts.line(index).wording).fold(0, mix);
        let is_told_apart = matches!(messages[..], [only] if named.is_some() && only != parts.title && (only < parts.title || Place::all(pool.body(only)).next().is_some_and(|it| it.span.start == 0)));
        let worded = match pool.find(title.header, parts.title) {
            _ if is_told_apart || messages.is_empty() => wording,
            // A bare name is what its heading says.
            Some(header) if !title.has_words && named.is_none() => {
                mix(diagnostic.cause, parts.line(header).wording.unwrap_or(0))
            }
            // A word of trouble in a program's chatter is mostly part of a name that it goes through.
            _ if diagnostic.tone == Tone::Trouble && placed.is_none() => {
                opening(pool.body(parts.title)).unwrap_or(diagnostic.cause)
            }
            _ => diagnostic.cause,
        };
        let file = placed.as_ref().map(|placed| placed.file);
        let place_text = placed.as_ref().map(|placed| pool.body(placed.index));
        let texts = [task, place_text, test, Some(pool.body(parts.title)), Some(&message[..])];
        let report = texts.into_iter().flatten().fold(0, |all, text| mix(all, hash(text.trim_ascii())));
        if self.seen.len() >= MAX_SEEN {
            self.seen.clear();
        }
        // A linter may report one thing twice in a row, and a program may log it any number of times.
        let earlier = self.seen.insert(report, title.number).filter(|_| self.last_seen != report);
        // A header's warning counts for each file that includes it, but not again in a closing summary.
        let is_again = earlier.is_some_and(|earlier| diagnostic.tone == Tone::Error || earlier < self.verdict);
        self.last_seen = report;
        let is_of_others = named.is_some() && parts.lines().any(|index| parts.line(index).mark == Some(Mark::Status));
        Finding {
            title,
            held: None,
            count: 1,
            wording,
            sounds: if title.keep == Some(Keep::Should) || title.role == Some(LineRole::Warning) {
                parts.vocabulary.hear(pool.body(parts.title), 0).tone
            } else {
                diagnostic.tone
            },
            said_by: messages.first().map(|&index| parts.line(index).number),
            cause: mix(code.map_or(worded, hash), diagnostic.tone as u64),
            code: code.map(|code| self.share(code)),
            message: Some(self.share(&message)),
            file: file.map(|file| self.share(file)),
            line: placed.as_ref().and_then(|placed| placed.line),
            placed_by: placed.as_ref().map(|placed| parts.line(placed.index).number),
            is_test: named.is_some(),
            test: test.map(|test| self.share(test)),
            is_name_marked: name.is_some(),
            last_of_chain: parts.last_of_chain().map(|index| {
                let (line, message) = (parts.line(index), self.share(&without_place(pool.body(index), false)));
                Box::new(Link { wording: mix(0, line.wording.unwrap_or(0)), message, said_by: line.number })
            }),
            task: task.map(|task| self.share(task)),
            is_recap: is_of_others
                || is_again
                    && diagnostic.is_ruled
                    && (named.is_some() || (file.is_some() && !diagnostic.has_frames) || parts.is_tools_own()),
        }
    }

    fn share(&mut self, text: &[u8]) -> Arc<str> {
        let whole = String::from_utf8_lossy(text.trim_ascii());
        let text = &whole[..whole.floor_char_boundary(MAX_TEXT_BYTES)];
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            self.texts.insert(text.clone());
            text
        })
    }

    /// Keeps them within their bounds, once the pool has been thinned.
    pub fn shrink(&mut self, pool: &Pool) {
        if self.all.len() < MAX_FINDINGS + pool.held.len() {
            return;
        }
        let held: Vec<_> = self.all.extract_if(.., |it| pool.index_of(it.title.number).is_some()).collect();
        let forgetting: [fn(&mut Finding); 3] = [
            |it| (it.message, it.line, it.test, it.last_of_chain) = (None, None, None, None),
            |it| (it.file, it.task) = (None, None),
            |it| (it.cause, it.code) = (0, None),
        ];
        for forget in forgetting {
            if self.all.len() > MAX_FINDINGS / 2 {
                self.all.iter_mut().for_each(forget);
                merge(&mut self.all);
            }
        }
        self.all.splice(..0, held);
        self.texts.retain(|text| Arc::strong_count(text) > 1);
    }

    pub fn finish(mut self, pool: &Pool) -> Vec<Finding> {
        self.all.iter_mut().for_each(|finding| finding.held = pool.index_of(finding.title.number));
        self.all.sort_by_key(|finding| finding.title.number);
        self.unite_paths();
        self.unite_chains();
        self.all
    }

    /// One fault in a handler follows all sorts of errors, and would make a cause of each.
    fn unite_chains(&mut self) {
        let (chains, others): (Vec<_>, Vec<_>) = self.all.iter_mut().partition(|it| it.last_of_chain.is_some());
        if chains.iter().map(|it| it.cause).collect::<FxHashSet<_>>().len() <= MAX_CHAINS {
            return;
        }
        let causes: FxHashMap<_, _> = others.iter().map(|it| (it.wording, it.cause)).collect();
        for it in chains.into_iter().filter(|it| it.code.is_none()) {
            let Some(Link { wording, message, said_by }) = it.last_of_chain.take().map(|link| *link) else { continue };
            it.cause = causes.get(&wording).copied().unwrap_or(wording);
            (it.wording, it.message, it.said_by) = (wording, Some(message), Some(said_by));
        }
    }

    /// A tool may write one file both with and without the working folder.
    fn unite_paths(&mut self) {
        let files: FxHashSet<Arc<str>> = self.all.iter().filter_map(|finding| finding.file.clone()).collect();
        for file in self.all.iter_mut().filter_map(|it| it.file.as_mut()).filter(|file| file.starts_with('/')) {
            let mut ends = file.match_indices('/').map(|(at, _)| &file[at + 1..]).filter(|end| end.contains('/'));
            if let Some(relative) = ends.find_map(|end| files.get(end)) {
                *file = relative.clone();
            }
        }
    }
}

/// In place, since a copy would be megabytes.
fn merge(findings: &mut Vec<Finding>) {
    let mut places = FxHashMap::default();
    for index in 0..findings.len() {
        let (it, free) = (&findings[index], places.len());
        let kind = (it.title.table, it.title.diagnostic.map(|it| it.tone as u8), it.is_test, it.is_recap);
        // Equal texts are shared.
        let [file, task] = [&it.file, &it.task].map(|text| text.as_ref().map(|text| text.as_ptr()));
        match *places.entry((kind, it.cause, file, task)).or_insert(free) {
            place if place < free => findings[place].count += it.count,
            _ => findings.swap(free, index),
        }
    }
    findings.truncate(places.len());
}

/// A hash of the first words of a line, and of how many it has.
fn opening(text: &[u8]) -> Option<u64> {
    let words: Vec<u64> =
        Tokens::new(text).filter(|token| token.kind == Kind::Word).map(|token| token.hash(text)).collect();
    Some(
        words
            .split_last()
            .filter(|_| words.len() > OPENING_WORDS)?
            .1
            .iter()
            .take(OPENING_WORDS)
            .copied()
            .fold(words.len() as u64, mix),
    )
}

fn without_place(text: &[u8], is_under_heading: bool) -> Vec<u8> {
    let text = &text[..text.len().min(2 * MAX_TEXT_BYTES)];
    let leading =
        || leading_line(text).filter(|_| is_under_heading).map(|(_, end)| 0..end).or_else(|| subject_file(text));
    let span = Place::all(text).next().map(|place| place.span).or_else(leading).unwrap_or_default();
    let rest = &text[span.end..];
    let text = [&text[..span.start], rest.strip_prefix(b":").unwrap_or(rest)].concat();
    // A log's time of day, and padding, differ between messages that are the same.
    let is_time = |word: &[u8]| word[0].is_ascii_digit() && Tokens::new(word).any(|token| token.kind == Kind::Time);
    text.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty() && !is_time(word))
        .collect::<Vec<_>>()
        .join(&b' ')
}

/// Finds the parts of the diagnostic that starts at `title`.
struct Parts<'p, 'l, 'c> {
    pool: &'p Pool,
    labeller: &'l mut Labeller<'c>,
    vocabulary: &'p Vocabulary,
    title: usize,
    lines: &'p [usize],
}

impl<'p> Parts<'p, '_, '_> {
    fn line(&self, index: usize) -> &'p Line {
        &self.pool.held[index].line
    }

    fn lines(&self) -> impl Iterator<Item = usize> + use<'p> {
        self.lines.iter().copied()
    }

    /// Whether a tool reports it. A trace may be logged again and again.
    fn is_tools_own(&self) -> bool {
        self.line(self.title).table.is_some_and(|table| !self.labeller.tables[table as usize].is_runner)
    }

    fn group(&mut self, index: usize, part: Part) -> Option<&'p [u8]> {
        let line = self.line(index);
        let text = self.pool.text(index).get(line.body.into()..)?;
        Some(&text[self.labeller.part(line.table, part, text)?])
    }

    /// A test's name says nothing of its fault. Without a word of alarm, the first text below it has to.
    fn messages(&self) -> Vec<usize> {
        let is_named = self.line(self.title).role == Some(LineRole::Failure);
        let below = || self.lines().filter(|&index| index != self.title && self.line(index).mark != Some(Mark::Test));
        let stated = below().filter(|&index| self.line(index).is_message());
        let mut messages: Vec<usize> =
            Some(self.title).filter(|_| !is_named).into_iter().chain(stated).take(MAX_MESSAGES).collect();
        // Of messages that each have a place, the last is the failure, and the others are what the test logged.
        let is_logged =
            |&index: &usize| Place::all(self.pool.body(index)).next().is_some_and(|place| place.span.start == 0);
        if is_named && messages.len() == MAX_MESSAGES && messages.iter().all(is_logged) {
            return below().filter(|&index| self.line(index).is_message()).last().into_iter().collect();
        }
        if messages.is_empty() {
            // What a test printed last is most likely why it failed.
            let texts = || below().filter(|&index| self.line(index).is_text());
            let printed =
                texts().take_while(|&index| index < self.title).filter(|&index| !self.line(index).is_continuation());
            messages.extend(texts().find(|&index| index > self.title).or(printed.last()));
        }
        messages
    }

    /// The last message that names a type of error and has a frame between it and an earlier one that does.
    fn last_of_chain(&self) -> Option<usize> {
        let names_type = |index: usize| {
            let (text, is_type) = (self.pool.body(index), |name| self.vocabulary.type_tone(name) == Some(Tone::Error));
            Tokens::new(text).take(3).any(|token| is_type(&text[token.start..token.end]))
        };
        let (mut has_error, mut has_frame, mut last) = (false, false, None);
        for index in self.lines() {
            has_frame |= has_error && self.line(index).is_place();
            if self.line(index).is_message() && names_type(index) {
                last = Some(index).filter(|_| has_frame).or(last);
                (has_error, has_frame) = (true, false);
            }
        }
        last
    }

    fn place_in(&mut self, index: usize) -> Option<Placed<'p>> {
        let text = self.pool.body(index);
        let text = &text[..text.len().min(4 * MAX_TEXT_BYTES)];
        if let Some(file) = self.group(index, Part::File) {
            let line = self.group(index, Part::Line).and_then(|digits| Number::at(digits, 0));
            return Some(Placed { file, line: line.map(|line| line.value), index });
        }
        let place = Place::all(text).next()?;
        // An object file or a package may stand before the source file.
        let path = &text[place.path];
        let file = &path[memchr::memrchr(b':', path).filter(|&colon| colon > 1).map_or(0, |colon| colon + 1)..];
        has_extension(file).then_some(Placed { file, line: Some(place.line.value), index })
    }

    /// In its title, in a frame, in a heading above it, or on a line below.
    fn place(&mut self, named: Option<usize>, messages: &[usize]) -> Option<Placed<'p>> {
        let (pool, title) = (self.pool, self.title);
        let frames: Vec<usize> = self.lines().filter(|&index| self.line(index).is_own_frame()).collect();
        // The frame that failed is next to the message, on either side. The test's own is at the other end.
        let is_message_last = messages.last() > frames.last();
        let mut ends = if is_message_last { [frames.last(), frames.first()] } else { [frames.first(), frames.last()] };
        let is_of_test = |index: &usize| {
            [&b"test"[..], b"Test", b"spec"].iter().any(|word| memchr::memmem::find(pool.body(*index), word).is_some())
        };
        if named.is_some() {
            ends = [frames.iter().find(|index| is_of_test(index)), ends[0]];
        }
        let stating =
            named.filter(|&named| named != title).into_iter().chain([title]).chain(ends.into_iter().flatten().copied());
        let is_minor_frame = |&index: &usize| self.line(index).role == Some(LineRole::Frame) && named.is_none();
        let minor = self.lines().find(is_minor_frame);
        let placed = stating.chain(minor).find_map(|index| self.place_in(index));
        placed.or_else(|| self.place_above()).or_else(|| {
            let below: Vec<usize> = messages
                .iter()
                .copied()
                .chain(self.lines())
                .filter(|&index| index != title && !self.line(index).is_place() && !self.line(index).is_noise())
                .take(PLACE_REACH)
                .collect();
            let subject = || {
                subject_file(pool.body(title)).map(|file| Placed {
                    file: &pool.body(title)[file],
                    line: None,
                    index: title,
                })
            };
            subject().or_else(|| below.into_iter().find_map(|index| self.place_in(index)))
        })
    }

    fn place_above(&mut self) -> Option<Placed<'p>> {
        let index = self.pool.find(self.line(self.title).header, self.title)?;
        let (heading, title) = (self.pool.body(index), self.pool.body(self.title));
        let own_line =
            self.group(self.title, Part::Line).and_then(|digits| Number::at(digits, 0)).map(|line| line.value);
        let own_line = own_line.or_else(|| leading_line(title).map(|(line, _)| line));
        let placed = self
            .place_in(index)
            .or_else(|| Some(Placed { file: &heading[heading_file(heading)?], line: None, index }))?;
        Some(Placed { line: own_line.or(placed.line), ..placed })
    }
}
