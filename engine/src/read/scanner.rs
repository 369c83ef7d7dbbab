//! Takes labelled lines one at a time, and joins them into errors and warnings.

use std::sync::Arc;

use super::groups::Groups;
use super::labeller::{Label, Labeller, Place, Presence};
use super::line::Line;
use super::memo::Memo;
use super::pool::{Counted, Pool};
use super::record::{Causes, OpenRecord};
use super::selection::Selection;
use super::splitter::Window;
use super::template::Template;
use super::terminal::{SPELT_COLOUR, append_plain, without_spelt_colour};
use super::thinning::Thinning;
use super::threads::Threads;
use super::tokens::{hash, mix};
use super::tone::{Tone, Vocabulary};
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

/// Everything that is known about the output so far.
pub struct Scanner<'c> {
    pub selection: Selection<'c>,
    pub labeller: Labeller<'c>,
    pub vocabulary: Arc<Vocabulary>,
    pub pool: Pool,
    pub templates: Groups,
    pub causes: Causes,
    /// Bytes of long lines in which an error was drawn over. Some programs end their lines by filling the
    /// terminal's width, so that all they print is one line, and resolving it would leave only its last row.
    pub overdrawn_bytes: u64,
    /// Lines that are not blank, and those of them that a tool's rule labelled or holds in a block.
    pub written_lines: u64,
    pub accounted_lines: u64,
    thinning: Thinning,
    threads: Threads,
    memo: Memo<Template>,
    record: Option<OpenRecord>,
    /// The latest header without a key: its number, and its rule's index in the selection.
    header: Option<(u64, usize)>,
    /// The file that the latest header names.
    header_place: u64,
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
            threads: Threads::default(),
            memo: Memo::default(),
            record: None,
            header: None,
            header_place: 0,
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
        let overdrawn = window.redrawn.iter().filter(|(_, ends)| self.hides_error(ends));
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

    pub fn finish(&mut self) {
        self.close_record();
        self.threads.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
    }

    /// Whether a line that had to stay whole is no longer held.
    pub fn lost_pinned(&self) -> bool {
        self.thinning.lost_pinned
    }

    /// Counts the noise at the start of `lines`, without the work of holding and then dropping it, and says how many
    /// lines that was. The end of the run is left, as context for what follows.
    fn skip_noise<'l>(&mut self, lines: impl Iterator<Item = &'l [u8]>, presence: &mut Presence<'_>) -> usize {
        let run = self.record.is_none().then(|| self.labeller.noise_run(lines, presence)).flatten();
        let Some((entry, length)) = run.filter(|&(_, length)| length > CONTEXT) else { return 0 };
        let count = (length - CONTEXT) as u64;
        self.pool.skip(Counted::Table(entry), count);
        self.number += count;
        self.written_lines += count;
        self.accounted_lines += if self.is_tool_rule(entry) { count } else { 0 };
        length - CONTEXT
    }

    /// The generic rule comes first in the selection.
    fn is_tool_rule(&self, entry: u32) -> bool {
        self.labeller.entries[entry as usize].rule > 0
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
        let label = self.labeller.label(self.number, text, self.record.is_some());
        let Label { entry, role, keep, is_blank, .. } = label;
        let mut line = Line { number: self.number, entry, role, keep, is_blank, ..Line::default() };
        // A block may run on past its real end, so its `body` alone cannot hide an error.
        if line.is_noise()
            && entry.is_none()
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
            let is_labelled = entry.is_some_and(|entry| self.is_tool_rule(entry));
            let in_ruled_record =
                line.title != 0 && self.record.as_ref().is_some_and(|record| record.so_far().is_ruled);
            self.written_lines += 1;
            self.accounted_lines += u64::from(is_labelled || label.in_block || in_ruled_record);
        }
        line
    }

    fn describe(&mut self, line: &mut Line, label: &Label, text: &[u8]) -> Template {
        let start = label.body + label.indent;
        let work = || Template::of(text, start, &self.vocabulary);
        let template = if label.in_block { self.memo.get_or(mix(hash(text), start as u64), work) } else { work() };
        (line.wording, line.has_words) = (template.wording | 1, template.has_words);
        let (group, is_variant) = self.templates.add(line.wording, line.number, template.values.as_slice());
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
        self.threads.place(label, line);
        let rule = label.entry.map(|entry| self.labeller.entries[entry as usize].rule);
        match (label.role, self.header) {
            (Some(LineRole::Header), _) if label.key.is_none() => self.header = rule.map(|rule| (line.number, rule)),
            (Some(LineRole::Verdict), _) => self.header = None,
            // A header speaks only for what its own rule finds, or what is indented under it.
            (_, Some((header, owner))) if line.header == 0 => {
                let is_under = label.indent > 0 && self.parents.first().is_some_and(|top| top.1 == header);
                if rule == Some(owner) || is_under {
                    line.header = header;
                }
            }
            _ => {}
        }
        while self.parents.last().is_some_and(|&(indent, _)| indent >= label.indent) {
            self.parents.pop();
        }
        line.parent = self.parents.last().map_or(0, |&(_, number)| number);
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
        let is_other_writer = |record: &OpenRecord| label.writer.is_some() && label.writer != record.writer;
        if let Some(record) = self.record.as_ref().filter(|record| is_other_writer(record)) {
            if tone < Tone::Error && label.place == Place::Outside && line.number - record.latest < MAX_INTERRUPTION {
                return;
            }
        } else if let Some(record) = self.record.as_mut().filter(|record| continues(record, line, label)) {
            record.add(line, label, template, body);
            line.title = record.title;
            let strays = self.pool.held.len().saturating_sub(std::mem::take(&mut record.strays));
            self.pool.held[strays..].iter_mut().for_each(|held| held.line.title = record.title);
            return;
        } else if let Some(record) = self.record.as_mut().filter(|record| record.may_resume(line, label, tone)) {
            record.strays += 1;
            return;
        }
        self.close_record();
        if tone > Tone::Calm && (label.place == Place::Opens || !line.is_noise()) {
            let record = OpenRecord::new(line, label, template, body, tone, self.header_place);
            (line.title, line.record) = (line.number, Some(record.so_far()));
            self.record = Some(record);
        }
    }

    fn close_record(&mut self) {
        let Some(open) = self.record.take() else { return };
        let title = self.pool.find(open.title, self.pool.held.len() - 1);
        let record = open.close(&mut self.causes);
        if let Some(index) = title {
            self.pool.held[index].line.record = Some(record);
        }
    }

    fn thin(&mut self) {
        self.threads.settle(self.pool.held.iter_mut().map(|held| &mut held.line));
        let open = self.record.iter().map(|record| record.title).chain(self.header.map(|(number, _)| number));
        let live = open.chain(self.parents.iter().map(|&(_, number)| number)).chain(self.threads.headers());
        self.thinning.thin(&mut self.pool, live);
    }
}

fn continues(record: &OpenRecord, line: &Line, label: &Label) -> bool {
    if record.is_block || label.place != Place::Outside {
        return label.place == Place::Inside;
    }
    if record.strays > 0 {
        return line.is_place();
    }
    if line.is_blank {
        return record.blanks < MAX_BLANKS;
    }
    match line.role {
        Some(LineRole::Detail | LineRole::Frame | LineRole::Library) => true,
        Some(_) => false,
        None => {
            let is_under = label.indent > record.indent || (label.indent == record.indent && record.introduces > 0);
            is_under && !line.is_noise() && !record.is_ended_by(line.tone)
        }
    }
}
