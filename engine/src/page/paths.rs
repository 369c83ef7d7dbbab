//! Counts lines by the file that they are about, or by its folder when the files are too many.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::room::Room;
use crate::plan::{Outline, PathCount, Piece};

/// Bounds the memory. No outline has room for more.
const MAX_PATHS: usize = 4_096;
/// The paths that are named as the fullest, where only their folders can all be.
const FULLEST: usize = 8;
const PATHS_IN_A_LINE: usize = 6;
const SEPARATORS: [char; 2] = ['/', '\\'];

#[derive(Clone, Copy)]
struct Count {
    first_line: u64,
    lines: u64,
}

#[derive(Clone, Default)]
pub struct Paths {
    counts: BTreeMap<String, Count>,
    /// Once files are given up, how many folders deep the paths go.
    depth: Option<usize>,
}

impl Paths {
    pub fn add(&mut self, path: &str, line: u64) {
        self.add_count(path, Count { first_line: line, lines: 1 });
        while self.counts.len() > MAX_PATHS {
            *self = self.coarser();
        }
    }

    fn add_count(&mut self, path: &str, more: Count) {
        let key = self.depth.map_or(path, |depth| folder(path, depth));
        match self.counts.get_mut(key) {
            Some(count) => {
                *count = Count { first_line: count.first_line.min(more.first_line), lines: count.lines + more.lines }
            }
            None => drop(self.counts.insert(key.into(), more)),
        }
    }

    /// Folders for files, or the same folders one level higher.
    fn coarser(&self) -> Self {
        let deepest = self.counts.keys().map(|path| path.matches(SEPARATORS).count()).max().unwrap_or(0);
        let depth = deepest.saturating_sub(usize::from(self.depth.is_some()));
        let mut coarser = Self { counts: BTreeMap::new(), depth: Some(depth) };
        self.counts.iter().for_each(|(path, &count)| coarser.add_count(path, count));
        coarser
    }

    /// The finest outline that names every path within `room`, or files within `for_files`. `noun` is what one line is.
    pub fn outline(mut self, noun: &str, mut room: Room, for_files: Room) -> Vec<Piece> {
        let mut finer: Option<Self> = None;
        while !self.counts.is_empty() {
            let forms = [Self::one_to_a_line, Self::several_to_a_line, Self::by_parent]
                .into_iter()
                .map(|form| form(&self, noun));
            let allowed = if self.depth.is_none() { for_files } else { room };
            if let Some(mut notes) = forms.into_iter().find(|notes| allowed.holds(notes)) {
                room.take(&notes);
                notes.extend(room.fill(finer.and_then(|finer| finer.fullest())));
                return notes;
            }
            if self.depth == Some(0) {
                break;
            }
            let coarser = self.coarser();
            finer = Some(std::mem::replace(&mut self, coarser));
        }
        Vec::new()
    }

    fn in_order(&self) -> Vec<(&str, Count)> {
        let mut paths: Vec<_> = self.counts.iter().map(|(path, &count)| (path.as_str(), count)).collect();
        paths.sort_by_key(|(_, count)| count.first_line);
        paths
    }

    fn one_to_a_line(&self, noun: &str) -> Vec<Piece> {
        self.in_order().iter().map(|path| Outline::Path { path: named(path), noun: noun.into() }.into()).collect()
    }

    fn several_to_a_line(&self, noun: &str) -> Vec<Piece> {
        let note = |paths: &[_]| Outline::Paths { paths: paths.iter().map(named).collect(), noun: noun.into() }.into();
        self.in_order().chunks(PATHS_IN_A_LINE).map(note).collect()
    }

    fn by_parent(&self, noun: &str) -> Vec<Piece> {
        let root = Some(self.shared_folder()).filter(|root| root.len() > "./".len()).unwrap_or_default();
        let mut parents: BTreeMap<&str, Vec<PathCount>> = BTreeMap::new();
        for (path, count) in self.in_order() {
            let path = &path[root.len()..];
            let (parent, name) = path.split_at(folder(path.trim_end_matches(SEPARATORS), usize::MAX).len());
            parents.entry(parent).or_default().push(named(&(name, count)));
        }
        let mut parents: Vec<_> = parents.into_iter().collect();
        parents.sort_by_key(|(_, names)| names[0].first_line);
        let notes = parents.into_iter().map(|(parent, names)| Outline::Folder {
            folder: here_if_empty(parent).into(),
            first_line: names[0].first_line,
            names,
        });
        [Outline::ByFolder { under: root.into(), noun: noun.into() }]
            .into_iter()
            .chain(notes)
            .map(Piece::from)
            .collect()
    }

    /// In sorted paths, what the first and the last share is shared by all.
    fn shared_folder(&self) -> &str {
        let (Some(first), Some(last)) = (self.counts.keys().next(), self.counts.keys().next_back()) else { return "" };
        let shared = first.bytes().zip(last.bytes()).take_while(|(one, other)| one == other).count();
        folder(&first[..first.floor_char_boundary(shared)], usize::MAX)
    }

    fn fullest(&self) -> Option<Piece> {
        let mut paths = self.in_order();
        paths.retain(|(_, count)| count.lines > 1);
        paths.sort_by_key(|(_, count)| Reverse(count.lines));
        (!paths.is_empty()).then(|| Outline::Fullest(paths.iter().take(FULLEST).map(named).collect()).into())
    }
}

fn named((path, count): &(&str, Count)) -> PathCount {
    PathCount { path: here_if_empty(path).into(), lines: count.lines, first_line: count.first_line }
}

/// The folder of `path` with its last separator, at most `depth` deep.
fn folder(path: &str, depth: usize) -> &str {
    &path[..path.match_indices(SEPARATORS).take(depth).last().map_or(0, |(at, _)| at + 1)]
}

fn here_if_empty(path: &str) -> &str {
    if path.is_empty() { "./" } else { path }
}
