//! Takes labelled lines one at a time, and joins them into errors and warnings.

use std::sync::Arc;

use super::diagnostic::{Causes, OpenDiagnostic};
use super::groups::Groups;
use super::labeller::{BlockPart, Label, Labeller, Presence};
use super::line::Line;
use super::memo::Memo;
use super::pool::{Counted, Pool};
use super::reading::{Reading, Shortfall};
use super::selection::Selection;
use super::steps::Steps;
use super::template::Template;
use super::thinning::Thinning;
use super::tokens::{hash, mix};
use super::tone::{Tone, Vocabulary};
use crate::lines::Window;
use crate::lines::terminal::{SPELT_COLOUR, append_plain, without_spelt_colour};
use crate::request::Limits;
use crate::rule::{Catalog, Keep, LineRole, MAX_CONTEXT};

/// Levels of indentation whose lines are remembered as parents.
const MAX_NESTING: usize = 16;
/// Blank lines in a row that an error can hold when no rule says where it ends.
const MAX_BLANKS: usize = 2;
/// Lines at each end of a run of noise that may be wanted for the sake of their neighbours.
const CONTEXT: usize = MAX_CONTEXT as usize;

/// Lines of other writers that may stand between two lines of one error.
pub const MAX_INTERRUPTION: u64 = 16;

/// The machine that reads. What it has read becomes a [`Reading`].
pub struct Scanner<'c> {
    pub selection: Selection<'c>,
    labeller: Labeller<'c>,
    vocabulary: Arc<Vocabulary>,
    pool: Pool,
    templates: Groups,
    causes: Causes,
    /// Bytes of long lines in which an error was drawn over.
    overdrawn_bytes: u64,
    written_lines: u64,
    accounted_lines: u64,
    thinning: Thinning,
    steps: Steps,
    memo: Memo<Template>,
    diagnostic: Option<OpenDiagnostic>,
    /// The latest header without a key: its number, and its rule's index in the selection.
    header: Option<(u64, usize)>,
    /// The file that the latest header names.
    header_place: Option<u64>,
    /// The indentation and number of each line that later ones may be nested under.
    parents: Vec<(usize, u64)>,
    number: u64,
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
            overdrawn_bytes: 0,
            written_lines: 0,
            accounted_lines: 0,
            thinning: Thinning::new(limits),
            steps: Steps::default(),
            memo: Memo::default(),
            diagnostic: None,
            header: None,
            header_place: None,
            parents: Vec::new(),
            number: 0,
        }
    }

    pub fn read(&mut self, window: &Window) {
        self.read_sniffed(window, &self.selection.sniffer().find(&window.text));
    }

    /// `sniffed` is what the selection's sniffer finds in the window.
    pub fn read_sniffed(&mut self, window: &Window, sniffed: &[(usize, &str)]) {
        if self.selection.add_sniffed(sniffed) || self.number == 0 {
            self.labeller.adopt(&self.selection);
        }
        let overdrawn = window.overdrawn.iter().filter(|(_, ends)| self.hides_error(ends));
        self.overdrawn_bytes += overdrawn.map(|(length, _)| length).sum::<u64>();
        let mut colourless = memchr::memmem::find(&window.text, SPELT_COLOUR).map(|_| Vec::new());
        let middle = self.thinning.middle(self.number, window.line_count());
        let mut presence = Presence::new(&window.text);
        let (mut index, mut noise_from) = (0, 0);
        while index < window.line_count() && !self.labeller.gave_up() {
            if index >= noise_from + CONTEXT && middle.contains(&index) && colourless.is_none() {
                index += self.skip_noise((index..middle.end).map(|index| window.line(index)), &mut presence);
                noise_from = index;
            }
            let text = window.line(index);
            index += 1;
            colourless.iter_mut().for_each(|out| without_spelt_colour(text, out));
            let line = self.read_line(colourless.as_deref().unwrap_or(text));
            if !line.is_noise() {
                noise_from = index;
            }
            self.pool.push(line, text);
            if self.thinning.is_due(&self.pool) {
                self.thin();
            }
        }
    }

    /// `chars` is the size of the whole output.
    pub fn finish(mut self, chars: u64) -> Reading<'c> {
        self.close_diagnostic();
        self.steps.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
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
            causes: self.causes.groups,
            written_lines: self.written_lines,
            accounted_lines: self.accounted_lines,
            shortfall,
        }
    }

    /// Counts the noise at the start of `lines`, without the work of holding and then dropping it, and says how many
    /// lines that was. The end of the run is left, as context for what follows.
    fn skip_noise<'l>(&mut self, lines: impl Iterator<Item = &'l [u8]>, presence: &mut Presence<'_>) -> usize {
        let run = self.diagnostic.is_none().then(|| self.labeller.noise_run(lines, presence)).flatten();
        let Some((table, length)) = run.filter(|&(_, length)| length > CONTEXT) else { return 0 };
        let count = (length - CONTEXT) as u64;
        self.pool.skip(Counted::Table(table), count);
        self.number += count;
        self.written_lines += count;
        self.accounted_lines += if self.is_tool_rule(table) { count } else { 0 };
        length - CONTEXT
    }

    fn is_tool_rule(&self, table: u32) -> bool {
        !self.labeller.tables[table as usize].is_generic
    }

    fn hides_error(&self, line: &[u8]) -> bool {
        line.trim_ascii_end().rsplit(|&byte| byte == b'\r').skip(1).any(|drawing| {
            let mut plain = Vec::new();
            append_plain(drawing, &mut plain);
            self.vocabulary.hear(&plain, 0).tone == Tone::Error
        })
    }

    fn read_line(&mut self, text: &[u8]) -> Line {
        self.number += 1;
        let label = self.labeller.label(self.number, text, self.diagnostic.is_some());
        let Label { table, role, keep, is_blank, .. } = label;
        let mut line = Line { number: self.number, table, role, keep, is_blank, ..Line::default() };
        // A block may run on past its real end, so its `body` alone cannot hide an error.
        if line.is_noise()
            && table.is_none()
            && self.vocabulary.hear(text, label.body + label.indent).tone == Tone::Error
        {
            line.keep = Some(Keep::May);
        }
        let template =
            if is_blank || line.is_noise() { Template::default() } else { self.describe(&mut line, &label, text) };
        if role == Some(LineRole::Header) {
            self.header_place = template.place;
        }
        self.place(&mut line, &label);
        self.join(&mut line, &label, &template, &text[label.body..]);
        line.start = u16::try_from(label.body + label.indent).unwrap_or(0);
        if !is_blank {
            let is_labelled = table.is_some_and(|table| self.is_tool_rule(table));
            let in_ruled_diagnostic =
                line.title.is_some() && self.diagnostic.as_ref().is_some_and(|diagnostic| diagnostic.so_far().is_ruled);
            self.written_lines += 1;
            self.accounted_lines += u64::from(is_labelled || label.in_block || in_ruled_diagnostic);
        }
        line
    }

    fn describe(&mut self, line: &mut Line, label: &Label, text: &[u8]) -> Template {
        let start = label.body + label.indent;
        let work = || Template::of(text, start, &self.vocabulary);
        let template = if label.in_block { self.memo.get_or(mix(hash(text), start as u64), work) } else { work() };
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

    /// Finds the lines that say where this one belongs.
    fn place(&mut self, line: &mut Line, label: &Label) {
        if line.is_blank {
            return;
        }
        self.steps.place(label, line);
        let rule = label.table.map(|table| self.labeller.tables[table as usize].rule);
        match (label.role, self.header) {
            (Some(LineRole::Header), _) if label.key.is_none() => self.header = rule.map(|rule| (line.number, rule)),
            (Some(LineRole::Verdict), _) => self.header = None,
            // A header speaks only for what its own rule finds, or what is indented under it.
            (_, Some((header, owner))) if line.header.is_none() => {
                let is_under = label.indent > 0 && self.parents.first().is_some_and(|top| top.1 == header);
                if rule == Some(owner) || is_under {
                    line.header = Some(header);
                }
            }
            _ => {}
        }
        while self.parents.last().is_some_and(|&(indent, _)| indent >= label.indent) {
            self.parents.pop();
        }
        line.parent = self.parents.last().map(|&(_, number)| number);
        if self.parents.len() < MAX_NESTING {
            self.parents.push((label.indent, line.number));
        }
    }

    fn join(&mut self, line: &mut Line, label: &Label, template: &Template, body: &[u8]) {
        let tone = match line.role {
            Some(LineRole::Error | LineRole::Failure) => Tone::Error,
            Some(LineRole::Warning) => Tone::Warning,
            _ if line.keep.is_some_and(|keep| keep >= Keep::Must) => Tone::Calm,
            _ => line.tone,
        };
        let is_other_writer = |diagnostic: &OpenDiagnostic| label.writer.is_some() && label.writer != diagnostic.writer;
        if let Some(diagnostic) = self.diagnostic.as_ref().filter(|diagnostic| is_other_writer(diagnostic)) {
            if tone < Tone::Error
                && label.block_part == BlockPart::Outside
                && line.number - diagnostic.latest < MAX_INTERRUPTION
            {
                return;
            }
        } else if let Some(diagnostic) =
            self.diagnostic.as_mut().filter(|diagnostic| continues(diagnostic, line, label))
        {
            diagnostic.add(line, label, template, body);
            line.title = Some(diagnostic.title);
            let strays = self.pool.held.len().saturating_sub(std::mem::take(&mut diagnostic.strays));
            self.pool.held[strays..].iter_mut().for_each(|held| held.line.title = Some(diagnostic.title));
            return;
        } else if let Some(diagnostic) =
            self.diagnostic.as_mut().filter(|diagnostic| diagnostic.may_resume(line, label, tone))
        {
            diagnostic.strays += 1;
            return;
        }
        self.close_diagnostic();
        if tone > Tone::Calm && (label.block_part == BlockPart::Opens || !line.is_noise()) {
            let diagnostic = OpenDiagnostic::new(line, label, template, body, tone, self.header_place);
            (line.title, line.diagnostic) = (Some(line.number), Some(diagnostic.so_far()));
            self.diagnostic = Some(diagnostic);
        }
    }

    fn close_diagnostic(&mut self) {
        let Some(open) = self.diagnostic.take() else { return };
        let title = self.pool.find(Some(open.title), self.pool.held.len() - 1);
        let diagnostic = open.close(&mut self.causes);
        if let Some(index) = title {
            self.pool.held[index].line.diagnostic = Some(diagnostic);
        }
    }

    fn thin(&mut self) {
        self.steps.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
        let open =
            self.diagnostic.iter().map(|diagnostic| diagnostic.title).chain(self.header.map(|(number, _)| number));
        let live = open.chain(self.parents.iter().map(|&(_, number)| number)).chain(self.steps.headers());
        self.thinning.thin(&mut self.pool, live);
    }
}

fn continues(diagnostic: &OpenDiagnostic, line: &Line, label: &Label) -> bool {
    if diagnostic.is_block || label.block_part != BlockPart::Outside {
        return label.block_part == BlockPart::Inside;
    }
    if diagnostic.strays > 0 {
        return line.is_place();
    }
    if line.is_blank {
        return diagnostic.blanks < MAX_BLANKS;
    }
    match line.role {
        Some(LineRole::Detail | LineRole::Frame | LineRole::Library) => true,
        Some(_) => false,
        None => {
            let is_under =
                label.indent > diagnostic.indent || (label.indent == diagnostic.indent && diagnostic.introduces > 0);
            is_under && !line.is_noise() && !diagnostic.is_ended_by(line.tone)
        }
    }
}
