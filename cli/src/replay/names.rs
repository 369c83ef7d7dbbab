//! Finds leads: names that a result showed for the first time, and that the model then wrote itself.
//!
//! If a level cuts such a name, the model would have had to look for it again. This catches only part of the harm.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use squelch_engine::ansi::strip_str;

use super::PerLevel;
use crate::conversation::names::names;
use crate::transcript::Speaker;

/// A name counts as taken from a result if the model writes it before so many further results have come.
pub const REACH: usize = 5;
/// Names remembered of one conversation. A long day's work has a tenth as many.
const MAX_KNOWN: usize = 200_000;

pub fn key(value: &(impl Hash + ?Sized)) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// A lead that some level would have cut.
#[derive(Clone)]
pub struct LostLead {
    pub name: String,
    pub is_lost: PerLevel<bool>,
}

/// The names of one conversation. `Source` is how the caller refers to a result.
pub struct Names<Source> {
    known: FxHashSet<u64>,
    /// For each recent result, the names that only it showed and that some level cut.
    recent: VecDeque<(Option<Source>, FxHashMap<u64, LostLead>)>,
}

impl<Source> Default for Names<Source> {
    fn default() -> Self {
        Self { known: FxHashSet::default(), recent: VecDeque::new() }
    }
}

impl<Source> Names<Source> {
    /// Notes a result. `shortened` has what each level made of it, and `source` is set if any made something.
    ///
    /// A name that the agent has had to come back for stays lost, although this result shows it.
    pub fn shown(&mut self, output: &str, shortened: PerLevel<Option<&str>>, source: Option<Source>, is_return: bool) {
        if self.recent.len() == REACH {
            self.recent.pop_front();
        }
        let kept = shortened.map(|text| Some(names(&strip_str(text?)).map(key).collect::<FxHashSet<_>>()));
        let mut cut = FxHashMap::default();
        for name in names(&strip_str(output)) {
            let key = key(name);
            if self.learn(key) {
                let is_lost = kept.each_ref().map(|kept| kept.as_ref().is_some_and(|kept| !kept.contains(&key)));
                if is_lost.contains(&true) && cut.len() < MAX_KNOWN {
                    cut.insert(key, LostLead { name: name.into(), is_lost });
                }
            } else if !is_return {
                // The model may as well take it from here.
                self.recent.iter_mut().for_each(|(_, cut)| drop(cut.remove(&key)));
            }
        }
        self.recent.push_back((source, cut));
    }

    /// Notes what someone wrote. `guessed` gets each name that the model came up with by itself.
    pub fn wrote(
        &mut self,
        speaker: Speaker,
        text: &str,
        guessed: &mut Vec<u64>,
        mut lost: impl FnMut(&Source, LostLead),
    ) {
        for key in names(text).map(key) {
            if self.learn(key) {
                guessed.extend((speaker == Speaker::Model).then_some(key));
                continue;
            }
            for (source, cut) in &mut self.recent {
                if let (Some(lead), Some(source), Speaker::Model) = (cut.remove(&key), source, speaker) {
                    lost(source, lead);
                }
            }
        }
    }

    /// The model no longer has the recent results.
    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }

    /// Whether the name is new.
    fn learn(&mut self, key: u64) -> bool {
        if self.known.len() == MAX_KNOWN {
            self.known.clear();
        }
        self.known.insert(key)
    }
}
