//! Joins the picked lines with markers that say what went between them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gaps::{self, Form};
use super::narrow::narrow;
use super::picker::{FULL_WIDTH, Picker, first_width, shown_text};
use super::values::counted;
use crate::plan::{Gap, KeptLine, Note, Noun, Piece, Role, Tally};
use crate::rank::{Kind, Why};
use crate::read::line::Line;
use crate::read::pool::Counted;
use crate::read::tone::Tone;
use crate::rule::LineRole;

/// More counts would make a marker a report.
const MAX_TALLIES: usize = 3;
const NOISE: &str = "lines of noise";
const SIMILAR: &str = "similar lines";

/// The order of a marker's counts. Failures come first, so that no marker counts passes and leaves them out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Label<'l> {
    /// With whether their cause has an example.
    Findings(bool, Noun),
    Failures(&'l str),
    Noise(&'l str),
    /// It is named only where a marker has to name all that went.
    Minor(&'l str),
}

/// Also gives the reason for each held line that stays.
pub fn join(mut picker: Picker, lines_before: u64) -> (Vec<Piece>, BTreeMap<usize, Why>) {
    let (reading, ranking, frame) = (picker.reading, picker.ranking, picker.frame);
    let gaps = picker.gaps.between(picker.kept.keys().copied());
    let mut whys: BTreeMap<usize, Why> = picker.kept.keys().map(|&index| (index, ranking.lines[index].why)).collect();
    for index in gaps.iter().filter(|gap| gap.form == Form::LeftIn).flat_map(|gap| gap.held.clone()) {
        picker.kept.insert(index, first_width(reading, ranking, frame, index));
        whys.insert(index, Why::Bridge);
    }
    // By the number of the line before which each stands.
    let mut markers: BTreeMap<u64, Vec<Piece>> = BTreeMap::new();
    for (number, note) in counts(&picker) {
        markers.entry(number).or_default().push(Piece::Note(note));
    }
    let tallier = Tallier::new(&picker);
    let marked: Vec<&gaps::Gap> = gaps.iter().filter(|gap| gap.form != Form::LeftIn).collect();
    for run in marked.chunk_by(|_, next| next.form == Form::Sifted { is_first: false }) {
        // The marker of a range does not stand inside an example.
        let is_part = |&index: &usize| {
            picker.kept.contains_key(&index)
                && ranking.lines[index].finding.is_some()
                && ranking.lines[index].finding == ranking.lines.get(run[0].held.end).and_then(|it| it.finding)
        };
        let above = (0..run[0].held.start)
            .rev()
            .take_while(is_part)
            .take_while(|&index| reading.pool.follows(index + 1))
            .last()
            .filter(|_| run.len() > 1);
        let start = above.map_or(run[0].first, |index| reading.line(index).number);
        let (first, last) = (start + lines_before, run[run.len() - 1].last + lines_before);
        let gap = Gap { first, last, tallies: tallier.tallies(run) };
        markers.entry(start).or_default().push(if run.len() > 1 { Piece::Sifted(gap) } else { Piece::Gap(gap) });
    }

    let (mut pieces, mut prefix) = (Vec::new(), None);
    for (&index, &width) in &picker.kept {
        let (line, text) = (reading.line(index), shown_text(reading, frame, index));
        let later = markers.split_off(&(line.number + 1));
        pieces.extend(std::mem::replace(&mut markers, later).into_values().flatten());
        let whole = reading.pool.text(index);
        if let Some((_, hash)) = line.once.filter(|_| text.len() < whole.len())
            && prefix.replace(hash) != Some(hash)
        {
            let words = String::from_utf8_lossy(whole[..whole.len() - text.len()].trim_ascii());
            pieces.push(Piece::Note(Note::Prefix(words.replace('\u{feff}', ""))));
        }
        // A rule knew its message by how it starts. An alarming word further on is part of a value.
        let is_labelled = line.table.is_some() && line.is_continuation();
        let focus = if text.len() > width && !is_labelled { reading.vocabulary.hear(text, 0).at } else { 0 };
        let focus = ranking.lines[index].focus.map_or(focus, |at| at.saturating_sub(whole.len() - text.len()));
        let has_end = text.len() > FULL_WIDTH && line.diagnostic.is_some();
        let (text, role) = (narrow(text, width, focus, has_end), role(whys[&index], line));
        pieces.push(Piece::Line(KeptLine { number: line.number + lines_before, text, role }));
    }
    pieces.extend(markers.into_values().flatten());
    (pieces, whys)
}

/// A census follows the example that it speaks of, and a total the last finding of its group.
fn counts(picker: &Picker) -> Vec<(u64, Note)> {
    let (reading, counter) = (picker.reading, picker.counter());
    let end = |title: usize| {
        let own =
            reading.lines_of(title).filter(|&index| picker.kept.contains_key(&index) && !reading.line(index).is_blank);
        let last = own.max().unwrap_or(title);
        // What stays with it, such as its quoted source.
        let is_near = |index: &usize| {
            picker.kept.contains_key(index)
                && reading.pool.follows(*index)
                && picker.ranking.lines[*index].why == Why::Near
                && reading.line(*index).diagnostic.is_none()
        };
        reading.line((last + 1..).take(2).take_while(is_near).last().unwrap_or(last)).number + 1
    };
    let mut counts: Vec<_> = picker.counts.iter().collect();
    counts.sort_by_key(|((group, cause), _)| (cause.is_none(), *group));
    let placed = counts.into_iter().filter_map(|(&key @ (group, cause), &(depth, _))| {
        let all = || picker.ranking.groups[group].causes.iter().flatten().map(|&finding| &reading.findings[finding]);
        let number = match cause {
            Some(cause) => end(counter.example(group, cause)?.held?),
            None => all()
                .map(|it| counter.shown(it).map_or(0, end).max(it.title.diagnostic.map_or(0, |it| it.last) + 1))
                .max()?,
        };
        Some((number, picker.note(key, depth, &counter)?))
    });
    placed.collect()
}

pub fn drop_counts(pieces: &mut [Piece]) {
    for piece in pieces {
        if let Piece::Gap(gap) = piece {
            gap.tallies.clear();
        }
    }
}

fn role(why: Why, line: &Line) -> Role {
    match why {
        Why::Verdict => Role::Verdict,
        Why::Error | Why::Trouble | Why::Unfinished => Role::Error,
        Why::Warning => Role::Warning,
        // Markers count such a line as a warning too, whatever it was kept for.
        _ if line.diagnostic.is_some_and(|diagnostic| diagnostic.tone == Tone::Warning) => Role::Warning,
        Why::Detail | Why::Near | Why::Heading | Why::Bridge => Role::Context,
        _ => Role::Other,
    }
}

struct Tallier<'p, 'c> {
    picker: &'p Picker<'p, 'c>,
    /// For the findings that are counted, by the number of their first line.
    labels: BTreeMap<u64, (Label<'static>, u64)>,
}

impl<'p, 'c> Tallier<'p, 'c> {
    fn new(picker: &'p Picker<'p, 'c>) -> Self {
        let (all, counter, mut labels) = (&picker.reading.findings, picker.counter(), BTreeMap::new());
        for group in picker.ranking.groups.iter().filter(|group| group.is_work || group.noun != Noun::Message) {
            for cause in &group.causes {
                let label = Label::Findings(cause.iter().any(|&it| counter.shown(&all[it]).is_some()), group.noun);
                labels.extend(cause.iter().map(|&it| (all[it].title.number, (label, all[it].count))));
            }
        }
        Self { picker, labels }
    }

    /// What went in one gap, or in all of a sifted range.
    fn tallies(&self, gaps: &[&gaps::Gap]) -> Vec<Tally> {
        let (pool, is_sifted) = (&self.picker.reading.pool, gaps.len() > 1);
        let shown: FxHashSet<u64> =
            self.picker.kept.keys().filter_map(|&index| pool.held[index].line.wording).collect();
        let mut sums: FxHashMap<Label, u64> = FxHashMap::default();
        for gap in gaps {
            // Findings that were merged no longer know where each stood.
            let findings = self
                .labels
                .range(gap.first..=gap.last)
                .map(|(_, &(label, count))| (label, count.min(gap.last + 1 - gap.first)));
            let held = gap.held.clone().filter_map(|index| Some((self.label_of(index, &shown)?, 1)));
            let runs =
                pool.held[gap.held.start..pool.held.len().min(gap.held.end + 1)].iter().flat_map(|held| &held.dropped);
            let dropped = runs.flat_map(|run| &run.0).map(|&(what, count)| (self.label(what, &shown), count));
            findings.chain(held).chain(dropped).for_each(|(label, count)| *sums.entry(label).or_default() += count);
        }
        // A runner's list of failures counts the same tests again.
        let has_tests =
            sums.keys().any(|label| matches!(label, Label::Findings(_, Noun::FailedTest | Noun::FlakyTest)));
        sums.retain(|label, _| !(has_tests && matches!(label, Label::Failures(_))));
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|&(label, count)| {
            (
                !matches!(label, Label::Findings(..) | Label::Failures(_)),
                matches!(label, Label::Minor(_)),
                std::cmp::Reverse(count),
                label,
            )
        });
        let mut named = 0;
        let worded = sums.into_iter().filter_map(|(label, count)| {
            named += usize::from(matches!(label, Label::Noise(_)));
            let words = match label {
                Label::Findings(true, noun @ (Noun::FailedTest | Noun::FlakyTest)) => noun.words(count),
                Label::Findings(is_shown, noun) => {
                    format!("{} {}", if is_shown { "similar" } else { "other" }, noun.words(count))
                }
                Label::Noise(_) if is_sifted && named >= MAX_TALLIES => NOISE.into(),
                // One line of noise is not worth a count.
                Label::Noise(_) if !is_sifted && count == 1 => return None,
                Label::Minor(_) if !is_sifted => return None,
                Label::Minor(words) | Label::Noise(words @ SIMILAR) if count == 1 => {
                    words.replacen("lines", "line", 1).replacen("frames", "frame", 1).replacen("reports", "report", 1)
                }
                Label::Failures(words) | Label::Noise(words) | Label::Minor(words) => words.into(),
            };
            Some((words, count))
        });
        let worded: Vec<(String, u64)> = worded.collect();
        let mut merged = counted(worded.iter().cloned());
        merged.sort_by_key(|(words, _)| worded.iter().position(|(other, _)| other == words));
        let most = if is_sifted { usize::MAX } else { MAX_TALLIES };
        let tallies: Vec<Tally> = merged.into_iter().take(most).map(|(label, count)| Tally { count, label }).collect();
        let blank =
            || vec![Tally { count: gaps.iter().map(|gap| gap.last + 1 - gap.first).sum(), label: NOISE.into() }];
        if tallies.is_empty() && is_sifted { blank() } else { tallies }
    }

    fn label_of(&self, index: usize, shown: &FxHashSet<u64>) -> Option<Label<'c>> {
        let (line, standing) = (self.picker.reading.line(index), self.picker.ranking.lines[index]);
        let finding = standing.finding.map(|finding| &self.picker.reading.findings[finding]);
        let is_example = finding.is_some_and(|finding| self.picker.counter().shown(finding).is_some());
        match standing.kind {
            _ if self.labels.contains_key(&line.number) => None,
            _ if finding.is_some_and(|it| it.is_recap) && line.diagnostic.is_some() => {
                Some(Label::Minor("repeated reports"))
            }
            _ if finding.is_some() && !is_example && line.diagnostic.is_none() => None,
            Kind::Blank => None,
            Kind::Library => Some(Label::Minor(if line.title.is_some() { "library frames" } else { NOISE })),
            Kind::Passed => Some(Label::Minor("lines of tests that passed")),
            Kind::Noise | Kind::Repeat if line.table.is_some() && (line.is_noise() || line.diagnostic.is_some()) => {
                Some(self.label(Counted::Table(line.table?), shown))
            }
            Kind::Noise => Some(Label::Minor(NOISE)),
            Kind::Similar => Some(self.label(Counted::Wording(line.wording?), shown)),
            Kind::Context | Kind::Repeat | Kind::Unknown => Some(Label::Minor("lines of context")),
        }
    }

    fn label(&self, what: Counted, shown: &FxHashSet<u64>) -> Label<'c> {
        match what {
            Counted::Table(table) => {
                let table = self.picker.reading.tables[table as usize].table;
                match (table.role, table.label.as_deref()) {
                    (Some(LineRole::Failure), label) if table.keep.is_some() => {
                        Label::Failures(label.unwrap_or("failed"))
                    }
                    (Some(LineRole::Error), Some(label)) => Label::Failures(label),
                    (_, label) => label.map_or(Label::Minor(NOISE), Label::Noise),
                }
            }
            Counted::Wording(wording) if shown.contains(&wording) => Label::Noise(SIMILAR),
            Counted::Wording(_) => Label::Minor(NOISE),
        }
    }
}
