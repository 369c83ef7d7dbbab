//! Cheap tests that rule a pattern out, so that most patterns are never compiled and most lines meet few.

use std::collections::BTreeSet;

use regex_syntax::hir::literal::{Extractor, Literal};
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde::{Deserialize, Serialize};

use crate::parse;

/// More literals than this would cost more to test than the pattern does.
const MAX_LITERALS: usize = 24;
/// The least that holds a whole pair of bytes at an even offset, wherever it stands in a line.
const MIN_LITERAL_BYTES: usize = 3;
const PAIR_BITS: u32 = 11;

/// Pairs of bytes that a line must all have, repeated if there are fewer.
type Probe = [u16; 3];

#[inline]
fn slot(pair: [u8; 2]) -> u16 {
    u16::from_le_bytes(pair).wrapping_mul(40_503) >> (16 - PAIR_BITS)
}

/// Whether a byte is what `\s` matches.
#[inline]
pub fn is_indent(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// What every line that matches a pattern has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    /// The bytes that can come first after the indentation, and last before any trailing space.
    firsts: ByteSet,
    lasts: ByteSet,
    /// Bytes that stand at known offsets, as the punctuation of a leading date does.
    fixed: Vec<(u8, u8)>,
    /// The line passes one of these. Empty if nothing is known.
    probes: Vec<Probe>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

impl Gate {
    /// A pattern that cannot be parsed, as with look-around, gets a gate that admits every line.
    pub fn of(source: &str) -> Self {
        let Ok(pattern) = &parse(source, false).or_else(|_| parse(source, true)) else {
            return Self { firsts: ByteSet::ALL, lasts: ByteSet::ALL, fixed: Vec::new(), probes: Vec::new() };
        };
        let edge = |side, is_anchored: bool| {
            let mut bytes = ByteSet::default();
            if !is_anchored || add_edge(pattern, side, &mut bytes) { ByteSet::ALL } else { bytes }
        };
        let (properties, mut literals) = (pattern.properties(), required_literals(pattern));
        // A class and a short literal, as in `\d%\|`, make longer ones together.
        let starts = literals.is_empty().then(|| Extractor::new().limit_total(MAX_LITERALS).extract(pattern));
        if let Some(starts) = starts.as_ref().filter(|starts| starts.min_literal_len() >= Some(MIN_LITERAL_BYTES)) {
            literals.extend(starts.literals().into_iter().flatten().map(Literal::as_bytes));
        }
        let probes: BTreeSet<Probe> = literals.into_iter().flat_map(|it| [probe(it), probe(&it[1..])]).collect();
        Self {
            firsts: edge(Side::Start, properties.look_set_prefix().contains(Look::Start)),
            lasts: edge(Side::End, properties.look_set_suffix().contains(Look::End)),
            fixed: fixed_bytes(pattern),
            probes: probes.into_iter().collect(),
        }
    }

    /// `first` is a line's first byte after its indentation, or a space if it is blank.
    #[inline]
    pub fn admits_first(&self, first: u8) -> bool {
        self.firsts.contains(first)
    }

    /// Needs only the line's start, so it suits a prefix.
    #[inline]
    pub fn admits_start(&self, line: &[u8]) -> bool {
        self.fixed.iter().rev().all(|&(offset, byte)| line.get(usize::from(offset)) == Some(&byte))
    }

    /// `last` is the line's last byte that is no space, or a space if it is blank.
    #[inline]
    pub fn admits_rest(&self, line: &[u8], last: u8, seen: &mut Pairs) -> bool {
        self.lasts.contains(last) && (self.probes.is_empty() || seen.has_any(line, &self.probes))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct ByteSet([u64; 4]);

impl ByteSet {
    const ALL: Self = Self([u64::MAX; 4]);

    #[inline]
    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    /// Adds a byte unless it is a space, and says whether it was.
    fn add(&mut self, byte: u8) -> bool {
        if !is_indent(byte) {
            self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        is_indent(byte)
    }

    fn add_all(&mut self, bytes: impl Iterator<Item = u8>) -> bool {
        bytes.filter(|&byte| self.add(byte)).count() > 0
    }
}

/// Adds the bytes that can stand at one side of a match of `part`, spaces apart, and says whether it can match
/// spaces alone.
fn add_edge(part: &Hir, side: Side, bytes: &mut ByteSet) -> bool {
    match (part.kind(), side) {
        (HirKind::Empty | HirKind::Look(_), _) => true,
        (HirKind::Literal(literal), Side::Start) => literal.0.iter().all(|&byte| bytes.add(byte)),
        (HirKind::Literal(literal), Side::End) => literal.0.iter().rev().all(|&byte| bytes.add(byte)),
        (HirKind::Class(Class::Bytes(class)), _) => {
            bytes.add_all(class.iter().flat_map(|range| range.start()..=range.end()))
        }
        (HirKind::Class(Class::Unicode(class)), _) => {
            let ascii = class.iter().flat_map(|range| u32::from(range.start())..=u32::from(range.end()).min(0x7f));
            bytes.add_all(ascii.map(|byte| byte as u8).chain(0x80..=0xff))
        }
        (HirKind::Repetition(repetition), _) => add_edge(&repetition.sub, side, bytes) || repetition.min == 0,
        (HirKind::Capture(capture), _) => add_edge(&capture.sub, side, bytes),
        (HirKind::Concat(parts), Side::Start) => parts.iter().all(|part| add_edge(part, side, bytes)),
        (HirKind::Concat(parts), Side::End) => parts.iter().rev().all(|part| add_edge(part, side, bytes)),
        (HirKind::Alternation(parts), _) => parts.iter().filter(|part| add_edge(part, side, bytes)).count() > 0,
    }
}

/// The literal bytes of a pattern that is tied to a line's start, up to its first part of varying length.
fn fixed_bytes(pattern: &Hir) -> Vec<(u8, u8)> {
    let HirKind::Concat(parts) = pattern.kind() else { return Vec::new() };
    let (mut fixed, mut offset) = (Vec::new(), 0);
    for part in parts.iter().take_while(|_| *parts[0].kind() == HirKind::Look(Look::Start)) {
        if let HirKind::Literal(literal) = part.kind() {
            fixed.extend((offset..).map_while(|at| u8::try_from(at).ok()).zip(literal.0.iter().copied()));
        }
        let (least, most) = (part.properties().minimum_len(), part.properties().maximum_len());
        let Some(length) = least.filter(|_| least == most) else { break };
        offset += length;
    }
    fixed
}

/// Literals of which every match holds one; none if that cannot be said.
pub fn required_literals(part: &Hir) -> Vec<&[u8]> {
    match part.kind() {
        HirKind::Literal(literal) if literal.0.len() >= MIN_LITERAL_BYTES => vec![&literal.0],
        HirKind::Repetition(repetition) if repetition.min > 0 => required_literals(&repetition.sub),
        HirKind::Capture(capture) => required_literals(&capture.sub),
        HirKind::Concat(parts) => {
            let strength = |literals: &Vec<&[u8]>| literals.iter().map(|literal| literal.len()).min();
            parts.iter().map(required_literals).max_by_key(strength).unwrap_or_default()
        }
        HirKind::Alternation(parts) => {
            let each: Option<Vec<_>> =
                parts.iter().map(|part| Some(required_literals(part)).filter(|found| !found.is_empty())).collect();
            each.map(|each| each.concat()).filter(|all| all.len() <= MAX_LITERALS).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// The first, middle and last pair of a text that starts at an even offset.
fn probe(text: &[u8]) -> Probe {
    let (pairs, _) = text.as_chunks();
    [0, pairs.len() / 2, pairs.len() - 1].map(|index| slot(pairs[index]))
}

/// The pairs of bytes at even offsets of the current line, found when a gate first asks.
pub struct Pairs {
    /// A slot that holds the current stamp is set, so a new line need not clear the table.
    stamps: Box<[u8; 1 << PAIR_BITS]>,
    stamp: u8,
    filled: bool,
}

impl Default for Pairs {
    fn default() -> Self {
        Self { stamps: Box::new([0; 1 << PAIR_BITS]), stamp: 0, filled: false }
    }
}

impl Pairs {
    #[inline]
    pub fn next_line(&mut self) {
        self.filled = false;
    }

    #[inline]
    fn has_any(&mut self, line: &[u8], probes: &[Probe]) -> bool {
        if !std::mem::replace(&mut self.filled, true) {
            self.fill(line);
        }
        let has = |slot: u16| self.stamps[usize::from(slot) % (1 << PAIR_BITS)] == self.stamp;
        probes.iter().any(|&[first, middle, last]| has(first) & has(middle) & has(last))
    }

    fn fill(&mut self, line: &[u8]) {
        if self.stamp == u8::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        let (stamps, stamp) = (&mut *self.stamps, self.stamp);
        line.as_chunks().0.iter().for_each(|&pair| stamps[usize::from(slot(pair))] = stamp);
    }
}
