//! The latest cuts, which are kept to see whether the agent comes back for what went.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::{Deserialize, Serialize};
use squelch_engine::command::ShellLine;

/// An agent comes back for a cut at once or never, so these are enough for many that work side by side.
const MAX_CUTS: usize = 24;
/// A command counts as run again if it is among so many of the conversation's next calls.
const RERUN_REACH: u8 = 2;

/// `About` is what the caller wants to know of a cut that the agent comes back for.
#[derive(Default, Deserialize, Serialize)]
pub struct RecentCuts<About>(VecDeque<Cut<About>>);

/// Its hashes need not last: after an upgrade that changes them, a few repeats go uncounted.
#[derive(Deserialize, Serialize)]
struct Cut<About> {
    #[serde(flatten)]
    about: About,
    record: Option<String>,
    #[serde(default)]
    was_read: bool,
    conversation: u64,
    work: Option<u64>,
    line: u64,
    chars: u64,
    calls_left: u8,
}

/// One call, as far as it takes to tell whether it repeats another.
pub struct Run<'a> {
    conversation: u64,
    line: &'a ShellLine,
    chars: u64,
    /// Parsing the line is left until there is a cut to compare it with.
    work: OnceCell<Option<u64>>,
}

impl<'a> Run<'a> {
    /// `chars` is the size of the output before any cut.
    pub fn new(conversation: impl Hash, line: &'a ShellLine, chars: u64) -> Self {
        Self { conversation: hash(conversation), line, chars, work: OnceCell::new() }
    }

    fn work(&self) -> Option<u64> {
        let argvs = || self.line.producers().filter(|argvs| !argvs.is_empty());
        *self.work.get_or_init(|| Some(hash((self.conversation, argvs()?))))
    }

    fn line(&self) -> u64 {
        hash((self.conversation, self.line.as_str()))
    }
}

impl<About: Clone> RecentCuts<About> {
    pub fn add(&mut self, run: &Run, about: About, record: Option<&str>) {
        self.0.truncate(MAX_CUTS - 1);
        self.0.push_front(Cut {
            about,
            record: record.map(String::from),
            was_read: false,
            conversation: run.conversation,
            work: run.work(),
            line: run.line(),
            chars: run.chars,
            calls_left: RERUN_REACH,
        });
    }

    /// The cut that this run repeats. The same line with another output follows an edit, and is no repeat.
    pub fn repeated_by(&mut self, run: &Run) -> Option<About> {
        let mut open = self.0.iter_mut().filter(|cut| cut.conversation == run.conversation && cut.calls_left > 0);
        open.find_map(|cut| {
            let is_same_work = cut.work.is_some() && cut.work == run.work();
            cut.calls_left = if is_same_work { 0 } else { cut.calls_left - 1 };
            (is_same_work && (cut.line != run.line() || cut.chars == run.chars)).then(|| cut.about.clone())
        })
    }

    /// The latest cut that named this record, and whether this is the first time that it is read.
    pub fn read(&mut self, id: &str) -> Option<(About, bool)> {
        let cut = self.0.iter_mut().find(|cut| cut.record.as_deref() == Some(id))?;
        Some((cut.about.clone(), !std::mem::replace(&mut cut.was_read, true)))
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
