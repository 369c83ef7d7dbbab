//! Counts lines by the file that they are about, or by its folder when the files are too many.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::room::Room;
use crate::plan::{Counting, Outline, PathCount, Piece};

/// Bounds the memory. No outline has room for more.
const MAX_PATHS: usize = 4_096;
/// The paths that are named as the fullest, where only their folders can all be.
const FULLEST: usize = 8;
const PATHS_IN_A_LINE: usize = 8;
/// About what a marker takes besides its paths. A folder gets one of its own where that saves as much.
const MARKER_CHARS: usize = 40;
/// A folder that all paths share is stated once if it is longer than this.
const MAX_REPEATED_BYTES: usize = 24;
pub const SEPARATORS: [char; 2] = ['/', '\\'];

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
    /// An outline names no folder that is this shallow.
    too_shallow: Option<usize>,
}

impl Paths {
    pub fn add(&mut self, path: &str, line: u64) {
        self.add_count(path, Count { first_line: line, lines: 1 });
        self.bound();
    }

    pub fn absorb(&mut self, other: &Self) {
        other.counts.iter().for_each(|(path, &count)| self.add_count(path, count));
        self.bound();
    }

    /// Makes an outline name only what lies inside `folder`, or nothing.
    pub fn stay_within(&mut self, folder: &str) {
        self.too_shallow = self.too_shallow.max(Some(folder.matches(SEPARATORS).count()));
    }

    pub fn lines(&self) -> u64 {
        self.counts.values().map(|count| count.lines).sum()
    }

    fn bound(&mut self) {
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
        let mut coarser = Self { counts: BTreeMap::new(), depth: Some(depth), ..*self };
        self.counts.iter().for_each(|(path, &count)| coarser.add_count(path, count));
        coarser
    }

    /// The finest outline that names every folder within `room`, or every file within `for_files`.
    pub fn outline(mut self, counting: Counting, mut room: Room, for_files: Room) -> Vec<Piece> {
        let mut finer: Option<Self> = None;
        while !self.counts.is_empty() && (self.depth.is_none() || self.depth > self.too_shallow) {
            // Whole paths can be copied, but a search has a page of those already.
            let forms = if counting == Counting::Hits { &[true][..] } else { &[false, true] };
            let allowed = if self.depth.is_none() { for_files } else { room };
            let mut outlines = forms.iter().map(|&by_folder| self.notes(counting, by_folder));
            if let Some(mut notes) = outlines.find(|notes| allowed.holds(notes)) {
                room.take(&notes);
                notes.extend(room.fill(finer.and_then(|finer| finer.fullest(counting))));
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

    /// With `by_folder`, a folder is stated once for all its paths, where that is shorter.
    fn notes(&self, counting: Counting, by_folder: bool) -> Vec<Piece> {
        let is_repeated =
            |root: &&str| by_folder && root.len() > MAX_REPEATED_BYTES && self.counts.len() > PATHS_IN_A_LINE;
        let root = Some(self.shared_folder()).filter(is_repeated).unwrap_or_default();
        let mut parents: BTreeMap<&str, Vec<(&str, Count)>> = BTreeMap::new();
        for (path, count) in self.in_order() {
            let path = &path[root.len()..];
            parents.entry(folder(path.trim_end_matches(SEPARATORS), usize::MAX)).or_default().push((path, count));
        }
        let (together, apart): (Vec<_>, Vec<_>) = parents
            .into_iter()
            .partition(|(parent, paths)| by_folder && parent.len() * (paths.len() - 1) > MARKER_CHARS);
        let mut apart: Vec<_> = apart.into_iter().flat_map(|(_, paths)| paths).collect();
        apart.sort_by_key(|(_, count)| count.first_line);
        let together = together.iter().map(|(parent, paths)| (*parent, &paths[..]));
        let mut rows: Vec<_> = together.chain(apart.chunks(PATHS_IN_A_LINE).map(|paths| ("", paths))).collect();
        rows.sort_by_key(|(_, paths)| paths[0].1.first_line);
        let notes = rows.into_iter().map(|(parent, paths)| Outline::Paths {
            first_line: paths[0].1.first_line,
            folder: parent.into(),
            paths: paths.iter().map(|(path, count)| named(&(&path[parent.len()..], *count))).collect(),
            counting,
        });
        (!root.is_empty()).then(|| Outline::Root(root.into())).into_iter().chain(notes).map(Piece::from).collect()
    }

    /// In sorted paths, what the first and the last share is shared by all.
    fn shared_folder(&self) -> &str {
        let (Some(first), Some(last)) = (self.counts.keys().next(), self.counts.keys().next_back()) else { return "" };
        let shared = first.bytes().zip(last.bytes()).take_while(|(one, other)| one == other).count();
        folder(&first[..first.floor_char_boundary(shared)], usize::MAX)
    }

    fn fullest(&self, counting: Counting) -> Option<Piece> {
        let mut paths = self.in_order();
        paths.retain(|(_, count)| count.lines > 1);
        paths.sort_by_key(|(_, count)| Reverse(count.lines));
        (!paths.is_empty()).then(|| Outline::Fullest(paths.iter().take(FULLEST).map(named).collect(), counting).into())
    }
}

fn named((path, count): &(&str, Count)) -> PathCount {
    PathCount { path: if path.is_empty() { "./" } else { path }.into(), lines: count.lines }
}

/// The folder of `path` with its last separator, at most `depth` deep.
pub fn folder(path: &str, depth: usize) -> &str {
    &path[..path.match_indices(SEPARATORS).take(depth).last().map_or(0, |(at, _)| at + 1)]
}
