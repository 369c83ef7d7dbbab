//! A finished tally, in order of interest, with a number for each result that can be shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context as _;
use squelch_engine::Catalog;
use squelch_engine::redact::redact;

use super::tally::{Group, Loss, Place, Tally};
use crate::display::wording::counted;
use crate::stats::WhyWhole;

/// Characters of a command that stand for it.
const LABEL_CHARS: usize = 120;

pub struct Outcome {
    pub(super) tally: Tally,
    pub(super) losses: Vec<Loss>,
    pub(super) walls: Vec<(WhyWhole, Group)>,
    pub(super) programs: Vec<(String, Group)>,
    /// Result N is at index N - 1: first the losses or else the largest saving, then the largest of each group, then
    /// all others that were cut.
    numbered: Vec<Place>,
}

impl Outcome {
    pub(super) fn new(mut tally: Tally, catalog: &Catalog) -> Self {
        let mut losses = tally.take_losses();
        let mut walls = largest_first(std::mem::take(&mut tally.walls));
        let mut programs = largest_first(std::mem::take(&mut tally.programs));
        let groups = walls.iter_mut().map(|(_, group)| group).chain(programs.iter_mut().map(|(_, group)| group));
        tally.shortened.sort_unstable_by_key(|&(saved, place)| (Reverse(saved), place));
        let mut numbered =
            Vec::from_iter(tally.shortened.first().filter(|_| losses.is_empty()).map(|(_, place)| *place));
        let examples = groups.filter_map(|group| group.largest.as_mut()).map(|(_, place, label)| (*place, label));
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
        Self { tally, losses, walls, programs, numbered }
    }

    pub(super) fn number(&self, place: Place) -> usize {
        self.numbered.iter().position(|known| known.fingerprint == place.fingerprint).map_or(0, |index| index + 1)
    }

    pub(super) fn place(&self, number: usize) -> anyhow::Result<Place> {
        let place = number.checked_sub(1).and_then(|index| self.numbered.get(index));
        let known = counted(self.numbered.len() as u64, "result");
        place.copied().with_context(|| format!("there is no result {number}: this replay has {known} to show, from 1"))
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
