//! Sorts the lines of a listing into the project's own and those in dependency, build or cache folders.

mod entries;
mod folders;
mod layout;

use std::collections::BTreeMap;

use self::entries::{Entries, Entry};
pub use self::folders::FolderNames;
use self::folders::{Folders, Foreign};
use super::paths::Paths;
use super::room::clip;
use super::text::{LINE_CHARS, MAX_STRAYS, MIN_PLACED_PERCENT};

/// A longer run of foreign lines is never shown, and so is only counted.
const MAX_RUN_BYTES: usize = 2_000;
/// With a smaller share of foreign lines, a listing is paged from its start like any other.
const MIN_FOREIGN_PERCENT: usize = 10;

struct Line<'c> {
    number: u64,
    text: String,
    path: Option<String>,
    foreign: Option<Foreign<'c>>,
}

/// The paths in all foreign folders of one name.
#[derive(Clone)]
struct Group {
    /// `None` if there are several.
    folder: Option<String>,
    paths: Paths,
}

/// The paths of the lines that are not held.
#[derive(Clone, Default)]
struct Counted<'c> {
    own: Paths,
    foreign: BTreeMap<&'c str, Group>,
}

#[derive(Default)]
pub struct OwnFirst<'c> {
    entries: Entries,
    folders: Folders<'c>,
    first_line: u64,
    last_line: u64,
    /// Own lines and short runs of foreign ones, until they come to `most_bytes`.
    held: Vec<Line<'c>>,
    held_bytes: usize,
    most_bytes: usize,
    /// The first line that was not held for lack of room.
    overflow: Option<u64>,
    counted: Counted<'c>,
    /// The foreign folder of the last line, and the bytes of the run that it ends.
    run: Option<(Foreign<'c>, usize)>,
    /// The first lines that are no entries, to be quoted if they are cut.
    strays: Vec<(u64, String)>,
    placed: u64,
    unplaced: u64,
    bytes: usize,
    own_bytes: usize,
    has_own_path: bool,
}

impl<'c> OwnFirst<'c> {
    pub fn new(names: FolderNames<'c>, most_bytes: usize, lines_before: u64) -> Self {
        let (first_line, last_line) = (lines_before + 1, lines_before);
        Self { folders: Folders::new(names), most_bytes, first_line, last_line, ..Self::default() }
    }

    pub fn line(&mut self, text: &str) {
        self.last_line += 1;
        let before = self.run.as_ref().map(|(foreign, _)| foreign.clone());
        let (mut earlier, mut path) = (None, None);
        let entry = self.entries.read(text);
        let foreign = match entry {
            Entry::Path(named) | Entry::Heading(named) => {
                self.placed += 1;
                earlier = self.folders.widen_to(named);
                path = matches!(entry, Entry::Path(_)).then(|| named.to_owned());
                self.folders.around(named)
            }
            Entry::Filler => before,
            Entry::Message | Entry::Other => {
                self.unplaced += 1;
                if self.strays.len() < MAX_STRAYS {
                    self.strays.push((self.last_line, clip(text, LINE_CHARS)));
                }
                before.filter(|_| entry == Entry::Message)
            }
        };
        if let Some(folder) = earlier {
            self.disown_all(&folder);
        }
        if !self.has_own_path && foreign.is_none() {
            self.has_own_path =
                path.as_ref().is_some_and(|it| it.contains(char::is_alphabetic) && !self.folders.is_named(it));
        }
        self.bytes += text.len() + 1;
        self.add(Line { number: self.last_line, text: clip(text, self.most_bytes), path, foreign });
    }

    /// The size of the project's own lines. `None` unless this is a listing in which foreign ones crowd them out.
    pub fn own_bytes(&self) -> Option<usize> {
        let is_listing = self.placed * 100 >= (self.placed + self.unplaced) * MIN_PLACED_PERCENT;
        let is_crowded = self.bytes.saturating_sub(self.own_bytes) * 100 >= self.bytes * MIN_FOREIGN_PERCENT;
        (is_listing && is_crowded && self.has_own_path).then_some(self.own_bytes)
    }

    fn add(&mut self, line: Line<'c>) {
        let bytes = line.text.len() + 1;
        let run_bytes = bytes + self.run.as_ref().map_or(0, |(_, bytes)| *bytes);
        self.run = line.foreign.clone().map(|foreign| (foreign, run_bytes));
        self.own_bytes += if line.foreign.is_none() { bytes } else { 0 };
        if self.overflow.is_some() {
            return self.counted.add(&line);
        }
        if line.foreign.is_some() && run_bytes > MAX_RUN_BYTES {
            let mut next = line.number;
            while let Some(last) = self.held.pop_if(|last| last.foreign.is_some() && last.number + 1 == next) {
                (self.held_bytes, next) = (self.held_bytes - last.text.len() - 1, last.number);
                self.counted.add(&last);
            }
            return self.counted.add(&line);
        }
        if self.held_bytes + bytes > self.most_bytes {
            self.overflow = Some(line.number);
            return self.counted.add(&line);
        }
        self.held_bytes += bytes;
        self.held.push(line);
    }

    /// Counts all lines so far as lying in `folder`, which the listing began with.
    fn disown_all(&mut self, folder: &Foreign<'c>) {
        let Counted { own, foreign } = std::mem::take(&mut self.counted);
        let is_all_held = self.held.len() as u64 == self.last_line - self.first_line;
        for paths in foreign.into_values().map(|group| group.paths).chain([own]).filter(|paths| paths.lines() > 0) {
            self.counted.group(folder).absorb(&paths);
        }
        let run = (!is_all_held).then(|| (folder.clone(), MAX_RUN_BYTES));
        (self.run, self.overflow, self.held_bytes, self.own_bytes, self.has_own_path) = (run, None, 0, 0, false);
        for line in std::mem::take(&mut self.held) {
            self.add(Line { foreign: Some(folder.clone()), ..line });
        }
    }
}

impl<'c> Counted<'c> {
    fn add(&mut self, line: &Line<'c>) {
        let Some(path) = &line.path else { return };
        match &line.foreign {
            Some(foreign) => self.group(foreign).add(path, line.number),
            None => self.own.add(path, line.number),
        }
    }

    fn group(&mut self, foreign: &Foreign<'c>) -> &mut Paths {
        let new = || Group { folder: Some(foreign.path.clone()), paths: Paths::default() };
        let group = self.foreign.entry(foreign.glob).or_insert_with(new);
        group.folder.take_if(|folder| *folder != foreign.path);
        group.paths.stay_within(&foreign.path);
        &mut group.paths
    }
}
