//! A form of a pattern that runs as it is stored, for the first few lines that pass its gate.
//!
//! Most patterns meet only a handful of lines, and compiling them took nearly half of a cold run.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use serde::{Deserialize, Serialize};

/// Then a length, and that many bytes.
const LITERAL: u8 = 0;
/// Then the least and most bytes to take, a length, and that many bytes in which each two are a range.
const RUN: u8 = 1;
/// Then two bytes: how far to jump if what follows does not match.
const FORK: u8 = 2;
const JUMP: u8 = 3;
/// Then the index of a bound of one of [`GROUPS`].
const SAVE: u8 = 4;
const START: u8 = 5;
const END: u8 = 6;
const WORD_EDGE: u8 = 7;

const UNBOUNDED: u8 = u8::MAX;
const JUMP_BYTES: usize = 3;
const MAX_CODE_BYTES: usize = 2 << 10;
/// What going one level deeper costs, so that the effort also bounds the stack.
const EFFORT_OF_CALL: u32 = 12;
const GROUPS: [&str; 2] = ["key", "cause"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backtracker(#[serde(with = "serde_bytes")] Box<[u8]>);

/// The effort that was allowed is used up, so nothing is known about the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spent;

pub struct Match {
    pub end: usize,
    bounds: Bounds,
}

type Bounds = [Option<usize>; 2 * GROUPS.len()];

impl Match {
    /// What the group `key` or `cause` took.
    pub fn group(&self, name: &str) -> Option<Range<usize>> {
        let first = 2 * GROUPS.iter().position(|group| *group == name)?;
        Some(self.bounds[first]?..self.bounds[first + 1]?)
    }
}

impl Backtracker {
    /// `None` if the pattern is large, or uses something rare.
    pub(crate) fn of(pattern: &Hir) -> Option<Self> {
        code(pattern).map(|code| Self(code.into()))
    }

    /// The match that the `regex` crate would find. Each step and each byte read takes one from `effort`.
    pub fn find(&self, line: &[u8], effort: &mut u32) -> Result<Option<Match>, Spent> {
        let mut search = Search { code: &self.0, line, effort, bounds: Bounds::default() };
        let last_start = if self.0.first() == Some(&START) { 0 } else { line.len() };
        for start in 0..=last_start {
            if let Some(end) = search.from(0, start)? {
                return Ok(Some(Match { end, bounds: search.bounds }));
            }
        }
        Ok(None)
    }
}

struct Search<'s> {
    code: &'s [u8],
    line: &'s [u8],
    effort: &'s mut u32,
    bounds: Bounds,
}

impl Search<'_> {
    /// Where a match of the code from `step` on ends, if it starts at `at`.
    fn from(&mut self, mut step: usize, mut at: usize) -> Result<Option<usize>, Spent> {
        self.spend(EFFORT_OF_CALL)?;
        loop {
            self.spend(1)?;
            let rest = &self.line[at..];
            match self.code[step..] {
                [] => return Ok(Some(at)),
                [LITERAL, length, ref bytes @ ..] if rest.starts_with(&bytes[..length.into()]) => {
                    (step, at) = (step + 2 + usize::from(length), at + usize::from(length));
                }
                [RUN, least, most, length, ref ranges @ ..] => {
                    let (ranges, _) = ranges[..length.into()].as_chunks();
                    let most = if most == UNBOUNDED { *self.effort as usize } else { most.into() };
                    let is_in = |byte: &&u8| ranges.iter().any(|&[low, high]| (low..=high).contains(byte));
                    let longest = rest.iter().take(most).take_while(is_in).count();
                    self.spend(longest as u32)?;
                    step += 4 + usize::from(length);
                    if longest < least.into() {
                        return Ok(None);
                    }
                    for taken in (usize::from(least) + 1..=longest).rev() {
                        let is_hopeless =
                            matches!(self.code[step..], [LITERAL, _, next, ..] if rest.get(taken) != Some(&next));
                        if !is_hopeless && let Some(end) = self.from(step, at + taken)? {
                            return Ok(Some(end));
                        }
                    }
                    at += usize::from(least);
                }
                [kind @ (FORK | JUMP), low, high, ..] => {
                    step += JUMP_BYTES;
                    if kind == FORK
                        && let Some(end) = self.from(step, at)?
                    {
                        return Ok(Some(end));
                    }
                    step = step.wrapping_add_signed(i16::from_le_bytes([low, high]).into());
                }
                [SAVE, bound, ..] => {
                    let earlier = self.bounds[usize::from(bound)].replace(at);
                    let end = self.from(step + 2, at)?;
                    if end.is_none() {
                        self.bounds[usize::from(bound)] = earlier;
                    }
                    return Ok(end);
                }
                [START, ..] if at == 0 => step += 1,
                [END, ..] if rest.is_empty() => step += 1,
                [WORD_EDGE, ..] if is_word(self.line[..at].last()) != is_word(rest.first()) => step += 1,
                _ => return Ok(None),
            }
        }
    }

    fn spend(&mut self, effort: u32) -> Result<(), Spent> {
        *self.effort = self.effort.saturating_sub(effort);
        if *self.effort == 0 { Err(Spent) } else { Ok(()) }
    }
}

fn is_word(byte: Option<&u8>) -> bool {
    byte.is_some_and(|&byte| regex_syntax::is_word_byte(byte))
}

fn code(part: &Hir) -> Option<Vec<u8>> {
    let code = match part.kind() {
        HirKind::Empty => Vec::new(),
        HirKind::Literal(literal) => [&[LITERAL, literal.0.len().try_into().ok()?], &literal.0[..]].concat(),
        HirKind::Class(class) => run(class, 1, Some(1))?,
        HirKind::Look(Look::Start) => vec![START],
        HirKind::Look(Look::End) => vec![END],
        HirKind::Look(Look::WordAscii) => vec![WORD_EDGE],
        HirKind::Look(_) => return None,
        HirKind::Repetition(repetition) => match repetition.sub.kind() {
            HirKind::Class(class) if repetition.greedy => run(class, repetition.min, repetition.max)?,
            _ => repeated(repetition)?,
        },
        HirKind::Capture(capture) => match GROUPS.iter().position(|&name| capture.name.as_deref() == Some(name)) {
            Some(group) => [vec![SAVE, 2 * group as u8], code(&capture.sub)?, vec![SAVE, 2 * group as u8 + 1]].concat(),
            None => code(&capture.sub)?,
        },
        HirKind::Concat(parts) => parts.iter().map(code).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Alternation(parts) => {
            let (last, others) = parts.split_last()?;
            others.iter().rev().try_fold(code(last)?, |later, part| either(&code(part)?, &later))?
        }
    };
    (code.len() <= MAX_CODE_BYTES).then_some(code)
}

fn run(class: &Class, least: u32, most: Option<u32>) -> Option<Vec<u8>> {
    let class = match class {
        Class::Bytes(class) => class.clone(),
        Class::Unicode(class) => class.to_byte_class()?,
    };
    let count = |count: u32| u8::try_from(count).ok().filter(|&count| count != UNBOUNDED);
    let ranges: Vec<u8> = class.iter().flat_map(|range| [range.start(), range.end()]).collect();
    Some(
        [vec![RUN, count(least)?, most.map_or(Some(UNBOUNDED), count)?, ranges.len().try_into().ok()?], ranges]
            .concat(),
    )
}

fn repeated(&Repetition { min, max, greedy, ref sub }: &Repetition) -> Option<Vec<u8>> {
    let once = code(sub)?;
    // Engines differ in how often they repeat what can be empty.
    let is_ambiguous = max != Some(1) && sub.properties().minimum_len()? == 0;
    if is_ambiguous || once.len().checked_mul(max.unwrap_or(min) as usize)? > MAX_CODE_BYTES {
        return None;
    }
    let optional = |part: &[u8]| if greedy { either(part, &[]) } else { either(&[], part) };
    let more = match max {
        Some(max) => (min..max).try_fold(Vec::new(), |later, _| optional(&[&once[..], &later].concat()))?,
        None => {
            let to_start = once.len() + JUMP_BYTES * if greedy { 2 } else { 3 };
            optional(&[&once[..], &jump(JUMP, -(to_start as isize))?].concat())?
        }
    };
    Some([once.repeat(min as usize), more].concat())
}

/// Tries `first`, and then `second`.
fn either(first: &[u8], second: &[u8]) -> Option<Vec<u8>> {
    let (fork, skip) = (jump(FORK, (first.len() + JUMP_BYTES) as isize)?, jump(JUMP, second.len() as isize)?);
    Some([&fork, first, &skip, second].concat())
}

/// `distance` counts from the end of the jump itself.
fn jump(kind: u8, distance: isize) -> Option<[u8; JUMP_BYTES]> {
    let [low, high] = i16::try_from(distance).ok()?.to_le_bytes();
    Some([kind, low, high])
}
