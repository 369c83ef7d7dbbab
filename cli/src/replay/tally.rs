//! Adds up what the players found, and counts each call once however often it was saved.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::PerLevel;
use super::bill::{Basis, Bills};
use super::given::Return;
use super::names::{LostLead, key};
use super::player::{Finding, Played, Run, Source};
use super::topic::Topic;
use crate::evidence::Id;
use crate::stats::WhyWhole;
use crate::transcript::{Skip, Transcript};

/// Guessed names that are remembered, which bounds memory. A gigabyte of transcripts has about a tenth as many.
const MAX_GUESSED: usize = 1_500_000;
/// Kinds of skipped things that are told apart, since a file can make up any number of record types.
const MAX_SKIP_KINDS: usize = 100;
/// Lost names that are remembered of one result.
const MAX_LEADS: usize = 50;

/// Where a result can be found again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The transcript's index.
    pub file: usize,
    pub conversation: u64,
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Default)]
pub struct LevelTotals {
    pub saved_chars: i64,
    pub results: u64,
}

/// Results that have something in common.
#[derive(Default)]
pub struct Group {
    pub results: u64,
    pub chars: u64,
    /// The size, place and label of the largest.
    pub largest: Option<(u64, Place, String)>,
}

/// A result that would have lost names.
pub struct Loss {
    pub place: Place,
    pub label: String,
    pub leads: Vec<LostLead>,
    /// The bill on which each of them costs a turn, and how much.
    charge: Option<(&'static str, Basis, f64)>,
}

/// A result that Squelch really gave.
pub struct GivenCut {
    pub place: Place,
    pub host: &'static str,
    pub label: String,
    pub record: Option<Id>,
    /// `None` if the record is gone.
    pub original_chars: Option<u64>,
    pub chars: u64,
    pub was_read: bool,
    pub was_run_again: bool,
}

impl Loss {
    pub fn names(&self, level: usize) -> impl Iterator<Item = &str> {
        self.leads.iter().filter(move |lead| lead.is_lost[level]).map(|lead| lead.name.as_str())
    }

    /// The most careful level that loses one.
    pub fn level(&self) -> usize {
        let first = self.leads.iter().filter_map(|lead| lead.is_lost.iter().position(|&is_lost| is_lost));
        first.min().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Tally {
    pub files: u64,
    pub calls: BTreeMap<&'static str, u64>,
    /// Copies of calls that were counted already.
    pub repeated_calls: u64,
    /// By fingerprint.
    pub given: BTreeMap<u64, GivenCut>,
    pub read_back_chars: u64,
    pub bills: Bills,
    pub shell_chars: u64,
    pub topics: BTreeMap<Topic, u64>,
    pub levels: PerLevel<LevelTotals>,
    pub runs: u64,
    pub reruns: u64,
    pub reruns_after_own_filter: u64,
    pub left_whole: BTreeMap<WhyWhole, Group>,
    pub programs: BTreeMap<String, Group>,
    /// How often each thing was skipped, and the first file in which it was.
    pub skipped: BTreeMap<Skip, (u64, PathBuf)>,
    /// Each result that some level changed, with the most that was saved of it.
    pub shortened: Vec<(i64, Place)>,
    conversations: FxHashSet<(usize, u64)>,
    losses: BTreeMap<u64, Loss>,
    counted: FxHashSet<u64>,
    guessed: FxHashSet<u64>,
}

impl Tally {
    pub fn add(&mut self, file: usize, transcript: &Transcript, finding: Finding) {
        let host = transcript.reader.host;
        match finding {
            Finding::Result(played) if !self.counted.insert(played.fingerprint) => self.repeated_calls += 1,
            Finding::Result(played) => {
                let place = Place { file, conversation: played.conversation, fingerprint: played.fingerprint };
                *self.calls.entry(host).or_default() += 1;
                self.count_ours(host, place, &played);
                self.count(place, played);
            }
            Finding::Request(priced) if !self.counted.insert(priced.fingerprint) => {}
            Finding::Request(priced) => self.bills.entry(host, priced.basis).add(&priced.bill),
            Finding::Lost { source: Source { conversation, fingerprint, label, .. }, lead, turn } => {
                let charge = turn.map(|(basis, cost)| (host, basis, cost));
                let loss = Loss { place: Place { file, conversation, fingerprint }, label, leads: Vec::new(), charge };
                let leads = &mut self.losses.entry(fingerprint).or_insert(loss).leads;
                if leads.len() < MAX_LEADS && leads.iter().all(|known| known.name != lead.name) {
                    leads.push(lead);
                }
            }
            Finding::Guessed(keys) if self.guessed.len() < MAX_GUESSED => self.guessed.extend(keys),
            Finding::Guessed(_) => {}
            Finding::Skipped(skip) => self.skip(skip, transcript.path.clone()),
        }
    }

    pub fn skip(&mut self, skip: Skip, path: PathBuf) {
        let is_one_too_many = self.skipped.len() >= MAX_SKIP_KINDS && !self.skipped.contains_key(&skip);
        let skip =
            if is_one_too_many && matches!(skip, Skip::Unknown(_)) { Skip::Unknown("(other)".into()) } else { skip };
        self.skipped.entry(skip).or_insert((0, path)).0 += 1;
    }

    fn count_ours(&mut self, host: &'static str, place: Place, played: &Played) {
        if let Some((record, original_chars)) = played.given.clone() {
            let (label, chars) = (played.label.clone(), played.chars);
            let cut =
                GivenCut { place, host, label, record, original_chars, chars, was_read: false, was_run_again: false };
            self.given.insert(place.fingerprint, cut);
        }
        match played.came_back {
            Some(Return::Read(cut)) => {
                self.read_back_chars += played.chars;
                cut.and_then(|cut| self.given.get_mut(&cut)).into_iter().for_each(|cut| cut.was_read = true);
            }
            Some(Return::RanAgain(cut)) => {
                self.given.get_mut(&cut).into_iter().for_each(|cut| cut.was_run_again = true)
            }
            None => {}
        }
    }

    fn count(&mut self, place: Place, played: Played) {
        self.conversations.insert((place.file, played.conversation));
        self.shell_chars += if played.is_shell { played.chars } else { 0 };
        *self.topics.entry(played.topic).or_default() += played.chars;
        self.runs += u64::from(played.run.is_some());
        if let Some(Run::Repeated { after_own_filter }) = played.run {
            self.reruns += 1;
            self.reruns_after_own_filter += u64::from(after_own_filter);
        }
        let saved = played.shortened.map(|chars| Some(played.chars.cast_signed() - chars?.cast_signed()));
        for (totals, saved) in self.levels.iter_mut().zip(saved) {
            totals.saved_chars += saved.unwrap_or(0);
            totals.results += u64::from(saved.is_some());
        }
        self.shortened.extend(saved.into_iter().flatten().max().map(|saved| (saved, place)));
        let group = match (played.why_whole, played.program) {
            (Some(why), _) => self.left_whole.entry(why).or_default(),
            (_, Some(program)) => self.programs.entry(program).or_default(),
            _ => return,
        };
        group.results += 1;
        group.chars += played.chars;
        if group.largest.as_ref().is_none_or(|(chars, ..)| played.chars > *chars) {
            group.largest = Some((played.chars, place, played.label));
        }
    }

    pub fn conversations(&self) -> u64 {
        self.conversations.len() as u64
    }

    pub fn tool_chars(&self) -> u64 {
        self.topics.values().sum()
    }

    /// Takes out the results that would have lost a name which no model guessed, the worst first, and charges for them.
    pub fn take_losses(&mut self) -> Vec<Loss> {
        let mut losses: Vec<Loss> = std::mem::take(&mut self.losses).into_values().collect();
        for loss in &mut losses {
            loss.leads.retain(|lead| !self.guessed.contains(&key(lead.name.as_str())));
            if let Some((host, basis, turn)) = loss.charge {
                for (level, saved) in self.bills.entry(host, basis).saved.iter_mut().enumerate() {
                    *saved -= turn * loss.names(level).count() as f64;
                }
            }
        }
        losses.retain(|loss| !loss.leads.is_empty());
        losses.sort_by_key(|loss| (loss.level(), Reverse(loss.leads.len()), loss.place));
        losses
    }
}
