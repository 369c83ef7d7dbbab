//! Cheap tests that rule a pattern out, so that most patterns are never compiled and most lines meet few.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// More alternatives than this would cost more to test than the pattern does.
const MAX_ALTERNATIVES: usize = 24;
const PAIRS_PER_ALTERNATIVE: usize = 6;
const PAIR_SLOTS: usize = 2048;

fn slot(first: u8, second: u8) -> u16 {
    ((u16::from(first) << 4) ^ u16::from(second).wrapping_mul(29)) % PAIR_SLOTS as u16
}

pub(crate) fn is_indent(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// What every line that matches a pattern has.
#[derive(Clone, Debug)]
pub(crate) struct Gate {
    /// The bytes that can come first after the indentation.
    leads: ByteSet,
    /// For one of these, the line has every pair of neighbouring bytes. Empty if nothing is known.
    pairs: Vec<Vec<u16>>,
}

impl Gate {
    pub const OPEN: Self = Self { leads: ByteSet::ALL, pairs: Vec::new() };

    pub fn of(pattern: &Hir) -> Self {
        let mut leads = ByteSet::default();
        let anchored = pattern.properties().look_set_prefix().contains(Look::Start);
        if !anchored || add_leads(pattern, &mut leads) {
            leads = ByteSet::ALL;
        }
        Self { leads, pairs: required_pairs(pattern) }
    }

    /// `lead` is a line's first byte after its indentation, or a space if it is blank.
    pub fn admits_lead(&self, lead: u8) -> bool {
        self.leads.0[usize::from(lead / 64)] >> (lead % 64) & 1 == 1
    }

    pub fn admits_pairs(&self, line: &[u8], seen: &mut Pairs) -> bool {
        if self.pairs.is_empty() {
            return true;
        }
        seen.fill(line);
        self.pairs.iter().any(|pairs| pairs.iter().all(|&pair| seen.stamps[usize::from(pair)] == seen.stamp))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct ByteSet([u64; 4]);

impl ByteSet {
    const ALL: Self = Self([u64::MAX; 4]);

    /// Adds a byte unless it is indentation, and says whether it was.
    fn add_lead(&mut self, byte: u8) -> bool {
        if !is_indent(byte) {
            self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        is_indent(byte)
    }
}

/// Adds the bytes that can lead a match of `part`, and says whether it can match indentation alone.
fn add_leads(part: &Hir, leads: &mut ByteSet) -> bool {
    match part.kind() {
        HirKind::Empty | HirKind::Look(_) => true,
        HirKind::Literal(literal) => literal.0.iter().all(|&byte| leads.add_lead(byte)),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).filter(|&byte| leads.add_lead(byte)).count() > 0
        }
        HirKind::Class(Class::Unicode(class)) => {
            let first_byte = |c: char| c.encode_utf8(&mut [0; 4]).as_bytes()[0];
            let bytes = class.iter().flat_map(|range| first_byte(range.start())..=first_byte(range.end()));
            bytes.filter(|&byte| leads.add_lead(byte)).count() > 0
        }
        HirKind::Repetition(repetition) => add_leads(&repetition.sub, leads) || repetition.min == 0,
        HirKind::Capture(capture) => add_leads(&capture.sub, leads),
        HirKind::Concat(parts) => parts.iter().all(|part| add_leads(part, leads)),
        HirKind::Alternation(parts) => parts.iter().filter(|part| add_leads(part, leads)).count() > 0,
    }
}

fn required_pairs(part: &Hir) -> Vec<Vec<u16>> {
    match part.kind() {
        HirKind::Literal(literal) if literal.0.len() > 1 => {
            let step = (literal.0.len() / PAIRS_PER_ALTERNATIVE).max(1);
            vec![literal.0.windows(2).step_by(step).map(|pair| slot(pair[0], pair[1])).collect()]
        }
        HirKind::Repetition(repetition) if repetition.min > 0 => required_pairs(&repetition.sub),
        HirKind::Capture(capture) => required_pairs(&capture.sub),
        HirKind::Concat(parts) => {
            let strength = |pairs: &Vec<Vec<u16>>| pairs.iter().map(Vec::len).min();
            parts.iter().map(required_pairs).max_by_key(strength).unwrap_or_default()
        }
        HirKind::Alternation(parts) => {
            let each: Vec<_> = parts.iter().map(required_pairs).collect();
            let usable = each.iter().all(|pairs| !pairs.is_empty());
            if usable && each.iter().map(Vec::len).sum::<usize>() <= MAX_ALTERNATIVES { each.concat() } else { vec![] }
        }
        _ => Vec::new(),
    }
}

/// The pairs of neighbouring bytes in the current line, found when a gate first asks.
pub(crate) struct Pairs {
    /// A slot that holds the current stamp is set, so a new line need not clear the table.
    stamps: Box<[u8; PAIR_SLOTS]>,
    stamp: u8,
    filled: bool,
}

impl Default for Pairs {
    fn default() -> Self {
        Self { stamps: Box::new([0; PAIR_SLOTS]), stamp: 0, filled: false }
    }
}

impl Pairs {
    pub fn next_line(&mut self) {
        self.filled = false;
    }

    fn fill(&mut self, line: &[u8]) {
        if std::mem::replace(&mut self.filled, true) {
            return;
        }
        if self.stamp == u8::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        let (stamps, stamp) = (&mut *self.stamps, self.stamp);
        for pair in line.windows(2) {
            stamps[usize::from(slot(pair[0], pair[1]))] = stamp;
        }
    }
}
