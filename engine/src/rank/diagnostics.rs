//! Values errors and warnings: each as a whole against the others, then the lines within it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{NEEDED, Ranker, Situation, USEFUL, Why, fading};
use crate::read::line::{Diagnostic, Line, Step};
use crate::read::scanner::MAX_INTERRUPTION;
use crate::read::tone::Tone;
use crate::rule::{Keep, LineRole};

/// Errors of one cause that are all shown, if they come from different places.
const FEW_PLACES: u64 = 12;
/// Errors of one cause that are all named, wherever they come from.
const FEW: u64 = 5;

/// With more errors than this, further places of one cause are not shown.
const MANY_ERRORS: usize = 40;

/// The least that a warning is worth which stands alone in a flood.
const SURPRISE: f32 = 62.0;

/// An error of at least this value is worth showing whole, up to so many lines.
const WHOLE: f32 = 70.0;
const MAX_WHOLE_LINES: usize = 60;

/// An error or warning with its held lines.
pub struct Anchor {
    pub lines: Range<usize>,
    pub diagnostic: Diagnostic,
    pub value: f32,
}

impl Ranker<'_, '_> {
    pub(super) fn rank_diagnostics(&mut self) -> Vec<Anchor> {
        let mut anchors = self.anchors();
        self.favour_odd_causes(&mut anchors);
        anchors.sort_by(|a, b| b.value.total_cmp(&a.value));
        // The better ones of a kind leave less to be learnt from the rest.
        let mut better = [0; Tone::Error as usize + 2];
        let mut important = self.limits.max_important_lines.unwrap_or(usize::MAX);
        for anchor in &mut anchors {
            let Diagnostic { tone, is_ruled, .. } = anchor.diagnostic;
            let is_sure = tone == Tone::Error && is_ruled;
            let rivals = &mut better[tone as usize + usize::from(is_sure)];
            let half = match tone {
                Tone::Error if is_sure && self.is_known_tool => 200.0,
                Tone::Error if is_sure => 25.0,
                Tone::Error => 14.0,
                Tone::Warning if self.errors == 0 => 40.0,
                _ => 8.0,
            };
            if self.line(anchor.lines.start).keep != Some(Keep::Must) {
                anchor.value *= fading(*rivals, half);
            }
            *rivals += 1;
            if important == 0 {
                anchor.value = 0.0;
            }
            important = important.saturating_sub(1);
        }
        if self.limits.max_important_lines.is_none() {
            self.favour_related_warnings(&mut anchors);
        }
        anchors.retain(|anchor| anchor.value >= USEFUL);
        anchors.iter().for_each(|anchor| self.rank_within(anchor));
        anchors
    }

    fn anchors(&mut self) -> Vec<Anchor> {
        let last = (0..self.scores.len()).rfind(|&index| self.line(index).wording.is_some());
        let end = last.map_or(0, |index| self.line(index).number);
        let mut anchors = Vec::new();
        for start in 0..self.scores.len() {
            let title = self.line(start);
            let Some(diagnostic) = title.diagnostic else { continue };
            let mut lines = start..start + 1;
            for index in (start + 1..self.scores.len()).take_while(|&index| self.line(index).diagnostic.is_none()) {
                if self.line(index).title == Some(title.number) {
                    lines.end = index + 1;
                } else if (index - lines.end) as u64 >= MAX_INTERRUPTION {
                    break;
                }
            }
            if diagnostic.ordinal > 1 {
                self.scores[lines.clone()].iter_mut().for_each(|score| score.why = Why::Repeat);
            }
            let lateness = fading(end.saturating_sub(self.line(lines.end - 1).number) as usize, 150.0);
            let doubt = match diagnostic.tone {
                _ if diagnostic.is_ruled || !self.is_list_item(start) => 1.0,
                Tone::Error => 0.6,
                _ => 0.4,
            };
            // An error with a stack was thrown, where one without may only report or quote another.
            let thrown =
                if diagnostic.has_frames && diagnostic.tone == Tone::Error && !self.is_known_tool { 1.12 } else { 1.0 };
            let value = self.weight(title, &diagnostic, lateness) * self.novelty(title, &diagnostic) * doubt * thrown;
            let is_surprise = title.keep.is_none() && !diagnostic.is_ruled && self.interrupts_flood(lines.clone());
            let value = if is_surprise { value.max(SURPRISE) } else { value };
            let value = if title.keep == Some(Keep::Must) { value.max(NEEDED + 5.0) } else { value };
            anchors.push(Anchor { lines, diagnostic, value });
        }
        anchors
    }

    /// What the first diagnostic of its cause is worth. `lateness` is 1 at the end of the output.
    fn weight(&self, title: &Line, diagnostic: &Diagnostic, lateness: f32) -> f32 {
        use Situation::{Explained, Failure, Success};
        // A run that failed most likely failed last, and what it survived earlier is less telling.
        let late = |least: f32, most: f32| least + (most - least) * lateness;
        let base = match (diagnostic.tone, self.situation) {
            (Tone::Error, _) if diagnostic.is_ruled && self.is_known_tool => 100.0,
            (Tone::Error, _) if diagnostic.is_ruled => late(76.0, 104.0),
            (Tone::Error, Explained) => late(66.0, 90.0),
            (Tone::Error, Failure) => late(80.0, 104.0),
            (Tone::Error, Success) => 90.0,
            (Tone::Trouble, Explained) => late(38.0, 54.0),
            (Tone::Trouble, Failure) if self.errors > 0 => late(50.0, 84.0),
            (Tone::Trouble, Failure) => late(62.0, 90.0),
            (Tone::Trouble, Success) => 64.0,
            (_, Explained) => 32.0,
            // Linters fail on warnings alone.
            (_, Failure) if self.errors == 0 => late(60.0, 76.0),
            (_, Failure) => late(30.0, 52.0),
            (_, Success) => 66.0,
        };
        let asked = match title.keep {
            Some(Keep::Should) if diagnostic.tone == Tone::Error => 0.7,
            Some(Keep::Should) => 1.15,
            Some(Keep::May) if diagnostic.is_ruled => 0.4,
            Some(Keep::May) if diagnostic.tone == Tone::Error => 0.7,
            Some(Keep::May) => 0.5,
            Some(Keep::Count) => 0.0,
            _ => 1.0,
        };
        base * asked * if title.step == Step::Passed { 0.3 } else { 1.0 }
    }

    /// How much a diagnostic adds to the others of its cause.
    fn novelty(&self, title: &Line, diagnostic: &Diagnostic) -> f32 {
        let group = self.reading.causes.get(diagnostic.cause);
        let count = group.map_or(0, |group| group.count).max(diagnostic.ordinal.into());
        let earlier = diagnostic.ordinal as usize - 1;
        if earlier == 0 {
            // Among a flood of causes, the one that is seen once is the likeliest to be news.
            return 0.9 + 0.1 * fading(count as usize - 1, 3.0);
        }
        // A value or place that few of them have may be a second cause behind the same words.
        let stands_out = group.filter(|_| diagnostic.is_variant).is_some_and(|group| {
            group
                .variants_from(title.number)
                .any(|(own, all)| own.count * 8 <= count && all.iter().any(|other| other.count >= 5 * own.count))
        });
        let is_error = diagnostic.tone == Tone::Error;
        match (diagnostic.new_place, diagnostic.new_names) {
            _ if stands_out => 0.88,
            _ if !is_error => match diagnostic.new_text {
                true if count <= FEW && (diagnostic.new_names || diagnostic.tone == Tone::Trouble) => 0.86,
                true if count <= FEW => 0.6,
                true if count <= 2 * FEW_PLACES && self.situation == Situation::Failure && self.errors == 0 => 0.7,
                _ => 0.0,
            },
            (Some(true), true) => 0.85 * fading(earlier, 45.0),
            (Some(true), false) if self.errors > MANY_ERRORS => 0.45 * fading(earlier - 1, 3.0),
            (Some(true), false) if count <= FEW_PLACES => 0.8 * fading(earlier, 40.0),
            _ if count <= FEW && diagnostic.new_text => 0.66,
            (None, _) if count <= FEW_PLACES && diagnostic.new_text => 0.6,
            (Some(true), _) if count <= 2 * FEW_PLACES => 0.45 * fading(earlier, 60.0),
            (Some(true), _) | (None, true) if earlier < 3 => 0.45,
            _ => 0.0,
        }
    }

    fn rank_within(&mut self, anchor: &Anchor) {
        let title = anchor.lines.start;
        let why = match anchor.diagnostic.tone {
            Tone::Error => Why::Error,
            Tone::Trouble => Why::Trouble,
            _ => Why::Warning,
        };
        self.raise(title, anchor.value, why);
        if anchor.diagnostic.adds_only_name {
            return;
        }
        let repeats = self.repeated_frames(anchor);
        // Where no rule vouches for the whole output, room that is left goes to showing the best errors whole.
        if !self.is_known_tool && why == Why::Error && anchor.diagnostic.ordinal == 1 && anchor.value >= WHOLE {
            for (distance, index) in
                anchor.lines.clone().filter(|index| !repeats.contains(index)).enumerate().take(MAX_WHOLE_LINES)
            {
                // Lines that a block's `body` calls noise are no part of the error, as with the steps after a CI job's.
                if !self.line(index).is_noise() || (self.line(index).table.is_some() && self.line(title).keep.is_none())
                {
                    self.raise(index, USEFUL + anchor.value / 15.0 * fading(distance, 100.0), Why::Detail);
                }
            }
        }
        let nearness = self.nearness(anchor);
        let mut seen: FxHashMap<Option<u64>, usize> = FxHashMap::default();
        let mut messages = 0;
        for (index, near) in anchor.lines.clone().zip(nearness).skip(1) {
            let line = self.line(index);
            if line.is_blank || line.is_noise() || line.title.is_none() || repeats.contains(&index) {
                continue;
            }
            let earlier = *seen.entry(line.wording).and_modify(|count| *count += 1).or_default();
            let share = if line.is_message() {
                messages += 1;
                fading(messages - 1, 60.0) * fading(earlier.saturating_sub(3), 10.0)
            } else {
                self.share(index, near, earlier, anchor)
            };
            let share = if self.is_outlier(line) && !line.is_place() { share.max(0.62) } else { share };
            self.raise(index, anchor.value * share - 0.01, if line.is_message() { why } else { Why::Detail });
        }
    }

    /// Recursion repeats its frames, and the source line under each.
    fn repeated_frames(&self, anchor: &Anchor) -> FxHashSet<usize> {
        let (mut seen, mut is_in_repeat) = (FxHashSet::default(), false);
        let repeats = anchor.lines.clone().filter(|&index| {
            let line = self.line(index);
            let is_known = !seen.insert(self.reading.pool.text(index));
            is_in_repeat = is_known && (line.is_place() || is_in_repeat && !line.is_message());
            is_in_repeat
        });
        repeats.collect()
    }

    /// The part of its diagnostic's value that a line other than a message gets.
    fn share(&self, index: usize, near: Nearness, earlier: usize, anchor: &Anchor) -> f32 {
        let line = self.line(index);
        let repeat = fading(earlier.saturating_sub(2), 4.0);
        match (line.role, line.keep) {
            (_, Some(Keep::Must | Keep::Always)) => 0.95 * fading(near.frames.saturating_sub(4), 8.0),
            (Some(LineRole::Frame), Some(Keep::May)) => 0.4 * fading(near.frames, 8.0),
            (Some(LineRole::Frame), _) => 0.95 * fading(near.frames, 4.0),
            (Some(LineRole::Library), _) => 0.44 * fading(near.lines, 12.0),
            (_, Some(Keep::Should)) => 0.8 * fading(near.lines, 400.0) * fading(earlier.saturating_sub(5), 8.0),
            (_, Some(Keep::May)) if line.tone >= Tone::Warning => 0.7 * repeat,
            (_, Some(Keep::May)) => 0.42 * fading(near.lines, 20.0) * repeat,
            _ if line.tone >= Tone::Warning => 0.8 * repeat,
            _ => {
                let by_distance = 0.72 * fading(near.lines, if self.is_known_tool { 10.0 } else { 24.0 }) * repeat;
                // In a long block of captured logs, the line that is like no other.
                let is_odd = self.alike(line) == 1 && self.has_common_neighbours(index, anchor);
                if is_odd { by_distance.max(0.62) } else { by_distance }
            }
        }
    }

    fn has_common_neighbours(&self, index: usize, anchor: &Anchor) -> bool {
        let around = index.saturating_sub(4).max(anchor.lines.start)..(index + 5).min(anchor.lines.end);
        around.filter(|&other| self.alike(self.line(other)) >= 10 && self.line(other).role.is_none()).count() >= 4
    }

    /// For each line of a diagnostic, how far it is from the title or the nearest message.
    fn nearness(&self, anchor: &Anchor) -> Vec<Nearness> {
        let mut nearest = vec![Nearness::FAR; anchor.lines.len()];
        let mut sweep = |indices: &mut dyn Iterator<Item = usize>, handicap: usize| {
            let mut passed = Nearness::FAR;
            for index in indices {
                let (line, near) = (self.line(index), &mut nearest[index - anchor.lines.start]);
                *near = Nearness { lines: near.lines.min(passed.lines), frames: near.frames.min(passed.frames) };
                if line.diagnostic.is_some() || line.is_message() {
                    passed = Nearness { lines: handicap, frames: 0 };
                } else if !line.is_blank && line.title.is_some() {
                    passed.lines += 1;
                    passed.frames += usize::from(line.role == Some(LineRole::Frame));
                }
            }
        };
        sweep(&mut anchor.lines.clone(), 0);
        sweep(&mut anchor.lines.clone().rev(), 1);
        nearest
    }
}

/// What lies between a line and a message.
#[derive(Clone, Copy)]
struct Nearness {
    lines: usize,
    /// Frames of the user's code only: the first of those is wanted however deep a library's calls go.
    frames: usize,
}

impl Nearness {
    const FAR: Self = Self { lines: 1 << 20, frames: 1 << 20 };
}
