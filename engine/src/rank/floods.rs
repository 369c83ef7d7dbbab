//! Recognises floods of lines that are worded alike, and the odd line in one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why};
use crate::read::groups::Variant;
use crate::read::line::Step;
use crate::text::tokens::{Kind as TokenKind, Token, Tokens, mix};

/// A template with more lines than this is common.
const COMMON: usize = 5;
/// This many common lines in a row are a flood. Fewer may be a list that is the very point.
const FLOOD_LINES: u64 = 32;
/// A template with more lines than this is a flood wherever its lines stand.
const CHATTER: usize = 40;
/// With more lines than this, a template's next line says little about its neighbours.
const ROUTINE: usize = 16;
/// A line of up to this size, such as `end`, is punctuation between others.
const TINY_BYTES: usize = 4;
/// A value is odd if no more than one line in this many has it.
const ODD_ONE_IN: u64 = 30;

impl Ranker<'_, '_> {
    pub(super) fn find_floods(&mut self) {
        let is_chatter = |index: usize| {
            let line = self.line(index);
            line.has_words && line.role.is_none() && self.body(index).len() > TINY_BYTES && self.alike(index) > CHATTER
        };
        let mut in_flood: Vec<bool> = self.all().map(is_chatter).collect();
        let (mut start, mut before) = (0, 0);
        for index in 0..=self.lines.len() {
            let line = self.reading.pool.held.get(index).map(|held| &held.line);
            if line.is_some_and(|line| line.wording.is_none() || self.alike(index) > COMMON) {
                continue;
            }
            // By line number, since most of a flood is no longer held.
            if index > start && self.line(index - 1).number - before >= FLOOD_LINES {
                in_flood[start..index].fill(true);
            }
            (start, before) = (index + 1, line.map_or(0, |line| line.number));
        }
        // Lines that differ in one word, such as a module's name, have templates of their own.
        let openings: Vec<Option<u64>> = self.all().map(|index| self.opening(index)).collect();
        let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
        openings.iter().flatten().for_each(|&opening| *counts.entry(opening).or_default() += 1);
        let mut seen = FxHashSet::default();
        for (index, opening) in openings.into_iter().enumerate().filter_map(|(index, opening)| Some((index, opening?)))
        {
            if counts[&opening] > CHATTER && !seen.insert(opening) && self.lines[index].kind == Kind::Unknown {
                (in_flood[index], self.lines[index].kind) = (true, Kind::Similar);
            }
        }
        self.in_flood = in_flood;
        for index in self.all().filter(|&index| self.reading.line(index).ordinal > 1) {
            if self.in_flood[index] && self.lines[index].kind == Kind::Unknown {
                self.lines[index].kind = Kind::Similar;
            }
        }
    }

    /// For a short line that no rule knows: its first two words, and how many it has.
    fn opening(&self, index: usize) -> Option<u64> {
        let text = Some(self.body(index))
            .filter(|_| self.is_loose(index) && self.line(index).table.is_none() && self.alike(index) <= COMMON)?;
        let tokens: Vec<Token> = Tokens::new(text).take(FEW + 1).collect();
        let is_terse =
            (3..=FEW).contains(&tokens.len()) && tokens[..2].iter().all(|token| token.kind == TokenKind::Word);
        is_terse.then(|| tokens[..2].iter().fold(tokens.len() as u64, |all, token| mix(all, token.hash(text))))
    }

    /// Whether the line only tells that the run goes on.
    pub(super) fn is_routine(&self, index: usize) -> bool {
        let line = self.line(index);
        self.in_flood[index] || (line.has_words && line.role.is_none() && self.alike(index) > ROUTINE)
    }

    /// Whether the line brought a value that few of its many siblings have, and the usual value went on after it.
    pub(super) fn is_outlier(&self, index: usize) -> bool {
        let line = self.line(index);
        let Some(group) = self.reading.siblings(line).filter(|_| line.is_variant) else { return false };
        group.variants_from(line.number).any(|(own, all)| {
            let surrounds = |other: &Variant| other.first < own.first && other.last > own.first;
            own.count * ODD_ONE_IN <= group.count && all.iter().any(|other| other.count > own.count && surrounds(other))
        })
    }

    /// Where a rule has found the errors, an odd line is unlikely to be the point.
    pub(super) fn claim_odd_lines(&mut self) {
        if self.run.situation == Situation::Explained && self.run.is_known_tool {
            return;
        }
        let is_odd =
            |&index: &usize| self.is_loose(index) && self.line(index).step != Step::Passed && self.is_outlier(index);
        let odd: Vec<usize> = self.all().filter(is_odd).collect();
        let turns = self.turning_points();
        let terms = Terms(Tier::Rest, Reach::Doubt, Need::Possible);
        turns.into_iter().for_each(|lines| self.claim(lines, Why::Outlier, terms, None));
        for index in odd.into_iter().rev().take(if self.run.errors == 0 { FEW } else { FEW / 4 }) {
            self.claim([index], Why::Outlier, terms, None);
            self.claim(self.paragraph(index), Why::Near, terms, Some(index));
        }
    }

    /// A short paragraph is one statement, whose other lines say what this one is about. Empty in a long one.
    pub(super) fn paragraph(&self, index: usize) -> std::ops::Range<usize> {
        let is_break = |&other: &usize| {
            self.line(other).is_blank && self.line(other).number.abs_diff(self.line(index).number) <= FEW as u64
        };
        let above = (index.saturating_sub(FEW)..index).rfind(is_break);
        let below = (index + 1..self.lines.len().min(index + FEW + 1)).find(is_break);
        above.zip(below).map_or(0..0, |(above, below)| above + 1..below)
    }

    /// What the items of a list have in common: their indentation, and any mark up to the end of its first word.
    pub(super) fn bullet(&self, index: usize) -> Option<(u16, &[u8])> {
        let start = self.line(index).start;
        let (indentation, text) = self.reading.pool.text(index).split_at_checked(start.into())?;
        let first = Tokens::new(text).next()?;
        match text[0] {
            b'[' | 0x80.. => Some((start, &text[..first.end])),
            _ if first.start > 0 => Some((start, &text[..first.start])),
            _ => (indentation.ends_with(b"  ") || indentation.ends_with(b"\t")).then_some((start, &[])),
        }
    }
}
