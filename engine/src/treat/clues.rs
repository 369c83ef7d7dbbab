//! Watches an output go by, in bounded memory, for what its treatment depends on. It decides nothing.

use super::purpose::{Pageable, Purpose};
use crate::command::Command;
use crate::page::{FolderNames, Pager};
use crate::plan::{Exact, Reason, Size};
use crate::protect::{self, Entry, Noise, Protected, Protector};
use crate::read::Reading;
use crate::read::selection::Selection;
use crate::request::{Level, Limits, Mode, Request, Status};
use crate::rule::{AtLean, Catalog};
use crate::text::lines::Window;

pub(crate) struct Clues {
    pub input: Size,
    /// The request's limits, or those that a rule has raised them to.
    pub budget: Limits,
    /// The size up to which an answer stays whole, unless the request's limits bind.
    pub answer_chars: Option<usize>,
    pub(super) purpose: Purpose,
    pub(super) protected: Option<Protected>,
    /// Whether the command names a tool that has a rule.
    pub(super) is_named_tool: bool,
    /// Whether an unknown program succeeded, and printed what does not read like a log.
    pub(super) is_report: bool,
    /// Whether most of its lines are measurements, whose course matters more than their start.
    pub(super) is_series: bool,
    pub(super) holds_hits_or_json: bool,
    /// Whether it is JSON around a text that somebody wrote.
    pub(super) holds_prose: bool,
    pub(super) is_search: bool,
    /// For a listing that is crowded with dependencies, the size of the project's own lines.
    pub(super) own_bytes: Option<usize>,
    /// Whether its start and an outline were kept.
    pub(super) has_page: bool,
    pub(super) shortfall: Option<Reason>,
}

pub(crate) struct Watch<'c> {
    protector: Protector<'c>,
    purpose: Purpose,
    /// Set for an answer, which a failure may turn into a log.
    purpose_if_failed: Option<Purpose>,
    answer_chars: Option<usize>,
    /// Whether exact output may yet be paged.
    is_lean: bool,
    /// How much more may come before the output is too large to store.
    storable_bytes: u64,
    /// Both are dropped once the output cannot be paged.
    pager: Option<Pager<'c>>,
    noise: Option<Noise<'c>>,
}

impl<'c> Watch<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request, command: &Command, selection: &Selection) -> Self {
        let is_auto = request.mode == Mode::Auto;
        let purpose = if is_auto { Purpose::of(catalog, request, command) } else { Purpose::Unknown };
        let is_lean = is_auto && request.level == Level::Lean;
        let answer_chars = selection.answer_chars().filter(|_| is_auto && request.may_stretch);
        // A known tool's output is no report.
        let may_be_report = matches!(purpose, Purpose::Unknown | Purpose::Answer)
            && answer_chars.is_some()
            && !selection.recognised().as_tool;
        let may_be_paged = match purpose {
            Purpose::Exact => false,
            Purpose::Listing { .. } | Purpose::Pageable(_) => true,
            Purpose::Unknown | Purpose::Answer => may_be_report || is_lean,
        };
        let pager = may_be_paged.then(|| {
            let page_chars = request.limits.max_chars.max(answer_chars.unwrap_or(0));
            let mut pager = Pager::new(page_chars, request.lines_before, folder_names(catalog, command));
            if is_lean {
                pager.expect_json(protect::error_words(catalog));
            }
            if let Purpose::Pageable(Pageable { operands, .. }) = &purpose
                && !operands.is_empty()
            {
                pager.expect_hits(operands.clone());
            }
            pager
        });
        let is_answer = matches!(purpose, Purpose::Answer | Purpose::Listing { .. });
        Self {
            protector: match purpose {
                Purpose::Pageable(_) => Protector::by_output_alone(catalog, command),
                _ => Protector::new(catalog, request, command),
            },
            purpose,
            purpose_if_failed: is_answer.then(|| Purpose::of_answers(catalog, command, true)),
            answer_chars,
            is_lean,
            storable_bytes: request.storable_bytes.unwrap_or(u64::MAX),
            pager,
            noise: may_be_report.then(|| Noise::new(catalog)),
        }
    }

    /// Set once no later output and no status can make the output anything but exact.
    pub fn exact(&self) -> Option<&Exact> {
        let asked = if let Purpose::Pageable(pageable) = &self.purpose { Some(&pageable.exact) } else { None };
        self.protector.decided().or(asked.filter(|_| !self.is_lean))
    }

    /// Exact content is never ranked, even where it is paged.
    pub fn may_be_ranked(&self) -> bool {
        !matches!(self.purpose, Purpose::Pageable(_))
    }

    /// Whether only [`Self::read`] is needed from here on.
    pub fn needs_only_lines(&self) -> bool {
        self.protector.has_judged_opening() && self.pager.is_none()
    }

    /// Takes the bytes as they come.
    pub fn push(&mut self, chunk: &[u8]) {
        self.protector.push(chunk);
        match self.storable_bytes.checked_sub(chunk.len() as u64) {
            Some(left) => self.storable_bytes = left,
            None => {
                self.is_lean = false;
                let is_answer = self.noise.is_some() || matches!(self.purpose, Purpose::Listing { .. });
                self.pager.take_if(|_| !is_answer);
            }
        }
        self.pager.iter_mut().for_each(|pager| pager.push(chunk));
    }

    /// Takes the same output as plain lines.
    pub fn read(&mut self, window: &Window) {
        self.protector.read(window);
        self.noise.iter_mut().for_each(|noise| noise.read(window));
        if self.noise.take_if(|noise| noise.is_surely_log()).is_some() && !self.is_lean {
            self.pager = None;
        }
        self.pager.iter_mut().for_each(|pager| pager.read(window));
    }

    pub fn finish(
        mut self,
        reading: &Reading,
        status: Option<&Status>,
        input: Size,
        budget: Limits,
    ) -> (Clues, Option<Pager<'c>>) {
        let recognised = reading.selection.recognised();
        let has_failed = status.is_some_and(|status| !status.is_success());
        let is_known = recognised.by_output || reading.accounted_lines * 2 > reading.written_lines;
        let purpose = self.purpose_if_failed.filter(|_| has_failed).unwrap_or(self.purpose);
        let holds_hits_or_json = matches!((&purpose, &self.pager), (Purpose::Pageable(pageable), Some(pager))
            if pager.starts_as_json() || (pageable.paged == AtLean::Paged && (!pageable.is_mixed || pager.lists_paths())));
        let mut protected = self.protector.finish(recognised, status);
        protected.iter_mut().for_each(|protected| protected.is_paged_at_lean &= self.is_lean);
        let holds_prose = self.pager.as_mut().is_some_and(Pager::holds_prose);
        let pager = self.pager.map(Pager::finish);
        let clues = Clues {
            input,
            budget,
            answer_chars: self.answer_chars,
            purpose,
            protected,
            is_named_tool: recognised.as_tool,
            is_report: self.noise.is_some_and(|noise| !noise.is_log()) && !is_known && !has_failed,
            is_series: crate::rank::is_series(reading),
            holds_hits_or_json,
            holds_prose,
            is_search: pager.as_ref().is_some_and(Pager::lists_hits),
            own_bytes: pager.as_ref().and_then(Pager::own_bytes),
            has_page: pager.is_some(),
            shortfall: reading.shortfall.map(|shortfall| shortfall.reason()),
        };
        (clues, pager)
    }
}

fn folder_names<'c>(catalog: &'c Catalog, command: &Command) -> FolderNames<'c> {
    let mut names = FolderNames::default();
    for Entry { protect, .. } in Entry::answers(catalog) {
        names.dependencies.extend(protect.dependency_folders.iter().map(|glob| glob.as_str()));
        names.builds.extend(protect.build_folders.iter().map(|glob| glob.as_str()));
    }
    command.shown.iter().flat_map(|run| run.argv.iter().skip(1)).for_each(|word| names.note_operand(word));
    names
}
