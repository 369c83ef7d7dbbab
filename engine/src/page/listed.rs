//! The file that a line of a search or a listing is about.

use crate::text::{Number, Place};

/// No longer text is taken for a path.
pub const MAX_PATH_BYTES: usize = 400;

#[derive(Debug, PartialEq, Eq)]
pub enum Listed<'l> {
    /// As in `src/a.rs:12:text`. The text starts at this byte.
    Hit(&'l str, usize),
    /// As in `12:text`, under its file's name.
    Numbered,
    /// A line that is, or ends in, a path.
    Entry(&'l str),
    /// As in `src/api:`, above the names in that folder.
    Folder(&'l str),
    /// A blank line, a separator, or the context of a hit.
    Filler,
    Other,
}

impl<'l> Listed<'l> {
    pub fn of(line: &'l str) -> Self {
        if line.trim().is_empty() || line == "--" {
            return Self::Filler;
        }
        if after_number(line, ':').is_some() {
            return Self::Numbered;
        }
        if let Some(folder) = line.strip_suffix(':').filter(|name| is_rooted(name) || is_word(name))
            && !folder.contains(':')
        {
            return Self::Folder(folder);
        }
        let start = &line[..line.floor_char_boundary(MAX_PATH_BYTES)];
        // The colon after a drive letter is part of the path.
        let colon =
            start.match_indices(':').map(|(at, _)| at).find(|&at| at != 1 || !start[2..].starts_with(['\\', '/']));
        let split = colon.map(|at| (&line[..at], &line[at + 1..]));
        // What follows a hit's line number is its text, even if that looks like a column.
        let hit = |path| {
            let Place { path, line: number, .. } = Place::after(line.as_bytes(), path)?;
            line[number.span.end..].starts_with(':').then(|| Self::Hit(&line[path], number.span.end + 1))
        };
        if let Some((path, _)) = split
            && let Some(hit) = hit(0..path.len())
            && (is_word(path) && path.contains(char::is_alphabetic) || names_file(path) && !is_context(path))
        {
            return hit;
        }
        // As in `main:src/a.rs:12:text`, a hit in a revision.
        if let Some((revision, rest)) = split.filter(|(revision, _)| is_word(revision) && !ends_in_extension(revision))
            && let Some((path, _)) = rest.split_once(':').filter(|(path, _)| is_word(path) && names_file(path))
            && revision.len() + path.len() < MAX_PATH_BYTES
            && let Some(hit) = hit(revision.len() + 1..revision.len() + 1 + path.len())
        {
            return hit;
        }
        if after_number(line, '-').is_some() || is_context(start) {
            return Self::Filler;
        }
        match split {
            Some((path, rest)) if is_word(path) && names_file(path) => Self::Hit(path, line.len() - rest.len()),
            _ if line.len() > MAX_PATH_BYTES => Self::Other,
            _ if is_rooted(line) => Self::Entry(line),
            _ => line.split_whitespace().next_back().filter(|word| word.contains('/')).map_or(Self::Other, Self::Entry),
        }
    }
}

/// What follows a number and `separator` at the start of `text`.
fn after_number(text: &str, separator: char) -> Option<&str> {
    let rest = &text[Number::at(text.as_bytes(), 0)?.span.end..];
    // A second number makes it a time or a date.
    let is_clock = |rest: &&str| {
        rest.as_bytes().get(..3).is_some_and(|next| next[1].is_ascii_digit() && next[2] == separator as u8)
    };
    rest.strip_prefix(separator).filter(|after| separator == ':' || !is_clock(after))
}

pub fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_whitespace)
}

pub fn is_rooted(text: &str) -> bool {
    ["/", "./", "../"].iter().any(|root| text.starts_with(root))
}

pub fn names_file(text: &str) -> bool {
    text.contains(['/', '\\']) || ends_in_extension(text)
}

fn ends_in_extension(text: &str) -> bool {
    let is_extension = |end: &str| end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric);
    text.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}

/// As in `src/a.rs-12-text`.
fn is_context(line: &str) -> bool {
    let word = line.split([' ', '\t', ':']).next().unwrap_or(line);
    word.match_indices('-')
        .any(|(at, _)| ends_in_extension(&word[..at]) && after_number(&word[at + 1..], '-').is_some())
}

#[cfg(test)]
mod tests {
    use super::Listed::{self, *};

    #[test]
    fn tells_hits_entries_and_context_apart() {
        for (line, place) in [
            ("src/a.rs:12:let x = 1;", Hit("src/a.rs", 12)),
            ("Makefile:3:all:", Hit("Makefile", 11)),
            ("my notes/a b.md:7:x", Hit("my notes/a b.md", 18)),
            ("docs/2026-06-18-plan.md:1:x", Hit("docs/2026-06-18-plan.md", 26)),
            (r"C:\src\a.cs:4:x", Hit(r"C:\src\a.cs", 14)),
            ("tests/test_a.py::test_b", Hit("tests/test_a.py", 16)),
            ("origin/main:src/a.rs:2:x", Hit("src/a.rs", 23)),
            ("src/a.rs-11-    key: 12: x", Filler),
            ("11-text", Filler),
            ("12:text", Numbered),
            ("./my files/a.txt", Entry("./my files/a.txt")),
            ("\tmodified:   src/a.rs", Entry("src/a.rs")),
            ("src/api:", Folder("src/api")),
            ("find: ‘./x’: Permission denied", Other),
            ("2026-01-05 10:00:00 started", Other),
        ] {
            assert_eq!(Listed::of(line), place, "{line}");
        }
    }
}
