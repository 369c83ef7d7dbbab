//! Divides the lines of one finding by how much they tell.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FEW, Kind, Ranker, Why};
use crate::read::tone::Tone;
use crate::rule::Keep;
use crate::rule::pattern::Mark;
use crate::text::Place;

/// Of messages, and of the lines that a rule wants. Any more are a diff or a log.
const MAX_STATED: usize = 14;
/// A finding of more lines holds a log, a dump or a deep trace.
const LONG_LINES: usize = 40;
/// Plain lines this near to a message or a frame are the failing source, and those this near its surroundings.
const SOURCE_REACH: usize = 3;
const NEAR_REACH: usize = 12;
/// So many lines of one template tell what all of them do.
const MAX_ALIKE: usize = 4;

/// Each list has only what those before it lack.
#[derive(Default)]
pub(super) struct Example {
    pub title: usize,
    /// What went wrong, and where.
    pub core: Vec<usize>,
    /// The other messages, the failing source, the user's own frames and the fix.
    pub excerpt: Vec<usize>,
    /// In a long finding, what else sounds like a fault. Each may be a cause of its own.
    pub alarms: Vec<usize>,
    /// What a test logged before the lines of its failure, the latest first.
    pub log: Vec<usize>,
    /// Other lines that no rule has made little of, the nearest first.
    pub near: Vec<usize>,
    /// Library frames, dumps and the like, the nearest first.
    pub spare: Vec<usize>,
}

impl Ranker<'_, '_> {
    /// `None` if its lines are no longer held.
    pub(super) fn example(&self, finding: usize) -> Option<Example> {
        let finding = &self.reading.findings[finding];
        let title = finding.held?;
        let lines = self.without_repeated_frames(self.reading.lines_of(title));
        let with = |is_it: &dyn Fn(usize) -> bool| {
            lines.iter().copied().filter(|&index| index != title && is_it(index)).collect::<Vec<_>>()
        };
        let mut messages = with(&|index| self.line(index).is_message());
        let last = messages.last().copied();
        let is_long = lines.len() > LONG_LINES;
        let mut seen = FxHashSet::default();
        messages.retain(|&index| !is_long || seen.insert(self.body(index)) || Some(index) == last);
        // A test that logs its way tells of its failure in its last messages, or in alarming words.
        let is_log =
            (is_long || lines.len() > 3 * messages.len()) && messages.len() > FEW / 2 && self.is_log(&messages);
        let ending = last.filter(|_| is_log).map_or(0..0, |last| last.saturating_sub(SOURCE_REACH)..last + 1);
        let is_alarming = |index: usize| self.line(index).tone >= Tone::Trouble && self.alike(index) <= 2 * FEW;
        let all_messages = messages.clone();
        let is_logged = |index: usize| {
            let above = all_messages[..all_messages.partition_point(|&message| message <= index)].last();
            index < ending.start && !is_alarming(index) && !above.copied().is_some_and(is_alarming)
        };
        let latest = messages.iter().rev().take(FEW / 2).copied().min();
        messages.retain(|&index| Some(index) >= latest && self.line(index).ordinal <= 1 || !is_logged(index));
        let frames = with(&|index| self.line(index).is_own_frame() && self.line(index).mark != Some(Mark::Test));

        let said = finding.said_by.and_then(|number| self.reading.pool.index_of(number));
        let placed = finding.placed_by.and_then(|number| self.reading.pool.index_of(number));
        let named = with(&|index| self.line(index).mark == Some(Mark::Test)).first().copied();
        let frame_above = frames.iter().copied().rfind(|&index| Some(index) < last);
        let failing = frames
            .iter()
            .copied()
            .find(|&index| messages.first() < Some(&index))
            .filter(|_| frame_above.is_none() || finding.is_test)
            .or(frame_above);
        let mut core: Vec<usize> = [Some(title), said, messages.first().copied(), last, placed, named, failing]
            .into_iter()
            .flatten()
            .collect();
        let introduced = |index: usize| {
            let next = lines.iter().copied().find(|&next| next > index && !self.line(next).is_blank)?;
            Some(next).filter(|&next| self.body(index).trim_ascii_end().ends_with(b":") && self.line(next).is_text())
        };
        core.extend(
            core.iter()
                .filter(|&&index| index == title || self.line(index).is_message())
                .filter_map(|&index| introduced(index))
                .collect::<Vec<_>>(),
        );

        let telling = self.telling_frames(&frames);
        let is_anchor =
            |index| core.contains(&index) || telling.contains(&index) || (!is_long && messages.contains(&index));
        let distances = self.distances(&lines, is_anchor);
        let mut texts = FxHashSet::default();
        let mut seen: FxHashMap<Option<u64>, usize> = FxHashMap::default();
        let mut by_distance: Vec<(usize, usize)> = distances.into_iter().zip(lines.iter().copied()).collect();
        by_distance.sort_unstable();
        let mut example = Example { title, ..Example::default() };
        let (mut stated, mut wanted) = (0, 0);
        for (distance, index) in by_distance.into_iter().filter(|(_, index)| !core.contains(index)) {
            let line = self.line(index);
            let alike = *seen.entry(line.wording).and_modify(|count| *count += 1).or_insert(1);

            let count = |count: &mut usize| std::mem::replace(count, *count + 1) < MAX_STATED;
            let is_again = is_long && !texts.insert(self.body(index)) && distance > SOURCE_REACH;
            let list = match line.keep {
                _ if line.is_blank || line.is_noise() => continue,
                _ if line.mark == Some(Mark::Fix) => &mut example.excerpt,
                _ if telling.contains(&index) => &mut example.excerpt,
                _ if messages.contains(&index) && count(&mut stated) => &mut example.excerpt,
                _ if ending.contains(&index) => &mut example.excerpt,
                _ if is_again => &mut example.spare,
                _ if is_logged(index) => continue,
                Some(Keep::Should | Keep::Must) if (!is_long || distance <= NEAR_REACH) && count(&mut wanted) => {
                    &mut example.excerpt
                }
                Some(Keep::May) => &mut example.spare,
                _ if line.is_own_frame() => &mut example.near,
                _ if line.is_place() => &mut example.spare,
                _ if alike > MAX_ALIKE && self.in_flood[index] => &mut example.spare,
                None if is_long && is_alarming(index) && line.ordinal == 1 && example.alarms.len() < FEW / 2 => {
                    &mut example.alarms
                }
                None if distance <= SOURCE_REACH
                    || (line.tone >= Tone::Warning && line.ordinal == 1 && count(&mut stated)) =>
                {
                    &mut example.excerpt
                }
                _ if distance <= NEAR_REACH || self.alike(index) <= FEW || line.ordinal == 1 => &mut example.near,
                _ => &mut example.spare,
            };
            list.push(index);
        }
        let log = lines.iter().rev().copied().filter(|&index| index < ending.start && !self.line(index).is_noise());
        Some(Example { core, log: log.collect(), ..example })
    }

    /// Whether each message has a place of its own, as the lines of a log do.
    fn is_log(&self, messages: &[usize]) -> bool {
        messages.iter().all(|&index| Place::all(self.body(index)).next().is_some())
    }

    /// Says of an example's lines what they are, where they would otherwise count as a repeat.
    pub(super) fn introduce(&mut self, example: &Example, why: Why) {
        for index in self
            .reading
            .lines_of(example.title)
            .filter(|&index| self.lines[index].kind == Kind::Repeat)
            .collect::<Vec<_>>()
        {
            let line = self.line(index);
            self.lines[index].why =
                if index == example.title || (line.is_message() && why == Why::Error) { why } else { Why::Detail };
            self.lines[index].kind = if line.is_place() { Kind::Library } else { Kind::Context };
        }
        for &index in
            example.core.iter().chain(&example.excerpt).chain(&example.alarms).chain(&example.near).chain(&example.log)
        {
            self.lines[index].kind = Kind::Unknown;
        }
    }

    /// The frames at both ends, of all and of those that are not in one folder with many others, as a framework's are.
    fn telling_frames(&self, frames: &[usize]) -> Vec<usize> {
        let folder = |index: usize| {
            let path = Place::all(self.body(index)).next().map_or(&[][..], |place| &self.body(index)[place.path]);
            &path[..memchr::memrchr2(b'/', b'\\', path).unwrap_or(0)]
        };
        let mut counts: FxHashMap<&[u8], usize> = FxHashMap::default();
        frames.iter().for_each(|&index| *counts.entry(folder(index)).or_default() += 1);
        let is_framework = |index: usize| counts.len() > 1 && counts[folder(index)] > 2 * FEW;
        let own: Vec<usize> = frames.iter().copied().filter(|&index| !is_framework(index)).collect();
        let ends = |list: &[usize], first: usize, last: usize| {
            [&list[..first.min(list.len())], &list[list.len().saturating_sub(last)..]].concat()
        };
        [ends(frames, FEW / 2, 1), ends(&own, FEW, FEW / 2)].concat()
    }

    /// Recursion repeats its frames, and the source line under each.
    fn without_repeated_frames(&self, lines: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut seen, mut is_in_repeat) = (FxHashSet::default(), false);
        let fresh = lines.filter(|&index| {
            let (line, text) = (self.line(index), self.body(index));
            // What follows a frame's place may be an address.
            let end = Place::all(text).next().filter(|_| line.is_place()).map_or(text.len(), |place| place.span.end);
            is_in_repeat = !seen.insert(&text[..end]) && (line.is_place() || is_in_repeat && !line.is_message());
            !is_in_repeat
        });
        fresh.collect()
    }

    /// For each line, how many that are not blank lead to the nearest anchor.
    fn distances(&self, lines: &[usize], is_anchor: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut distances = vec![usize::MAX; lines.len()];
        // What explains a message stands below it more often than above.
        for (positions, step) in
            [(&mut (0..lines.len()) as &mut dyn Iterator<Item = usize>, 1), (&mut (0..lines.len()).rev(), 2)]
        {
            let mut distance = usize::MAX;
            for position in positions {
                let is_blank = self.line(lines[position]).is_blank;
                distance = if is_anchor(lines[position]) {
                    0
                } else {
                    distance.saturating_add(if is_blank { 0 } else { step })
                };
                distances[position] = distances[position].min(distance);
            }
        }
        distances
    }
}
