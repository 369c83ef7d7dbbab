//! Finds the dependency, build or cache folder that a path lies in.

use crate::page::paths::{SEPARATORS, folder};
use crate::rule::word_matches;

/// Globs for a folder's name, or for its parent's and its own.
#[derive(Default)]
pub struct FolderNames<'c> {
    pub dependencies: Vec<&'c str>,
    pub builds: Vec<&'c str>,
}

impl FolderNames<'_> {
    /// A command that names a place inside a dependency, as `cd` may, looks for what that was built into.
    pub fn note_operand(&mut self, word: &str) {
        let mut parents = word.trim_end_matches(SEPARATORS).match_indices(SEPARATORS).map(|(at, _)| &word[..at]);
        if !word.contains('*') && parents.any(|parent| self.dependencies.iter().any(|glob| names(glob, parent))) {
            self.builds.clear();
        }
    }
}

/// A folder that the project's authors did not write.
#[derive(Clone, PartialEq, Eq)]
pub struct Foreign<'c> {
    pub glob: &'c str,
    /// With a separator at its end.
    pub path: String,
}

#[derive(Default)]
pub struct Folders<'c> {
    names: FolderNames<'c>,
    /// The folder that holds every path so far. The listing was asked of it, so its own names do not count.
    root: Option<String>,
    /// The last folder that was judged, since its files mostly follow each other.
    last: Option<(String, Option<Foreign<'c>>)>,
}

impl<'c> Folders<'c> {
    pub fn new(names: FolderNames<'c>) -> Self {
        Self { names, ..Self::default() }
    }

    /// Widens the root to hold `path`. The answer is the foreign folder that all earlier paths then turn out to lie in.
    pub fn widen_to(&mut self, path: &str) -> Option<Foreign<'c>> {
        let Some(root) = &mut self.root else {
            self.root = Some(format!("{}/", path.trim_end_matches(SEPARATORS)));
            return None;
        };
        let is_same =
            |(one, other): &(char, char)| one == other || [one, other].iter().all(|it| SEPARATORS.contains(it));
        let shared = root.chars().zip(path.chars()).take_while(is_same).map(|(same, _)| same.len_utf8()).sum();
        if shared == root.len() {
            return None;
        }
        let narrower = std::mem::replace(root, folder(path.get(..shared)?, usize::MAX).into());
        self.last = None;
        self.search(&narrower)
    }

    /// The outermost foreign folder around `path`, below the root.
    pub fn around(&mut self, path: &str) -> Option<Foreign<'c>> {
        let parent = folder(path, usize::MAX);
        match &self.last {
            Some((_, Some(foreign))) if parent.starts_with(&foreign.path) => Some(foreign.clone()),
            Some((last, None)) if last == parent => None,
            _ => self.last.insert((parent.into(), self.search(parent))).1.clone(),
        }
    }

    /// Whether `path` is itself named as such a folder is.
    pub fn is_named(&self, path: &str) -> bool {
        self.names.dependencies.iter().chain(&self.names.builds).any(|glob| names(glob, path))
    }

    fn search(&self, parent: &str) -> Option<Foreign<'c>> {
        let root_bytes = self.root.as_ref().map_or(0, String::len);
        // What a dependency was built into is what one looks for in it.
        let mut builds = &self.names.builds[..];
        for (at, _) in parent.match_indices(SEPARATORS) {
            let find = |globs: &[&'c str]| globs.iter().copied().find(|glob| names(glob, &parent[..at]));
            let dependency = find(&self.names.dependencies);
            if at < root_bytes {
                builds = if dependency.is_some() { &[] } else { builds };
            } else if let Some(glob) = dependency.or_else(|| find(builds)) {
                return Some(Foreign { glob, path: parent[..=at].into() });
            }
        }
        None
    }
}

fn names(glob: &str, path: &str) -> bool {
    let mut parts = path.rsplit(SEPARATORS);
    glob.rsplit('/').all(|glob| parts.next().is_some_and(|part| word_matches(glob, part)))
}
