//! Keeps the pool within its bounds, by dropping the lines that the ranker is least likely to want.

use std::ops::Range;

use super::line::{Diagnostic, Line, Step};
use super::pool::{Held, Pool};
use super::tone::Tone;
use crate::request::Limits;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole, MAX_CONTEXT};

/// An output of up to this many lines is ranked whole.
const MIN_LINES: usize = 6 << 10;
const MAX_LINES: usize = 96 << 10;
const BYTES_PER_LINE: usize = 256;
/// Lines held at each end, unless the request asks for more.
const END_LINES: usize = 150;
/// Errors of one cause, or lines of one template, that can be shown at most.
const MAX_ALIKE: u32 = 30;
/// A shorter diagnostic may be wanted for standing near another.
const MIN_REPORT_LINES: usize = 5;
/// A run of fewer bytes may be shorter than the marker that would stand for it.
const SHORT_RUN_BYTES: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    None,
    Repeat,
    Rare,
    Context,
    Warning,
    Error,
    Pinned,
}

pub struct Thinning {
    max_lines: usize,
    end_lines: usize,
    max_wanted: u32,
    /// A line that had to stay whole was dropped.
    pub lost_pinned: bool,
}

impl Thinning {
    pub fn new(limits: &Limits) -> Self {
        let asked = limits.head_lines.max(limits.tail_lines).unwrap_or(0).min(limits.max_lines);
        let max_lines = limits.max_lines.saturating_mul(12).clamp(MIN_LINES, MAX_LINES);
        let max_wanted = u32::try_from(limits.max_lines).unwrap_or(u32::MAX);
        Self { max_lines, end_lines: asked.clamp(END_LINES, max_lines / 12), max_wanted, lost_pinned: false }
    }

    /// Which of a window's `count` lines are sure to be far from both ends of an output that is too long to be ranked
    /// whole, if `before` lines came before it.
    pub fn middle(&self, before: u64, count: usize) -> Range<usize> {
        (self.max_lines as u64).saturating_sub(before) as usize..count.saturating_sub(self.end_lines)
    }

    pub fn is_due(&self, pool: &Pool) -> bool {
        pool.held.len() >= self.max_lines || pool.bytes() >= self.max_lines * BYTES_PER_LINE
    }

    /// Whether the pool ends in a diagnostic of several lines, none of which could be shown.
    pub fn is_needless_report(&self, pool: &Pool, title: usize) -> bool {
        let Line { number, diagnostic: Some(diagnostic), .. } = pool.held[title].line else { return false };
        let is_needless = |held: &Held| {
            held.line.title == Some(number)
                && self.own_need(&held.line, self.diagnostic_need(&diagnostic)) == Need::None
        };
        title > 0 && pool.held.len() - title >= MIN_REPORT_LINES && pool.held[title..].iter().all(is_needless)
    }

    /// Leaves about half of the room free. `live` are the numbers of lines that later ones may refer to.
    pub fn thin(&mut self, pool: &mut Pool, live: impl Iterator<Item = u64>) {
        let mut needs = self.needs(pool);
        let last = needs.len() - 1;
        for index in live.filter_map(|number| pool.find(Some(number), last)) {
            needs[index] = needs[index].max(Need::Error);
        }
        for index in (0..=last).rev() {
            let Line { title, header, parent, .. } = pool.held[index].line;
            if needs[index] > Need::Repeat {
                for above in [title, header, parent].into_iter().filter_map(|number| pool.find(number, index)) {
                    needs[above] = needs[above].max(needs[index].min(Need::Error));
                }
            }
        }
        let mut wanted = self.choose(pool, &needs);
        wanted[last] = true;
        keep_short_runs(pool, &mut wanted);
        self.lost_pinned |=
            pool.held.iter().zip(&wanted).any(|(held, &is)| !is && held.line.keep == Some(Keep::Always));
        pool.retain(&wanted);
    }

    fn needs(&self, pool: &Pool) -> Vec<Need> {
        let need = |(index, held): (usize, &Held)| {
            let diagnostic = pool.find(held.line.title, index).and_then(|title| pool.held[title].line.diagnostic);
            self.own_need(&held.line, diagnostic.map_or(Need::None, |diagnostic| self.diagnostic_need(&diagnostic)))
        };
        let mut needs: Vec<Need> = pool.held.iter().enumerate().map(need).collect();
        let count = needs.len();
        let reach = usize::from(MAX_CONTEXT);
        let mut covered = 0;
        for index in 0..count {
            if needs[index] >= Need::Warning {
                let end = count.min(index + reach + 1);
                for near in &mut needs[covered.max(index.saturating_sub(reach))..end] {
                    *near = Need::Context.max(*near);
                }
                covered = end;
            }
        }
        // Noise may follow the real end, as clean-up steps do in CI.
        let real_end = (0..count).rev().filter(|&index| pool.held[index].line.wording.is_some());
        self.hold_end(pool, &mut needs, real_end, Need::Error);
        self.hold_end(pool, &mut needs, 0..count, Need::Error);
        self.hold_end(pool, &mut needs, (0..count).rev(), Need::Pinned);
        needs
    }

    /// A long line counts as several, or the ends could take the room that an error between them needs.
    fn hold_end(&self, pool: &Pool, needs: &mut [Need], indices: impl Iterator<Item = usize>, need: Need) {
        let mut left = self.end_lines;
        for index in indices {
            needs[index] = needs[index].max(need);
            left = left.saturating_sub(1 + pool.held[index].bytes() / BYTES_PER_LINE);
            if left == 0 {
                break;
            }
        }
    }

    fn own_need(&self, line: &Line, of_diagnostic: Need) -> Need {
        let is_fresh = line.ordinal <= MAX_ALIKE || line.is_variant;
        match line.keep {
            Some(Keep::Always) => Need::Pinned,
            _ if line.mark == Some(Mark::Screen) => Need::Rare,
            Some(Keep::Count) => Need::None,
            Some(Keep::Must) if line.title.is_none() || line.diagnostic.is_some() => {
                if line.ordinal <= self.max_wanted { Need::Error } else { Need::None }
            }
            _ if line.step == Step::Passed || line.is_blank => Need::None,
            _ if line.title.is_some() && (line.diagnostic.is_some() || is_fresh && line.is_message()) => of_diagnostic,
            _ if line.title.is_some() && (is_fresh || line.is_place()) => of_diagnostic.min(Need::Context),
            _ if line.title.is_some() => of_diagnostic.min(Need::Repeat),
            _ if !is_fresh => Need::None,
            _ if line.role == Some(LineRole::Verdict) || matches!(line.step, Step::Failed(_)) => Need::Error,
            Some(Keep::Should) => Need::Warning,
            _ if line.ordinal == 1 || line.is_variant => Need::Rare,
            _ => Need::Repeat,
        }
    }

    fn diagnostic_need(&self, diagnostic: &Diagnostic) -> Need {
        let is_first = diagnostic.ordinal <= 1 || diagnostic.is_variant;
        match diagnostic.tone {
            Tone::Error if is_first => Need::Error,
            Tone::Error if diagnostic.ordinal <= MAX_ALIKE => Need::Warning,
            Tone::Note if is_first => Need::Rare,
            _ if is_first => Need::Warning,
            _ if diagnostic.ordinal <= MAX_ALIKE => Need::Repeat,
            _ => Need::None,
        }
    }

    /// Takes the needs from the top. Of the one that does not fit whole, the first and the last lines are taken.
    fn choose(&self, pool: &Pool, needs: &[Need]) -> Vec<bool> {
        let cost = |index: usize| pool.held[index].bytes().max(BYTES_PER_LINE);
        let mut room = self.max_lines * BYTES_PER_LINE / 3;
        let mut totals = [0; Need::Pinned as usize + 1];
        (0..needs.len()).for_each(|index| totals[needs[index] as usize] += cost(index));
        let mut cut = Need::Pinned as usize;
        while cut > 0 && totals[cut] <= room {
            room -= totals[cut];
            cut -= 1;
        }
        let mut passed = 0;
        let wanted = (0..needs.len()).map(|index| {
            let need = needs[index] as usize;
            if need != cut || cut == 0 {
                return need > cut;
            }
            passed += cost(index);
            passed <= room / 2 || totals[cut] - passed < room / 2
        });
        wanted.collect()
    }
}

/// At most half as many lines again as are wanted, or a flood of short lines would never be thinned.
fn keep_short_runs(pool: &Pool, wanted: &mut [bool]) {
    let mut allowance = wanted.iter().filter(|&&is| is).count() / 2;
    let (mut start, mut bytes) = (0, 0);
    for index in 0..wanted.len() {
        if !pool.follows(index) {
            bytes = SHORT_RUN_BYTES;
        }
        if !wanted[index] {
            bytes += pool.held[index].bytes() + 1;
            continue;
        }
        if bytes < SHORT_RUN_BYTES && index - start <= allowance {
            wanted[start..index].fill(true);
            allowance -= index - start;
        }
        (start, bytes) = (index + 1, 0);
    }
}
