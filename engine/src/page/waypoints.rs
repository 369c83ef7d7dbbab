//! Lines at even steps through a text, by which to find one's way in it.

use std::collections::BTreeMap;

use super::room::{Room, clip};
use crate::plan::{Outline, Piece};

/// A sample that grows past this drops every other line.
const MAX_SAMPLED: usize = 512;
/// Fewer headings than this do not divide a text.
const MIN_HEADINGS: usize = 3;
/// Nor do more headings than this help, where they crowd out the page.
const MAX_HEADINGS: usize = 40;
/// Lines that are no headings only show how the text is ordered, and a few do that.
const MAX_PLAIN: usize = 12;
/// What a tree is drawn with, and how deep its branches are followed.
const TREE_MARKS: &str = "│├└─┬|+\\`-";
const MAX_INDENTATION: usize = 16;
const QUOTE_CHARS: usize = 90;
/// A longer word of hexadecimal digits is a hash, which its start identifies.
const HASH_CHARS: usize = 12;

#[derive(Default)]
struct Sample {
    quotes: Vec<(u64, String)>,
    offered: u64,
    halvings: u32,
}

impl Sample {
    /// Whether the line was taken.
    fn offer(&mut self, number: u64, line: &str) -> bool {
        if self.quotes.len() == MAX_SAMPLED {
            self.quotes = std::mem::take(&mut self.quotes).into_iter().step_by(2).collect();
            self.halvings += 1;
        }
        let is_due = self.offered.trailing_zeros() >= self.halvings;
        self.offered += 1;
        if is_due {
            self.quotes.push((number, quote(line)));
        }
        is_due
    }

    fn after(&self, line: u64) -> &[(u64, String)] {
        &self.quotes[self.quotes.partition_point(|(number, _)| *number <= line)..]
    }
}

#[derive(Default)]
pub struct Waypoints {
    lines: Sample,
    /// Lines at the margin that start a paragraph.
    headings: Sample,
    /// Lines with a deeper one under them, as in a tree, by their indentation.
    branches: BTreeMap<usize, Sample>,
    /// The number, indentation and start of the last line.
    previous: (u64, usize, String),
    follows_blank: bool,
    /// A record's first line may be only its id, so the first indented line under it is quoted too.
    awaits_subject: bool,
}

impl Waypoints {
    pub fn line(&mut self, number: u64, line: &str) {
        let is_blank = line.trim().is_empty();
        let follows_blank = std::mem::replace(&mut self.follows_blank, is_blank);
        // Rules and brackets say nothing about where one is.
        if !line.contains(char::is_alphanumeric) {
            return;
        }
        self.lines.offer(number, line);
        self.note_branch(number, line);
        if !line.starts_with(char::is_whitespace) {
            if follows_blank {
                self.awaits_subject = self.headings.offer(number, line) && !line.ends_with(':');
            }
        } else if let Some((_, heading)) = self.headings.quotes.last_mut().filter(|_| self.awaits_subject) {
            *heading = clip(&format!("{heading} … {}", quote(line)), QUOTE_CHARS);
            self.awaits_subject = false;
        }
    }

    fn note_branch(&mut self, number: u64, line: &str) {
        let indentation = line.chars().take_while(|&mark| mark.is_whitespace() || TREE_MARKS.contains(mark)).count();
        let (last_number, last_indentation, last_line) = &mut self.previous;
        if indentation > *last_indentation && (1..=MAX_INDENTATION).contains(last_indentation) {
            self.branches.entry(*last_indentation).or_default().offer(*last_number, last_line);
        }
        (*last_number, *last_indentation) = (number, indentation);
        line[..line.floor_char_boundary(4 * QUOTE_CHARS)].clone_into(last_line);
    }

    /// As many waypoints after `line` as `room` holds.
    pub fn outline(&self, line: u64, room: Room) -> Vec<Piece> {
        let (quotes, most) = [&self.headings]
            .into_iter()
            .chain(self.branches.values())
            .map(|sample| (sample.after(line), MAX_HEADINGS))
            .find(|(quotes, _)| quotes.len() >= MIN_HEADINGS)
            .unwrap_or((self.lines.after(line), MAX_PLAIN));
        let note = |(number, quote): &(u64, String)| reads(*number, quote);
        let steps = quotes.len().div_ceil(most).max(1)..=quotes.len();
        let mut outlines = steps.map(|step| quotes.iter().skip(step / 2).step_by(step).map(note).collect::<Vec<_>>());
        outlines.find(|notes| room.holds(notes)).unwrap_or_default()
    }
}

pub fn reads(number: u64, quote: &str) -> Piece {
    Outline::Line { number, quote: quote.into() }.into()
}

fn quote(line: &str) -> String {
    let is_hash = |word: &str| word.len() > HASH_CHARS && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let words = line.split_whitespace().take(QUOTE_CHARS);
    let words: Vec<_> = words.map(|word| clip(word, if is_hash(word) { HASH_CHARS } else { QUOTE_CHARS })).collect();
    clip(&words.join(" "), QUOTE_CHARS)
}
