//! Values the lines of one error or warning.

use rustc_hash::{FxHashMap, FxHashSet};

use super::diagnostics::Anchor;
use super::place::Opening;
use super::weights::within as weight;
use super::{NEEDED, Need, Ranker, Score, Situation, USEFUL, Why, fading};
use crate::read::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};
use crate::text::tokens::{hash, mix};

const MAX_WHOLE_LINES: usize = 60;
/// The messages that say what went wrong. Any more are a diff or a log.
const CORE_MESSAGES: usize = 3;
/// So many lines of one template within a diagnostic have their full share.
const UNFADED: usize = 4;
/// A line is odd in a block of captured logs if so many lines on each side of it have a template with so many lines.
const ODD_REACH: usize = 4;
const LOG_TEMPLATE_LINES: u64 = 10;
/// A message whose template has more lines is one that tests log as they go.
const OWN_MESSAGE_LINES: u64 = 2;
/// Keeps a title ahead of the lines that are worth as much.
const TIE_BREAK: f32 = 0.01;

impl Ranker<'_, '_> {
    pub(super) fn rank_within(&mut self, anchor: &Anchor, is_leading: bool) {
        let why = why_of(anchor.diagnostic.tone);
        self.raise(anchor.title, anchor.value, why);
        if anchor.diagnostic.adds_only_name && !anchor.is_news {
            return;
        }
        let is_cause = why == Why::Error && anchor.diagnostic.ordinal == 1 && !anchor.is_expected;
        let repeats = self.repeated_frames(anchor);
        // Where no rule vouches for the whole output, room that is left goes to showing the best errors whole.
        if is_cause && !self.run.is_known_tool && anchor.value >= weight::WHOLE_FROM {
            self.rank_whole(anchor, &repeats);
        }
        let mut seen: FxHashMap<Option<u64>, usize> = FxHashMap::default();
        let mut messages = 0;
        for (&index, near) in anchor.lines.iter().zip(self.nearness(anchor)).skip(1) {
            let line = self.line(index);
            if line.is_blank || line.is_noise() || repeats.contains(&index) {
                continue;
            }
            let like = seen.entry(line.wording).and_modify(|count| *count += 1).or_insert(1).saturating_sub(UNFADED);
            let share = if line.is_message() {
                messages += 1;
                fading(messages - 1, weight::MESSAGE_HALF)
            } else {
                self.share(index, near, like, anchor)
            };
            let share = if self.is_outlier(line) && !line.is_place() { share.max(weight::ODD) } else { share };
            self.raise(index, anchor.value * share - TIE_BREAK, if line.is_message() { why } else { Why::Detail });
            let is_optional = line.keep == Some(Keep::May) || line.role == Some(LineRole::Library);
            if why == Why::Error && !anchor.is_expected && !is_optional {
                let is_needed = is_leading && self.scores[index].value >= NEEDED;
                self.need(index, if is_needed { Need::Certain } else { Need::Possible });
            }
        }
        if is_cause {
            self.rank_core(anchor, is_leading);
        }
        self.rank_introduced(anchor);
    }

    /// A few tests that fail alike in different places may each need a fix of its own, the more so if their values
    /// differ. `told` has the hashes of the messages so far.
    pub(super) fn rank_other_place(&mut self, anchor: &Anchor, told: &mut FxHashSet<u64>) {
        let messages = anchor.lines[1..].iter().filter(|&&index| self.line(index).is_message()).take(CORE_MESSAGES);
        let is_new = told.insert(messages.fold(0, |all, &index| mix(all, hash(self.body(index)))));
        if !self.is_reported(anchor) || anchor.diagnostic.ordinal == 1 {
            return;
        }
        let is_message = |&index: &usize| self.line(index).is_message() && self.is_own_message(index, anchor);
        let message = anchor.lines[1..].iter().copied().find(is_message);
        let is_test = self.line(anchor.title).role == Some(LineRole::Failure);
        let value = match is_test && is_new {
            true if anchor.diagnostic.new_names => weight::OTHER_NAME,
            true => weight::OTHER_TEST,
            false => weight::OTHER_PLACE,
        };
        for index in [message, self.place_of(anchor)].into_iter().flatten() {
            self.raise(index, value, self.scores[index].why);
            self.need(index, Need::Certain);
        }
    }

    /// A message that ends in a colon says nothing without the line below it.
    fn rank_introduced(&mut self, anchor: &Anchor) {
        for pair in anchor.lines.windows(2) {
            let (above, line) = (self.line(pair[0]), self.line(pair[1]));
            let is_text = line.wording.is_some() && !line.is_place() && line.keep != Some(Keep::May);
            if is_text && above.is_message() && self.body(pair[0]).trim_ascii_end().ends_with(b":") {
                let Score { value, need, .. } = self.scores[pair[0]];
                self.raise(pair[1], value - TIE_BREAK, Why::Detail);
                self.need(pair[1], need);
            }
        }
    }

    /// The title, what it says went wrong, and where. Of a leading cause, the first two come before any other's details.
    fn rank_core(&mut self, anchor: &Anchor, is_leading: bool) {
        let below = || anchor.lines[1..].iter().copied().filter(|&index| !self.line(index).is_noise());
        let messages: Vec<usize> =
            below().filter(|&index| self.line(index).is_message() && self.is_own_message(index, anchor)).collect();
        let place = self.place_of(anchor);
        let name = below().find(|&index| self.line(index).mark == Some(Mark::Test));
        let is_reported = self.is_reported(anchor);
        let value = anchor.value;
        let least = if is_leading { weight::LEADING_CORE + value * TIE_BREAK } else { 0.0 };
        let is_needed = is_reported || (self.run.situation != Situation::Success && anchor.value >= NEEDED);
        let need = if is_needed { Need::Certain } else { Need::Possible };
        // A test's name says nothing of its fault. Without a word of alarm, the first text below it has to.
        let is_text = |&index: &usize| {
            let line = self.line(index);
            line.has_words && !line.is_place() && line.keep != Some(Keep::May)
        };
        let is_named = self.line(anchor.title).role == Some(LineRole::Failure);
        let message = messages.first().copied().or_else(|| below().find(is_text).filter(|_| is_named));
        let first = [Some(anchor.title), message, name].map(|index| (index, value.max(least)));
        // The frame that failed is next to the message, on either side.
        let frames = || below().filter(|&index| self.is_own_frame(index));
        let above = frames().rfind(|index| messages.last() > Some(index));
        let under = frames().find(|index| messages.first() < Some(index));
        let further = messages.iter().copied().take(CORE_MESSAGES).map(Some);
        let rest = [place, above, under, messages.last().copied()].into_iter().chain(further);
        let rest = rest.map(|index| (index, value.max(least * weight::LEADING_REST)));
        for (index, value) in first.into_iter().chain(rest) {
            let Some(index) = index else { continue };
            self.raise(index, value, self.scores[index].why);
            self.need(index, need);
        }
        messages.into_iter().for_each(|index| self.need(index, need));
    }

    /// Its first frame in the user's code.
    fn place_of(&self, anchor: &Anchor) -> Option<usize> {
        anchor.lines.iter().copied().find(|&index| self.is_own_frame(index))
    }

    fn is_own_frame(&self, index: usize) -> bool {
        self.line(index).role == Some(LineRole::Frame) && self.line(index).keep.is_none()
    }

    /// Whether it is a failure as a tool reports one, and not a line that only sounds like one.
    pub(super) fn is_reported(&self, anchor: &Anchor) -> bool {
        let is_provoked = anchor.is_expected || anchor.is_logged;
        anchor.diagnostic.fingerprint.is_some() && self.line(anchor.title).keep != Some(Keep::May) && !is_provoked
    }

    /// False for what a test logs on its way, which has a place of its own and is found in other failures too.
    fn is_own_message(&self, index: usize, anchor: &Anchor) -> bool {
        self.alike(self.line(index)) <= OWN_MESSAGE_LINES
            || Opening::of(self.body(index)).is_none()
            || self.is_last_message(index, anchor)
    }

    fn is_last_message(&self, index: usize, anchor: &Anchor) -> bool {
        anchor.lines.iter().rfind(|&&other| self.line(other).is_message()) == Some(&index)
    }

    fn rank_whole(&mut self, anchor: &Anchor, repeats: &FxHashSet<usize>) {
        let shown = anchor.lines.iter().filter(|index| !repeats.contains(index)).take(MAX_WHOLE_LINES);
        for &index in shown {
            // Lines that a block's `body` calls noise are no part of the error, as with the steps after a CI job's.
            let line = self.line(index);
            if !line.is_noise() || (line.table.is_some() && self.line(anchor.title).keep.is_none()) {
                self.raise(index, USEFUL + anchor.value * weight::WHOLE, Why::Detail);
            }
        }
    }

    /// Recursion repeats its frames, and the source line under each.
    fn repeated_frames(&self, anchor: &Anchor) -> FxHashSet<usize> {
        let (mut seen, mut is_in_repeat) = (FxHashSet::default(), false);
        let repeats = anchor.lines.iter().copied().filter(|&index| {
            let line = self.line(index);
            let is_known = !seen.insert(self.without_addresses(index));
            is_in_repeat = is_known && (line.is_place() || is_in_repeat && !line.is_message());
            is_in_repeat
        });
        repeats.collect()
    }

    /// A line's text, of a frame only as far as its first address.
    fn without_addresses(&self, index: usize) -> &[u8] {
        let text = self.body(index);
        let address = memchr::memmem::find(text, b" +0x").filter(|_| self.line(index).is_place());
        &text[..address.unwrap_or(text.len())]
    }

    /// The part of its diagnostic's value that a line other than a message gets, after `like` too many of its template.
    fn share(&self, index: usize, near: Nearness, like: usize, anchor: &Anchor) -> f32 {
        let line = self.line(index);
        let repeat = fading(like, weight::LIKE_PLAIN_HALF);
        match (line.role, line.keep) {
            _ if line.mark == Some(Mark::Test) => 1.0,
            (_, Some(Keep::Must | Keep::Always)) => weight::FRAME,
            (Some(LineRole::Frame), Some(Keep::May)) => weight::MAY,
            (Some(LineRole::Frame), _) => weight::FRAME * fading(near.frames, weight::FRAME_HALF),
            (Some(LineRole::Library), _) => weight::LIBRARY * fading(near.lines, weight::LIBRARY_HALF),
            (_, Some(Keep::Should)) => weight::SHOULD,
            (_, Some(Keep::May)) if line.tone >= Tone::Warning => weight::ALARMING_MAY * repeat,
            (_, Some(Keep::May)) => weight::MAY * fading(near.lines, weight::MAY_HALF) * repeat,
            _ if line.tone >= Tone::Warning && self.alike(line) == 1 => weight::OWN_ALARM,
            _ if line.tone >= Tone::Warning => weight::SHOULD * repeat,
            _ => {
                let half = if self.run.is_known_tool { weight::KNOWN_PLAIN_HALF } else { weight::PLAIN_HALF };
                let by_distance = weight::PLAIN * fading(near.lines, half) * repeat;
                if self.is_odd_in_log(index, anchor) { by_distance.max(weight::ODD) } else { by_distance }
            }
        }
    }

    /// In a long block of captured logs, the line that is like no other.
    fn is_odd_in_log(&self, index: usize, anchor: &Anchor) -> bool {
        let around = index.saturating_sub(ODD_REACH).max(anchor.title)..=(index + ODD_REACH).min(anchor.last());
        let is_log =
            |&other: &usize| self.alike(self.line(other)) >= LOG_TEMPLATE_LINES && self.line(other).role.is_none();
        self.alike(self.line(index)) == 1 && around.filter(is_log).count() >= ODD_REACH
    }

    /// For each line of a diagnostic, how far it is from the title or the nearest message.
    fn nearness(&self, anchor: &Anchor) -> Vec<Nearness> {
        let mut nearest = vec![Nearness::FAR; anchor.lines.len()];
        let mut sweep = |positions: &mut dyn Iterator<Item = usize>, handicap: usize| {
            let mut passed = Nearness::FAR;
            for position in positions {
                let (line, near) = (self.line(anchor.lines[position]), &mut nearest[position]);
                *near = Nearness { lines: near.lines.min(passed.lines), frames: near.frames.min(passed.frames) };
                if line.diagnostic.is_some()
                    || (line.is_message() && self.is_own_message(anchor.lines[position], anchor))
                {
                    passed = Nearness { lines: handicap, frames: 0 };
                } else if !line.is_blank {
                    passed.lines += 1;
                    passed.frames += usize::from(line.role == Some(LineRole::Frame));
                }
            }
        };
        sweep(&mut (0..anchor.lines.len()), 0);
        sweep(&mut (0..anchor.lines.len()).rev(), 1);
        nearest
    }
}

pub(super) fn why_of(tone: Tone) -> Why {
    match tone {
        Tone::Error => Why::Error,
        Tone::Trouble => Why::Trouble,
        Tone::Warning | Tone::Calm => Why::Warning,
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
