//! A finished tally, in order of interest, with a number for each result that can be shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use squelch_engine::Catalog;
use squelch_engine::redact::redact;

use super::names::key;
use super::numbers::{Numbered, Numbers};
use super::tally::{GivenCut, Group, Loss, Place, Tally};
use crate::stats::WhyWhole;
use crate::transcript::Found;

/// Characters of a command that stand for it.
const LABEL_CHARS: usize = 120;

pub struct Outcome {
    pub(super) tally: Tally,
    pub(super) losses: Vec<Loss>,
    /// Those that the agent came back for are first, and then the largest.
    pub(super) given: Vec<GivenCut>,
    pub(super) left_whole: Vec<(WhyWhole, Group)>,
    pub(super) programs: Vec<(String, Group)>,
    /// Result N is at index N - 1: first the losses or else the largest saving, then the largest of each group, then
    /// those that Squelch gave, then all others that were cut.
    numbered: Vec<Place>,
    /// By fingerprint.
    numbers: BTreeMap<u64, usize>,
}

impl Outcome {
    pub(super) fn new(mut tally: Tally, catalog: &Catalog) -> Self {
        let mut losses = tally.take_losses();
        let mut given: Vec<GivenCut> = std::mem::take(&mut tally.given).into_values().collect();
        given.sort_by_key(|cut| Reverse((cut.was_read || cut.was_run_again, cut.original_chars)));
        let mut left_whole = largest_first(std::mem::take(&mut tally.left_whole));
        let mut programs = largest_first(std::mem::take(&mut tally.programs));
        let groups = left_whole.iter_mut().map(|(_, group)| group).chain(programs.iter_mut().map(|(_, group)| group));
        tally.shortened.sort_unstable_by_key(|&(saved, place)| (Reverse(saved), place));
        let mut numbered =
            Vec::from_iter(tally.shortened.first().filter(|_| losses.is_empty()).map(|(_, place)| *place));
        let examples = groups.filter_map(|group| group.largest.as_mut()).map(|(_, place, label)| (*place, label));
        let examples = examples.chain(given.iter_mut().map(|cut| (cut.place, &mut cut.label)));
        for (place, label) in losses.iter_mut().map(|loss| (loss.place, &mut loss.label)).chain(examples) {
            let words = redact(catalog, label).split_whitespace().collect::<Vec<_>>().join(" ");
            *label = words.chars().take(LABEL_CHARS).collect();
            numbered.push(place);
        }
        for lead in losses.iter_mut().flat_map(|loss| &mut loss.leads) {
            lead.name = redact(catalog, &lead.name);
        }
        numbered.extend(tally.shortened.drain(..).map(|(_, place)| place));
        let mut seen = BTreeSet::new();
        numbered.retain(|place| seen.insert(place.fingerprint));
        let numbers = numbered.iter().map(|place| place.fingerprint).zip(1..).collect();
        Self { tally, losses, given, left_whole, programs, numbered, numbers }
    }

    pub(super) fn number(&self, place: Place) -> usize {
        self.numbers.get(&place.fingerprint).copied().unwrap_or_default()
    }

    pub fn numbers(&self, found: &Found) -> Numbers {
        // The losses are the first results to be numbered.
        let lost = |index| self.losses.get(index).into_iter().flat_map(|loss: &Loss| &loss.leads);
        let results = self.numbered.iter().enumerate().map(|(index, &Place { file, conversation, fingerprint })| {
            let lost = lost(index).map(|lead| key(lead.name.as_str())).collect();
            Numbered { path: found.transcripts[file].path.clone(), conversation, fingerprint, lost }
        });
        Numbers::new(results.collect())
    }

    pub(super) fn numbered_results(&self) -> usize {
        self.numbered.len()
    }

    /// How many results would have lost a name at a level.
    pub(super) fn lost_leads(&self, level: usize) -> u64 {
        self.losses.iter().filter(|loss| loss.names(level).next().is_some()).count() as u64
    }
}

fn largest_first<Name>(groups: BTreeMap<Name, Group>) -> Vec<(Name, Group)> {
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(group.chars));
    groups
}
