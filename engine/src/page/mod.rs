//! Output that is there to be read comes back whole up to a size, and past it as one page and an outline of the rest.

mod json;
mod minified;
mod pager;
mod paths;
mod place;
mod room;
mod sought;
mod text;
mod waypoints;

use self::pager::Pager;
use self::room::Room;
use crate::command::Command;
use crate::lines::Window;
use crate::options::{Level, Options};
use crate::plan::{Frame, KeptLine, Piece, Size};
use crate::protect::{self, AtLean, Exact, Ground, Noise, Pageable, Purpose, Recognised, Shape};
use crate::read::Reading;
use crate::request::{Limits, Mode, Request, Status};
use crate::rule::Catalog;

/// An output that passes the reading size by less than this stays whole, since a page would save too little.
const GRACE_PERCENT: u64 = 5;
/// A page shrinks by one character for each so many by which the output passes the reading size. So there is no sudden
/// drop, and an output that nobody meant to read through costs no more than any other result.
const TAPER: u64 = 2;

/// Watches an output go by that may turn out to be an answer, or to need a page.
pub(crate) struct Candidate<'c> {
    catalog: &'c Catalog,
    purpose: Purpose,
    /// Set for an answer, which a failure may turn into a log.
    purpose_if_failed: Option<Purpose>,
    is_lean: bool,
    /// How much more may come before the output is too large to store.
    storable_bytes: u64,
    limits: Limits,
    reading_chars: Option<usize>,
    /// Both are dropped once the output cannot be paged.
    pager: Option<Pager<'c>>,
    noise: Option<Noise<'c>>,
}

/// What becomes of an output that is over its limits.
pub(crate) enum Choice<'c> {
    Exact(Exact),
    Whole,
    Paged(Box<Page<'c>>),
    /// For an answer that is too long to read, with the size that a page of it would have.
    Ranked(Option<usize>),
}

pub(crate) struct Page<'c> {
    pager: Pager<'c>,
    /// Why the output would stay exact at the `careful` level.
    pub exact: Option<Exact>,
    budget: Budget,
}

struct Budget {
    chars: usize,
    lines: usize,
    /// What the page may take of `chars`, however little the outline does.
    page_chars: usize,
}

impl<'c> Candidate<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request, options: &Options, command: &Command) -> Self {
        let purpose = match request.mode {
            Mode::Auto => Purpose::of(catalog, request, command, options.level),
            _ => Purpose::Unknown,
        };
        let is_lean = options.level == Level::Lean && request.mode == Mode::Auto;
        let reading_chars = options.reading_chars.filter(|_| request.mode == Mode::Auto);
        let may_be_report = matches!(purpose, Purpose::Unknown | Purpose::Answer) && reading_chars.is_some();
        let may_be_paged = match purpose {
            Purpose::Exact => false,
            Purpose::Listing { .. } | Purpose::Pageable(_) => true,
            Purpose::Unknown | Purpose::Answer => may_be_report || is_lean,
        };
        let pager = may_be_paged.then(|| {
            let mut pager = Pager::new(request.limits.max_chars.max(reading_chars.unwrap_or(0)), options.lines_before);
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
        let noise = may_be_report.then(|| Noise::new(catalog));
        let is_answer = matches!(purpose, Purpose::Answer | Purpose::Listing { .. });
        let purpose_if_failed = is_answer.then(|| Purpose::of_answers(catalog, command, true));
        Self {
            catalog,
            purpose,
            purpose_if_failed,
            is_lean,
            storable_bytes: options.storable_bytes.unwrap_or(u64::MAX),
            limits: request.limits,
            reading_chars,
            pager,
            noise,
        }
    }

    /// Says which rules the command selected. A known tool's output is no report.
    pub fn know(&mut self, recognised: Recognised) {
        if recognised.as_tool {
            self.rule_out_report();
        }
    }

    fn rule_out_report(&mut self) {
        if self.noise.take().is_some() && !self.is_lean {
            self.pager = None;
        }
    }

    /// Whether the command asks for exactness, and only the output's size and shape can still make it a page.
    pub fn is_pageable_exact(&self) -> bool {
        matches!(self.purpose, Purpose::Pageable(_))
    }

    pub fn may_be_paged(&self) -> bool {
        self.pager.is_some()
    }

    /// Set once such an output can no longer become a page.
    pub fn exact(&self) -> Option<&Exact> {
        if let (Purpose::Pageable(pageable), false) = (&self.purpose, self.is_lean) {
            Some(&pageable.exact)
        } else {
            None
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        match self.storable_bytes.checked_sub(chunk.len() as u64) {
            Some(left) => self.storable_bytes = left,
            None => {
                self.is_lean = false;
                let is_answer = self.noise.is_some() || matches!(self.purpose, Purpose::Listing { .. });
                self.pager = self.pager.take().filter(|_| is_answer);
            }
        }
        self.pager.iter_mut().for_each(|pager| pager.push(chunk));
    }

    pub fn read(&mut self, window: &Window) {
        self.noise.iter_mut().for_each(|noise| noise.read(window));
        if self.noise.as_ref().is_some_and(Noise::is_surely_log) {
            self.rule_out_report();
        }
        self.pager.iter_mut().for_each(|pager| pager.read(window));
    }

    /// `protected` is what the protector found.
    pub fn choose(
        self,
        protected: Option<Exact>,
        reading: &Reading,
        status: Option<&Status>,
        input: Size,
    ) -> Choice<'c> {
        let shape = protected.as_ref().and_then(|exact| protect::shape_of(self.catalog, exact));
        let has_paged_shape = self.is_lean && shape.is_some_and(|(_, is_paged)| is_paged);
        let has_failed = status.is_some_and(|status| !status.is_success());
        let is_known = reading.selection.recognised().by_output || reading.accounted_lines * 2 > reading.written_lines;
        let is_report = self.noise.as_ref().is_some_and(|noise| !noise.is_log()) && !is_known && !has_failed;
        let purpose = self.purpose_if_failed.as_ref().filter(|_| has_failed).unwrap_or(&self.purpose);
        let exact = match (purpose, protected) {
            (Purpose::Pageable(pageable), protected) => {
                let has_other_ground = protected.is_some_and(|exact| exact.ground() != Ground::Content);
                let is_diff = matches!(shape, Some((Shape::Diff | Shape::Patch, _)));
                if has_other_ground || is_diff || !(has_paged_shape || self.holds_what_is_paged(pageable)) {
                    return Choice::Exact(pageable.exact.clone());
                }
                Some(pageable.exact.clone())
            }
            (Purpose::Listing { despite }, Some(_)) if shape.is_some_and(|(shape, _)| despite.contains(&shape)) => None,
            (_, Some(exact)) if has_paged_shape => Some(exact),
            (_, Some(exact)) => return Choice::Exact(exact),
            // In a budget that the user chose, a tool's own rule knows best which lines to keep.
            (Purpose::Listing { .. }, None)
                if self.reading_chars.is_some() || !reading.selection.recognised().as_tool =>
            {
                None
            }
            (_, None) if is_report => None,
            (Purpose::Answer, None) if self.is_readable(input) => return Choice::Whole,
            (Purpose::Answer, None) => {
                return Choice::Ranked(self.reading_chars.map(|_| self.budget(input, false).chars));
            }
            (_, None) => return Choice::Ranked(None),
        };
        let (is_whole, budget) = (self.is_readable(input), self.budget(input, exact.is_some()));
        match self.pager.filter(|_| !is_whole) {
            None => exact.map_or(Choice::Whole, Choice::Exact),
            Some(mut pager) => {
                pager.finish();
                Choice::Paged(Box::new(Page { pager, exact, budget }))
            }
        }
    }

    fn holds_what_is_paged(&self, pageable: &Pageable) -> bool {
        let is_hits = |pager: &Pager| pageable.paged == AtLean::Paged && (!pageable.is_mixed || pager.lists_paths());
        self.pager.as_ref().is_some_and(|pager| pager.starts_as_json() || is_hits(pager))
    }

    fn is_readable(&self, input: Size) -> bool {
        let reading = self.reading_chars.unwrap_or(0) as u64;
        self.limits.admits(input) || input.chars <= reading.saturating_add(reading / 100 * GRACE_PERCENT)
    }

    /// Exact content was asked for by name, so its outline may fill the reading size.
    fn budget(&self, input: Size, is_exact: bool) -> Budget {
        let Limits { max_chars, max_lines, .. } = self.limits;
        let Some(reading) = self.reading_chars else {
            return Budget { chars: max_chars, lines: max_lines, page_chars: max_chars };
        };
        let tapered = (reading as u64).saturating_sub(input.chars.saturating_sub(reading as u64) / TAPER) as usize;
        let page_chars = tapered.max(max_chars);
        Budget { chars: if is_exact { reading.max(max_chars) } else { page_chars }, lines: usize::MAX / 2, page_chars }
    }
}

impl Page<'_> {
    /// `errors` are lines to show wherever they stand. `None` if the budget has no room for a page, or it saves nothing.
    pub fn pieces(
        &self,
        errors: &[KeptLine],
        status: Option<&Status>,
        frame: &Frame,
        input: Size,
    ) -> Option<Vec<Piece>> {
        let failure = status.filter(|status| !status.is_success()).cloned().map(Piece::Status);
        let closing: Vec<Piece> = failure.into_iter().chain(frame.notes.iter().cloned().map(Piece::Note)).collect();
        let smaller = usize::try_from(input.chars.saturating_sub(1)).unwrap_or(usize::MAX);
        let chars = self.budget.chars.min(frame.max_chars.unwrap_or(usize::MAX)).min(smaller);
        let mut room = Room::new(chars.saturating_sub(frame.reserved_chars), self.budget.lines, frame);
        room.take(&closing).then_some(())?;
        Some([self.pager.pieces(errors, input.lines, self.budget.page_chars, room)?, closing].concat())
    }

    pub fn json_path(&self) -> Option<String> {
        self.pager.json_path()
    }
}
