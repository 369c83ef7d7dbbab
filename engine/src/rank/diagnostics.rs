//! Values each error and warning as a whole, against the others.

use rustc_hash::{FxHashMap, FxHashSet};

use super::situation::{CRASH_TRACES, counts_no_failure, is_trace};
use super::weights::{diagnostic as weight, novelty};
use super::{FEW, Ranker, Situation, USEFUL, Why, fading};
use crate::read::line::{Diagnostic, Line, Step};
use crate::read::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};

/// Errors of one cause that are all shown, if they come from different places, and wherever they come from.
const FEW_PLACES: u64 = 12;
const FEW_REPEATS: u64 = 5;
/// The repeats that are shown whole of a cause that has more.
const SAMPLES: usize = 2;
/// A value is odd among those of one cause if at most one in so many has it, and another is so many times as common.
const ODD_ONE_IN: u64 = 8;
const USUAL_TIMES: u64 = 5;

/// So many causes are each shown before any is shown in full. More would leave no room for that.
const LEADING_CAUSES: usize = 16;
/// In the log of many tools, the run has survived the errors that are further from its end.
const LAST_STEP_LINES: u64 = 1_000;
/// Warnings fill the output if they start at least one line in so many.
const FLOOD_ONE_IN: u64 = 5;

/// An error or warning with its held lines.
pub struct Anchor {
    /// The index of its first line, and those of all its lines. Another writer's may stand between them.
    pub title: usize,
    pub lines: Vec<usize>,
    pub diagnostic: Diagnostic,
    /// How many diagnostics have its cause.
    pub count: u64,
    /// It is the first of its cause, may be another cause behind the same words, or did not fail in the last run.
    pub is_news: bool,
    /// A run that passed logged it.
    pub is_expected: bool,
    /// It is one of many traces that tests logged, and no failure that their runner reports.
    pub is_logged: bool,
    pub value: f32,
}

impl Anchor {
    pub fn last(&self) -> usize {
        self.lines.last().copied().unwrap_or(self.title)
    }
}

impl Ranker<'_, '_> {
    /// Gives those that may be shown, best first.
    pub(super) fn rank_diagnostics(&mut self) -> Vec<Anchor> {
        let mut anchors = self.anchors();
        let last = (0..self.scores.len()).rfind(|&index| self.line(index).wording.is_some());
        let end = last.map_or(0, |index| self.line(index).number);
        self.find_logged(&mut anchors);
        let is_told =
            |anchor: &&Anchor| anchor.diagnostic.tone == Tone::Error && self.line(anchor.title).keep != Some(Keep::May);
        let is_crowded = anchors.iter().filter(is_told).count() as u64 > FEW_PLACES;
        anchors.iter_mut().for_each(|anchor| self.value(anchor, end, is_crowded));
        self.favour_odd_causes(&mut anchors);
        anchors.sort_by(|a, b| b.value.total_cmp(&a.value));
        self.weigh_against_rivals(&mut anchors);
        self.favour_flood(&mut anchors);
        let provoked = anchors.iter_mut().filter(|anchor| anchor.is_expected && anchor.diagnostic.has_frames);
        provoked.skip(SAMPLES).for_each(|anchor| anchor.value = 0.0);
        anchors.truncate(self.limits.max_important_lines.unwrap_or(usize::MAX));
        let (mut causes, mut places, mut told) = (0, FxHashMap::<u64, u64>::default(), FxHashSet::default());
        for anchor in anchors.iter().filter(|anchor| anchor.diagnostic.new_place == Some(true)) {
            *places.entry(anchor.diagnostic.cause).or_default() += 1;
        }
        for anchor in anchors.iter().filter(|anchor| anchor.value >= USEFUL) {
            let is_late = self.run.is_known_tool || end - self.line(anchor.title).number.min(end) <= LAST_STEP_LINES;
            let is_cause = anchor.diagnostic.ordinal == 1 && self.is_reported(anchor) && is_late;
            causes += usize::from(is_cause);
            self.rank_within(anchor, is_cause && causes <= LEADING_CAUSES);
            if anchor.diagnostic.new_place == Some(true) && places[&anchor.diagnostic.cause] <= FEW {
                self.rank_other_place(anchor, &mut told);
            }
        }
        anchors
    }

    fn anchors(&mut self) -> Vec<Anchor> {
        let (mut anchors, mut by_title) = (Vec::<Anchor>::new(), FxHashMap::default());
        for index in 0..self.scores.len() {
            let line = self.line(index);
            if let Some(diagnostic) = line.diagnostic {
                by_title.insert(line.number, anchors.len());
                let counted = self.reading.causes.get(diagnostic.cause).map_or(0, |group| group.count);
                anchors.push(Anchor {
                    title: index,
                    lines: Vec::new(),
                    diagnostic,
                    count: counted.max(diagnostic.ordinal.into()),
                    is_news: diagnostic.ordinal == 1,
                    is_expected: self.run.expects(self.reading, index),
                    is_logged: false,
                    value: 0.0,
                });
            }
            if let Some(&owner) = line.title.and_then(|title| by_title.get(&title)) {
                anchors[owner].lines.push(index);
                if !anchors[owner].is_news {
                    self.scores[index].why = Why::Repeat;
                }
            }
        }
        anchors
    }

    /// Tests that pass provoke errors too, and there can be enough of those to bury the failures.
    fn find_logged(&self, anchors: &mut [Anchor]) {
        let rule = |anchor: &Anchor| self.reading.table(self.line(anchor.title)).map(|by| by.rule);
        let is_trace = |anchor: &Anchor| is_trace(self.reading, self.line(anchor.title));
        let names_test = |anchor: &Anchor| {
            let is_marked = anchor.lines.iter().any(|&index| self.line(index).mark == Some(Mark::Test));
            is_marked || (self.line(anchor.title).role == Some(LineRole::Failure) && !is_trace(anchor))
        };
        let is_thrown = |anchor: &Anchor| anchor.diagnostic.has_frames && anchor.diagnostic.tone == Tone::Error;
        let failing = anchors.iter().find(|anchor| is_thrown(anchor) && names_test(anchor)).map(rule);
        let is_pass =
            |&index: &usize| self.line(index).role == Some(LineRole::Verdict) && counts_no_failure(self.reading, index);
        let passing = (0..self.scores.len()).rfind(is_pass).and_then(|index| self.reading.table(self.line(index)));
        let is_logged = |anchor: &Anchor| {
            let is_beside_failures = failing.is_some_and(|runner| is_trace(anchor) || rule(anchor) == runner);
            let is_in_pass = passing.is_some_and(|by| rule(anchor) == Some(by.rule));
            is_thrown(anchor) && !names_test(anchor) && (is_beside_failures || is_in_pass)
        };
        if anchors.iter().filter(|anchor| is_logged(anchor)).count() > CRASH_TRACES {
            anchors.iter_mut().for_each(|anchor| anchor.is_logged = is_logged(anchor));
        }
    }

    /// `end` is the number of the last line that is no noise.
    fn value(&self, anchor: &mut Anchor, end: u64, is_crowded: bool) {
        let (title, diagnostic) = (self.line(anchor.title), anchor.diagnostic);
        let lateness = fading(end.saturating_sub(self.line(anchor.last()).number) as usize, weight::LATENESS_HALF);
        let earlier = self.earlier_failures.zip(diagnostic.fingerprint);
        let is_new_failure = earlier.is_some_and(|(earlier, own)| !earlier.contains(own));
        let is_odd = self.has_odd_value(anchor);
        let share = match () {
            () if anchor.is_news => {
                self.share_of_first(anchor) * if is_new_failure { weight::NEW_FAILURE } else { 1.0 }
            }
            // Below the first of any cause, so that none of those is dropped for it.
            () if is_odd || is_new_failure => novelty::ODD_VALUE,
            () => self.share_of_repeat(anchor),
        };
        anchor.is_news |= is_odd || is_new_failure;
        anchor.value = self.worth(anchor, lateness) * share * self.credibility(anchor);
        if title.keep.is_none() && !diagnostic.is_ruled && self.interrupts_flood(anchor.title..anchor.last() + 1) {
            anchor.value = anchor.value.max(weight::ASKED_FOR);
        }
        if !anchor.is_news && is_crowded {
            anchor.value = anchor.value.min(novelty::CROWDED);
        }
        if anchor.is_expected {
            anchor.value = anchor.value.min(weight::EXPECTED);
        } else if title.keep == Some(Keep::Must) {
            anchor.value = anchor.value.max(weight::ASKED_FOR);
        }
    }

    /// Whatever else is wrong, the reader should see one of the warnings that fill the output. `anchors` are best first.
    fn favour_flood(&self, anchors: &mut [Anchor]) {
        let is_aside = |anchor: &&mut Anchor| {
            anchor.diagnostic.tone < Tone::Error && !anchor.diagnostic.is_ruled && !anchor.is_expected
        };
        let mut asides: Vec<_> = anchors.iter_mut().filter(is_aside).collect();
        let count = asides.len() as u64;
        if count > FEW && count * FLOOD_ONE_IN >= self.reading.written_lines {
            asides[0].value = asides[0].value.max(weight::ASKED_FOR);
        }
    }

    fn weigh_against_rivals(&self, anchors: &mut [Anchor]) {
        let mut better: FxHashMap<(u8, bool), usize> = FxHashMap::default();
        for anchor in anchors {
            let Diagnostic { tone, is_ruled, .. } = anchor.diagnostic;
            let is_sure = tone == Tone::Error && is_ruled && !anchor.is_logged;
            let rivals = better.entry((tone as u8, is_sure)).or_default();
            let half = match tone {
                _ if anchor.is_logged => weight::LOGGED_RIVALS_HALF,
                Tone::Error if !is_sure => weight::ERROR_RIVALS_HALF,
                Tone::Error => weight::SURE_RIVALS_HALF,
                Tone::Warning if self.run.errors == 0 => weight::SURE_RIVALS_HALF,
                _ => weight::OTHER_RIVALS_HALF,
            };
            if self.line(anchor.title).keep != Some(Keep::Must) {
                anchor.value *= fading(*rivals, half);
            }
            *rivals += 1;
        }
    }

    /// What the first of its cause is worth. `lateness` is 1 at the end of the output.
    fn worth(&self, anchor: &Anchor, lateness: f32) -> f32 {
        use Situation::{Explained, Failure, Success};
        let late = |[least, most]: [f32; 2]| least + (most - least) * lateness;
        let Diagnostic { tone, is_ruled, .. } = anchor.diagnostic;
        match (tone, self.run.situation) {
            _ if anchor.is_logged => late(weight::LOGGED),
            (Tone::Error, _) if is_ruled && self.run.is_known_tool => weight::KNOWN_ERROR,
            (Tone::Error, _) if is_ruled => late(weight::RULED_ERROR),
            (Tone::Error, Explained) => late(weight::ERROR_WHEN_EXPLAINED),
            (Tone::Error, Failure) => late(weight::ERROR_IN_FAILURE),
            (Tone::Error, Success) => weight::ERROR_IN_SUCCESS,
            (Tone::Trouble, Explained) => weight::TROUBLE_WHEN_EXPLAINED,
            (Tone::Trouble, Failure) if self.run.errors > 0 => late(weight::TROUBLE_BESIDE_ERRORS),
            (Tone::Trouble, Failure) => weight::TROUBLE_IN_FAILURE,
            (Tone::Trouble, Success) => weight::TROUBLE_IN_SUCCESS,
            (_, Explained) => weight::WARNING_WHEN_EXPLAINED,
            (_, Failure) if self.run.errors > 0 => weight::WARNING_BESIDE_ERRORS,
            (_, Failure | Success) => weight::WARNING_ALONE,
        }
    }

    /// The share for what its rule says of it, and for the signs that it is a real one.
    fn credibility(&self, anchor: &Anchor) -> f32 {
        let Line { keep, step, role, .. } = *self.line(anchor.title);
        let Diagnostic { tone, is_ruled, has_frames, .. } = anchor.diagnostic;
        let is_error = tone == Tone::Error;
        let asked = match keep {
            Some(Keep::Should | Keep::May) if is_error && !(is_ruled && keep == Some(Keep::May)) => {
                weight::LESSER_ERROR
            }
            Some(Keep::Should) => weight::GREATER_WARNING,
            Some(Keep::May) => weight::OPTIONAL,
            Some(Keep::Count) => 0.0,
            _ => 1.0,
        };
        let listed = if role.is_none() && self.is_list_item(anchor.title) { weight::IN_LIST } else { 1.0 };
        let thrown = if has_frames && is_error && !self.run.is_known_tool { weight::THROWN } else { 1.0 };
        asked * listed * thrown * if step == Step::Passed { weight::OF_PASSED_STEP } else { 1.0 }
    }

    /// Of a tool's errors, the cause behind most comes first. Of what merely sounds like one, the rare one is the news.
    fn share_of_first(&self, anchor: &Anchor) -> f32 {
        let rarity = fading(anchor.count as usize - 1, novelty::COUNT_HALF);
        let is_reported = anchor.diagnostic.fingerprint.is_some() && self.run.is_known_tool;
        novelty::FIRST + (1.0 - novelty::FIRST) * if is_reported { 1.0 - rarity } else { rarity }
    }

    /// A value or place that few of them have may be a second cause behind the same words.
    fn has_odd_value(&self, anchor: &Anchor) -> bool {
        let group = self.reading.causes.get(anchor.diagnostic.cause).filter(|_| anchor.diagnostic.is_variant);
        group.into_iter().flat_map(|group| group.variants_from(self.line(anchor.title).number)).any(|(own, all)| {
            own.count * ODD_ONE_IN <= anchor.count && all.iter().any(|other| other.count >= USUAL_TIMES * own.count)
        })
    }

    fn share_of_repeat(&self, anchor: &Anchor) -> f32 {
        let Diagnostic { tone, ordinal, new_place, new_names, new_text, .. } = anchor.diagnostic;
        let (earlier, is_few) = (ordinal as usize - 1, anchor.count <= FEW_REPEATS);
        if tone != Tone::Error {
            let is_lint = self.run.situation == Situation::Failure && self.run.errors == 0;
            return match new_text {
                true if is_few && (new_names || tone == Tone::Trouble) => novelty::NEW_PLACE_OR_NAME,
                true if is_few || (is_lint && anchor.count <= 2 * FEW_PLACES) => novelty::NEW_TEXT,
                _ => 0.0,
            };
        }
        match (new_place, new_names) {
            (Some(true), _) if new_names || anchor.count <= FEW_PLACES => novelty::NEW_PLACE_OR_NAME,
            _ if new_text && (is_few || (new_place.is_none() && anchor.count <= FEW_PLACES)) => novelty::NEW_TEXT,
            (Some(true), _) | (None, true) if earlier <= SAMPLES => novelty::ONE_OF_MANY,
            _ => 0.0,
        }
    }
}
