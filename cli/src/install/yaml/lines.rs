//! Maps the parser's positions to the text, and lets the parser read what PyYAML reads.
//!
//! PyYAML lets a quoted string or a `[…]` go on at any indentation, and people write them so. The parser wants
//! such lines indented. It is given a copy in which they are, which changes no value.

use std::collections::BTreeSet;

use yaml_rust2::scanner::{Marker, Scanner};

/// More than any settings file indents by.
const PADDING: usize = 200;
/// Each round reads the text again. Past this, the parser's own complaint stands.
const MAX_ROUNDS: usize = 200;

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    padded: BTreeSet<usize>,
    pub padded_text: String,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        let breaks = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
        let mut lines = Self { text, starts, padded: BTreeSet::new(), padded_text: text.into() };
        for _ in 0..MAX_ROUNDS {
            let shallow = lines.too_shallow();
            if shallow.is_subset(&lines.padded) {
                break;
            }
            lines.padded.extend(shallow);
            lines.padded_text = lines.pad();
        }
        lines
    }

    /// A marker's own index mixes bytes and characters, so this goes by line and column.
    pub fn offset(&self, marker: Marker) -> usize {
        let start = self.starts.get(marker.line().saturating_sub(1)).copied().unwrap_or(self.text.len());
        let column = marker.col().saturating_sub(if self.padded.contains(&start) { PADDING } else { 0 });
        self.text[start..].char_indices().nth(column).map_or(self.text.len(), |(at, _)| start + at)
    }

    /// The starts of the lines that the parser's first complaint is about, if it is about their indentation.
    fn too_shallow(&self) -> BTreeSet<usize> {
        let mut scanner = Scanner::new(self.padded_text.chars());
        scanner.by_ref().for_each(drop);
        let Some(error) = scanner.get_error().filter(|error| error.info().starts_with("invalid indentation")) else {
            return BTreeSet::new();
        };
        let at = self.offset(*error.marker());
        if error.info().ends_with("quoted scalar") {
            let inside = at + 1..at + quoted_length(&self.text[at..]);
            return self.starts.iter().copied().filter(|start| inside.contains(start)).collect();
        }
        self.starts.iter().copied().rfind(|&start| start <= at).into_iter().collect()
    }

    fn pad(&self) -> String {
        let cuts: Vec<usize> = [0].into_iter().chain(self.padded.iter().copied()).chain([self.text.len()]).collect();
        cuts.windows(2).map(|cut| &self.text[cut[0]..cut[1]]).collect::<Vec<_>>().join(&" ".repeat(PADDING))
    }
}

pub fn quoted_length(source: &str) -> usize {
    let mut characters = source.char_indices().peekable();
    let quote = characters.next().map(|(_, quote)| quote);
    while let Some((at, character)) = characters.next() {
        let doubled = character == '\'' && characters.peek().is_some_and(|&(_, next)| next == '\'');
        if (quote == Some('"') && character == '\\') || (quote == Some('\'') && doubled) {
            characters.next();
        } else if Some(character) == quote {
            return at + character.len_utf8();
        }
    }
    source.len()
}
