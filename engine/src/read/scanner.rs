//! Takes labelled lines one at a time, and joins them into errors and warnings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ahead::Ahead;
use super::conventions;
use super::diagnostic::{Causes, OpenDiagnostic};
use super::findings::Findings;
use super::groups::Groups;
use super::labeller::MAX_WRITERS;
use super::labeller::{BlockPart, Label, Labeller, Presence};
use super::line::Line;
use super::memo::Memo;
use super::overdraw::salvage;
use super::pool::{Counted, Pool};
use super::reading::{Reading, Shortfall};
use super::selection::Selection;
use super::steps::Steps;
use super::thinning::Thinning;
use super::tone::{Tone, Vocabulary};
use super::writer::Writer;
use crate::request::Limits;
use crate::rule::{Catalog, Keep, LineRole, MAX_CONTEXT};
use crate::text::lines::Window;
use crate::text::lines::terminal::without_spelt_colour;
use crate::text::template::Template;
use crate::text::tokens::{hash, mix};

/// Lines at each end of a run of noise that may be wanted for the sake of their neighbours.
const CONTEXT: usize = MAX_CONTEXT as usize;

/// The machine that reads. What it has read becomes a [`Reading`].
pub struct Scanner<'c> {
    pub selection: Selection<'c>,
    labeller: Labeller<'c>,
    pub vocabulary: Arc<Vocabulary>,
    pool: Pool,
    templates: Groups,
    causes: Causes,
    findings: Findings,
    /// Bytes of lines in which an error was drawn over, and which are too long to be searched whole.
    overdrawn_bytes: u64,
    written_lines: u64,
    accounted_lines: u64,
    thinning: Thinning,
    steps: Steps,
    memo: Memo<Template>,
    /// Who printed the last line, and the others, the most recent first.
    writer: Writer,
    interrupted: Vec<Writer>,
    number: u64,
    /// The line is far from both ends of an output that is too long to be ranked whole.
    is_in_middle: bool,
}

impl<'c> Scanner<'c> {
    pub fn new(catalog: &'c Catalog, selection: Selection<'c>, limits: &Limits, trace: bool) -> Self {
        Self {
            selection,
            labeller: Labeller::new(trace),
            vocabulary: catalog.derived(Vocabulary::of),
            pool: Pool::default(),
            templates: Groups::default(),
            causes: Causes::default(),
            findings: Findings::default(),
            overdrawn_bytes: 0,
            written_lines: 0,
            accounted_lines: 0,
            thinning: Thinning::new(limits),
            steps: Steps::default(),
            memo: Memo::default(),
            writer: Writer::default(),
            interrupted: Vec::new(),
            number: 0,
            is_in_middle: false,
        }
    }

    pub fn read(&mut self, window: &Window) {
        let (sniffer, mut ahead) = (self.selection.sniffer(), Ahead::default());
        ahead.read(window, &sniffer, &self.vocabulary);
        self.read_with(window, &mut ahead);
    }

    pub fn read_with(&mut self, window: &Window, ahead: &mut Ahead) {
        let mut colourless = ahead.spells_colour.then(Vec::new);
        let mut has_new_rules = self.selection.add_sniffed(&ahead.sniffed);
        if let Some(text) = &mut colourless {
            without_spelt_colour(&window.text, text);
            has_new_rules |= self.selection.add_sniffed(&self.selection.sniffer().find(text));
        }
        if has_new_rules || self.number == 0 {
            self.labeller.adopt(&self.selection);
        }
        if self.number == 0 {
            self.pool.reserve(window.line_count(), window.text.len());
        }
        let salvaged = self.salvage(window);
        let may_skip = colourless.is_none() && salvaged.is_empty();
        let middle = self.thinning.middle(self.number, window.line_count());
        let mut presence = Presence::new(&window.text);
        let (mut index, mut noise_from, mut described) = (0, 0, 0);
        while index < window.line_count() && !self.labeller.gave_up() {
            self.is_in_middle = middle.contains(&index) && may_skip;
            if index >= noise_from + CONTEXT && self.is_in_middle {
                index += self.skip_noise((index..middle.end).map(|index| window.line(index)), &mut presence);
                noise_from = index;
            }
            let salvaged = salvaged.get(&index);
            let text = salvaged.map_or(window.line(index), Vec::as_slice);
            let template = ahead.templates.get(index).filter(|_| may_skip);
            index += 1;
            colourless.iter_mut().for_each(|out| without_spelt_colour(text, out));
            let line = self.read_line(colourless.as_deref().unwrap_or(text), salvaged.is_some(), template);
            described += usize::from(line.wording.is_some() && line.body == 0 && !line.is_continuation());
            if !line.is_noise() {
                noise_from = index;
            }
            self.pool.push(line, text);
            if self.thinning.is_due(&self.pool) {
                self.thin();
            }
        }
        ahead.wants_templates = described * 2 > window.line_count();
    }

    /// `None` once the reading has fallen short.
    pub fn held_lines(&self) -> Option<Vec<u64>> {
        let is_sound = !self.labeller.gave_up() && !self.thinning.lost_pinned && self.overdrawn_bytes == 0;
        is_sound.then(|| self.pool.held.iter().map(|held| held.line.number).collect())
    }

    /// `chars` is the size of the whole output.
    pub fn finish(mut self, chars: u64) -> Reading<'c> {
        let writers = self.interrupted.iter_mut().chain([&mut self.writer]);
        let mut open: Vec<_> = writers.filter_map(|writer| writer.diagnostic.take()).collect();
        open.sort_by_key(|diagnostic| diagnostic.title);
        open.into_iter().for_each(|diagnostic| _ = self.close(Some(diagnostic)));
        self.steps.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
        self.findings.enter(&mut self.pool, &mut self.labeller, &self.vocabulary);
        let findings = self.findings.finish(&self.pool);
        let shortfall = match () {
            () if self.labeller.gave_up() => Some(Shortfall::PatternGaveUp),
            () if self.overdrawn_bytes > chars / 2 => Some(Shortfall::OverdrawnError),
            () if self.thinning.lost_pinned => Some(Shortfall::LostPinnedLine),
            () => None,
        };
        Reading {
            reached: self.labeller.reached().copied().collect(),
            selection: self.selection,
            tables: self.labeller.tables,
            vocabulary: self.vocabulary,
            pool: self.pool,
            templates: self.templates,
            findings,
            failures: self.causes.failures,
            written_lines: self.written_lines,
            accounted_lines: self.accounted_lines,
            shortfall,
        }
    }

    /// Counts the noise at the start of `lines`, without the work of holding and then dropping it, and says how many
    /// lines that was. The end of the run is left, as context for what follows.
    fn skip_noise<'l>(&mut self, lines: impl Iterator<Item = &'l [u8]>, presence: &mut Presence<'_>) -> usize {
        let run = self.writer.diagnostic.is_none().then(|| self.labeller.noise_run(lines, presence)).flatten();
        let Some((table, length)) = run.filter(|&(_, length)| length > CONTEXT) else { return 0 };
        let count = (length - CONTEXT) as u64;
        self.pool.skip(Counted::Table(table), count);
        self.number += count;
        self.written_lines += count;
        self.accounted_lines += if self.labeller.tables[table as usize].is_generic { 0 } else { count };
        length - CONTEXT
    }

    /// What stands for each line of a window in which an error was drawn over, by its index.
    fn salvage(&mut self, window: &Window) -> BTreeMap<usize, Vec<u8>> {
        let mut salvaged = BTreeMap::new();
        for line in &window.overdrawn {
            let Some(text) = salvage(line, &self.vocabulary) else { continue };
            self.overdrawn_bytes += line.length.saturating_sub(line.raw.len() as u64);
            salvaged.insert(line.index, text);
        }
        salvaged
    }

    fn read_line(&mut self, text: &[u8], is_salvaged: bool, template: Option<&Template>) -> Line {
        self.number += 1;
        let label = self.labeller.label(self.number, text, |key| {
            let mut writers = std::iter::once(&self.writer).chain(&self.interrupted);
            writers.find(|writer| writer.key == key).is_some_and(|writer| writer.diagnostic.is_some())
        });
        if label.writer != self.writer.key {
            self.turn_to(label.writer);
        }
        let Label { table, role, keep, mark, is_blank, .. } = label;
        let mut line = Line { number: self.number, table, role, keep, mark, is_blank, is_salvaged, ..Line::default() };
        // A block may run on past its real end, so its `body` alone cannot hide an error.
        if line.is_noise()
            && table.is_none()
            && self.vocabulary.hear(text, label.body + label.indent).tone == Tone::Error
        {
            line.keep = Some(Keep::May);
        }
        let is_described = !is_blank && !line.is_noise();
        let template =
            if is_described { self.describe(&mut line, &label, text, template) } else { Template::default() };
        if is_salvaged {
            (line.role, line.keep, line.tone) = (None, None, Tone::Error);
        }
        let body = &text[label.body..];
        if !is_blank {
            self.steps.place(&label, &mut line);
            self.writer.place(&mut line, &label, table.map(|table| self.labeller.tables[table as usize].rule), body);
        }
        self.join(&mut line, &label, &template, body);
        [line.body, line.start] = [label.body, label.body + label.indent].map(|at| u16::try_from(at).unwrap_or(0));
        line.writer = label.writer.map(|key| key as u32);
        line.once = label.once.and_then(|end| {
            let words = text[..end].iter().filter(|byte| !byte.is_ascii_digit());
            let hash = words.fold(0, |hash, &byte| mix(hash, byte.into()));
            Some((u16::try_from(end).ok()?, (hash >> 48) as u16))
        });
        if !is_blank {
            let diagnostic = self.writer.diagnostic.as_ref().filter(|_| line.title.is_some());
            let in_ruled_diagnostic = diagnostic.is_some_and(|diagnostic| diagnostic.so_far().is_ruled);
            self.written_lines += 1;
            self.accounted_lines += u64::from(label.is_ruled || label.in_block || in_ruled_diagnostic);
        }
        line
    }

    fn turn_to(&mut self, key: Option<u64>) {
        // Lines that may or may not be its own are known only by their distance from the end of the pool.
        let undecided = self.writer.diagnostic.take_if(|diagnostic| diagnostic.strays > 0);
        self.close(undecided);
        let resumed = self.interrupted.iter().position(|writer| writer.key == key);
        let resumed = resumed.map_or_else(|| Writer::new(key), |index| self.interrupted.remove(index));
        self.interrupted.insert(0, std::mem::replace(&mut self.writer, resumed));
        if self.interrupted.len() > MAX_WRITERS {
            let forgotten = self.interrupted.pop().and_then(|writer| writer.diagnostic);
            self.close(forgotten);
        }
    }

    fn describe(&mut self, line: &mut Line, label: &Label, text: &[u8], known: Option<&Template>) -> Template {
        let start = label.body + label.indent;
        let work = || self.vocabulary.template(text, start);
        let template = match known {
            Some(template) if label.body == 0 => *template,
            _ if label.in_block => self.memo.get_or(mix(hash(text), start as u64), work),
            _ => work(),
        };
        (line.wording, line.has_words) = (Some(template.wording), template.has_words);
        let (group, is_variant) = self.templates.add(template.wording, line.number, template.values.as_slice());
        (line.ordinal, line.is_variant) = (u32::try_from(group.count).unwrap_or(u32::MAX), is_variant);
        if line.role.is_none() && !(group.is_calm && Template::covers(text)) {
            let heard = self.vocabulary.hear(text, start);
            line.tone = heard.tone;
            group.is_calm = heard.tone == Tone::Calm && !heard.depends_on_values;
        }
        template
    }

    fn join(&mut self, line: &mut Line, label: &Label, template: &Template, body: &[u8]) {
        let tone = match line.role {
            Some(LineRole::Error | LineRole::Failure) => Tone::Error,
            Some(LineRole::Warning | LineRole::Change) => Tone::Warning,
            _ if line.keep.is_some_and(|keep| keep >= Keep::Must) => Tone::Calm,
            _ => line.tone,
        };
        if let Some(diagnostic) = &mut self.writer.diagnostic {
            if diagnostic.is_continued_by(line, label) {
                diagnostic.add(line, label, template, body);
                line.title = Some(diagnostic.title);
                let strays = self.pool.held.len().saturating_sub(std::mem::take(&mut diagnostic.strays));
                self.pool.held[strays..].iter_mut().for_each(|held| held.line.title = line.title);
                return;
            }
            if diagnostic.may_resume(line, label, tone) {
                diagnostic.strays += 1;
                return;
            }
            let ended = self.writer.diagnostic.take();
            self.close(ended).into_iter().for_each(|title| self.drop_repeat(title));
        }
        let header = self.writer.header.filter(|header| line.header == Some(header.number));
        let tone = conventions::follow(line, label, template, body, tone, &mut self.writer.file_heading);
        if tone > Tone::Calm && (label.block_part == BlockPart::Opens || !line.is_noise()) {
            let diagnostic = OpenDiagnostic::new(&self.causes, line, label, template, body, tone, header);
            (line.title, line.diagnostic) = (Some(line.number), Some(diagnostic.so_far()));
            self.writer.diagnostic = Some(diagnostic);
        }
    }

    /// Gives the index of its title, if that is held.
    fn close(&mut self, open: Option<OpenDiagnostic>) -> Option<usize> {
        let title = self.pool.find(Some(open.as_ref()?.title), self.pool.held.len() - 1);
        let diagnostic = open?.close(&mut self.causes);
        title.inspect(|&index| self.pool.held[index].line.diagnostic = Some(diagnostic))
    }

    /// Enters and drops a report that thinning would drop, while its lines are still in the processor's cache.
    fn drop_repeat(&mut self, title: usize) {
        if self.is_in_middle && self.steps.is_idle() && self.thinning.is_needless_report(&self.pool, title) {
            self.findings.enter_latest(title, &mut self.pool, &mut self.labeller, &self.vocabulary);
            self.pool.drop_from(title);
            self.findings.shrink(&self.pool);
        }
    }

    fn thin(&mut self) {
        self.steps.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
        self.findings.enter(&mut self.pool, &mut self.labeller, &self.vocabulary);
        let live = self.interrupted.iter().chain([&self.writer]).flat_map(Writer::live_lines);
        self.thinning.thin(&mut self.pool, live.chain(self.steps.headers()));
        self.findings.shrink(&self.pool);
    }
}
