//! The lines that may still be wanted, and counts of those that no longer are.

use super::line::{Line, Step};
use super::tone::Tone;
use crate::rule::{Keep, LineRole};

/// Templates counted in one dropped run.
const MAX_COUNTS: usize = 12;
/// The held lines above a failed test's name in which those of the test are looked for.
const STEP_REACH: usize = 2_000;

/// What a marker can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    /// Lines of the table with this index.
    Table(u32),
    /// Other lines with this template.
    Wording(u64),
}

impl Counted {
    pub fn of(line: &Line) -> Option<Self> {
        match (line.diagnostic, line.table) {
            // Such a diagnostic repeats a failure that is told in full elsewhere. The others are among the findings.
            (Some(_), Some(table))
                if line.role == Some(LineRole::Failure) && line.keep.is_some_and(|keep| keep <= Keep::May) =>
            {
                Some(Self::Table(table))
            }
            (None, Some(table)) if line.is_noise() => Some(Self::Table(table)),
            (Some(diagnostic), _) if diagnostic.tone == Tone::Note => line.wording.map(Self::Wording),
            _ => line.wording.filter(|_| line.title.is_none()).map(Self::Wording),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Counts(pub Vec<(Counted, u64)>);

impl Counts {
    fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&(what, count)| self.add(what, count));
    }

    fn add_line(&mut self, line: &Line) {
        Counted::of(line).into_iter().for_each(|what| self.add(what, 1));
    }

    pub fn add(&mut self, what: Counted, count: u64) {
        if let Some((_, total)) = self.0.iter_mut().find(|(known, _)| *known == what) {
            *total += count;
            return;
        }
        match what {
            Counted::Wording(_) if self.0.len() >= MAX_COUNTS => {}
            _ => self.0.push((what, count)),
        }
    }
}

pub struct Held {
    pub line: Line,
    start: u32,
    end: u32,
    /// The lines between the previous held line and this one.
    pub dropped: Option<Box<Counts>>,
}

impl Held {
    pub fn bytes(&self) -> usize {
        (self.end - self.start) as usize
    }
}

#[derive(Default)]
pub struct Pool {
    /// In the order of the input.
    pub held: Vec<Held>,
    text: Vec<u8>,
    /// The lines after the last held one.
    skipped: Option<Box<Counts>>,
}

impl Pool {
    /// Growing step by step would touch twice the memory, which a short run feels.
    pub fn reserve(&mut self, lines: usize, bytes: usize) {
        self.held.reserve(lines);
        self.text.reserve(bytes);
    }

    pub fn push(&mut self, line: Line, text: &[u8]) {
        let start = self.text.len() as u32;
        self.text.extend_from_slice(text);
        self.held.push(Held { line, start, end: self.text.len() as u32, dropped: self.skipped.take() });
    }

    /// Counts lines without ever holding them. A line has to be pushed next.
    pub fn skip(&mut self, what: Counted, count: u64) {
        self.skipped.get_or_insert_default().add(what, count);
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn text(&self, index: usize) -> &[u8] {
        &self.text[self.held[index].start as usize..self.held[index].end as usize]
    }

    /// A line's text after its prefixes and indentation.
    pub fn body(&self, index: usize) -> &[u8] {
        self.text(index).get(self.held[index].line.start.into()..).unwrap_or_default()
    }

    /// The indices of the held lines of the diagnostic that starts at `title`, after those that its test printed before
    /// it failed. Another writer's may stand between them.
    pub fn lines_of(&self, title: usize) -> impl Iterator<Item = usize> {
        let Line { number, diagnostic, step, role, .. } = self.held[title].line;
        let printed = match step {
            Step::Failed(first) if role == Some(LineRole::Failure) => {
                self.find(Some(first), title).unwrap_or(0).max(title.saturating_sub(STEP_REACH))..title
            }
            _ => 0..0,
        };
        let printed = printed.filter(move |&index| {
            self.held[index].line.step == step && self.held[index].line.role != Some(LineRole::Header)
        });
        let last = diagnostic.map_or(number, |diagnostic| diagnostic.last);
        let span = (title..self.held.len()).take_while(move |&index| self.held[index].line.number <= last);
        printed.chain(span.filter(move |&index| self.held[index].line.title == Some(number)))
    }

    /// Where line `number` is held.
    pub fn index_of(&self, number: u64) -> Option<usize> {
        self.held.binary_search_by_key(&number, |held| held.line.number).ok()
    }

    /// Where line `number` is held, given that it is not after index `before`.
    pub fn find(&self, number: Option<u64>, before: usize) -> Option<usize> {
        let number = number?;
        let distance = self.held.get(before)?.line.number.checked_sub(number)?;
        let earliest = before.saturating_sub(usize::try_from(distance).unwrap_or(usize::MAX));
        if self.held[earliest].line.number == number {
            return Some(earliest);
        }
        let found = self.held[earliest..=before].binary_search_by_key(&number, |held| held.line.number);
        found.ok().map(|offset| earliest + offset)
    }

    /// Whether the line at `index` came straight after the one held before it.
    pub fn follows(&self, index: usize) -> bool {
        self.held[index].dropped.is_none()
    }

    /// Drops and counts the lines from `index` on. A line has to be pushed next.
    pub fn drop_from(&mut self, index: usize) {
        self.text.truncate(self.held[index].start as usize);
        let run = self.skipped.get_or_insert_default();
        for held in self.held.drain(index..) {
            held.dropped.iter().for_each(|earlier| run.add_all(earlier));
            run.add_line(&held.line);
        }
    }

    /// Drops and counts the lines that are not wanted. The last one has to be.
    pub fn retain(&mut self, wanted: &[bool]) {
        let mut run: Option<Box<Counts>> = None;
        let (mut wanted, mut used) = (wanted.iter(), 0);
        let text = &mut self.text;
        self.held.retain_mut(|held| {
            match (&mut run, held.dropped.take()) {
                (Some(run), Some(earlier)) => run.add_all(&earlier),
                (None, earlier) => run = earlier,
                (Some(_), None) => {}
            }
            if wanted.next() != Some(&true) {
                let run = run.get_or_insert_default();
                run.add_line(&held.line);
                return false;
            }
            text.copy_within(held.start as usize..held.end as usize, used as usize);
            (held.start, held.end, held.dropped) = (used, used + held.end - held.start, run.take());
            used = held.end;
            true
        });
        text.truncate(used as usize);
    }
}
