//! The way from an output to its plan.

use std::sync::mpsc;
use std::{mem, thread};

use crate::failures::Failures;
use crate::fit::{Fit, fit, raw_bytes};
use crate::lines::{Splitter, Window};
use crate::options::Options;
use crate::page::{Candidate, Choice, Page};
use crate::plan::{Frame, KeptLine, Outcome, Piece, Plan, RawLines, Reason, Role, Size, Treatment};
use crate::protect::{Exact, Protector};
use crate::rank::{Ranking, Stake, Why, knows_all_failures, rank};
use crate::read::Reading;
use crate::read::scanner::Scanner;
use crate::read::selection::Selection;
use crate::read::tone::Tone;
use crate::request::{Mode, Request, Status};
use crate::rule::Catalog;

/// Windows that may wait for the second thread.
const WAITING_WINDOWS: usize = 2;
/// As on a main thread, since compiling a pattern recurses.
const STACK_BYTES: usize = 8 << 20;

/// The most lines in the range that [`Analysis::worth_reading`] gives.
const SUGGESTED_LINES: u64 = 60;

/// Compacts an output that is all in memory.
pub fn reduce(catalog: &Catalog, request: &Request, output: &[u8]) -> Plan {
    let mut reducer = Reducer::new(catalog, request);
    reducer.push(output);
    reducer.finish(request.status.clone()).plan(&Frame::default())
}

/// Takes an output in chunks of any size, in bounded memory. The result does not depend on where the chunks end.
pub struct Reducer<'c> {
    request: Request,
    options: Options,
    protector: Protector<'c>,
    candidate: Candidate<'c>,
    splitter: Splitter,
    scanner: Scanner<'c>,
}

impl<'c> Reducer<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request) -> Self {
        Self::with_options(catalog, request, &Options::default())
    }

    pub fn with_options(catalog: &'c Catalog, request: &Request, options: &Options) -> Self {
        Self::tracing(catalog, request, options, false)
    }

    /// With `trace`, it notes every pattern that matches.
    pub(crate) fn tracing(catalog: &'c Catalog, request: &Request, options: &Options, trace: bool) -> Self {
        let command = crate::command::classify(catalog, &request.command);
        let mut candidate = Candidate::new(catalog, request, options, &command);
        let protector = match candidate.is_pageable_exact() {
            true => Protector::by_output_alone(catalog, &command),
            false => Protector::new(catalog, request, &command),
        };
        let scanner = Scanner::new(catalog, Selection::new(catalog, request, command), &request.limits, trace);
        candidate.know(scanner.selection.recognised());
        let (request, options) = (request.clone(), options.clone());
        Self { request, options, protector, candidate, splitter: Splitter::default(), scanner }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.protector.push(chunk);
        if self.request.mode == Mode::Off || self.exact().is_some() {
            self.splitter.skip(chunk);
        } else {
            self.candidate.push(chunk);
            self.splitter.push(chunk, &mut |window| {
                self.protector.read(window);
                self.candidate.read(window);
                if !self.candidate.is_pageable_exact() {
                    self.scanner.read(window);
                }
            });
        }
    }

    /// Does what [`Self::push`] would for each chunk that `feed` hands over, and labels lines on a second thread
    /// meanwhile. That pays from a few hundred kilobytes on. `None` if there is no thread to be had, or nothing to
    /// label, and then `feed` was not called.
    pub fn push_in_parallel<T>(&mut self, feed: impl FnOnce(&mut dyn FnMut(&[u8])) -> T) -> Option<T> {
        if self.request.mode == Mode::Off || !self.protector.awaits_end() || self.candidate.may_be_paged() {
            return None;
        }
        let Self { protector, splitter, scanner, .. } = self;
        let sniffer = scanner.selection.sniffer();
        thread::scope(|scope| {
            let (to_read, unread) = mpsc::sync_channel::<(Window, Vec<_>)>(WAITING_WINDOWS);
            let (to_refill, spent) = mpsc::channel();
            let read = move || {
                for (window, sniffed) in unread {
                    scanner.read_sniffed(&window, &sniffed);
                    to_refill.send(window).ok();
                }
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read).ok()?;
            let mut hand_over = |window: &mut Window| {
                protector.read(window);
                let sniffed = sniffer.find(&window.text);
                // This fails only after a panic, which the scope passes on.
                to_read.send((mem::replace(window, spent.try_recv().unwrap_or_default()), sniffed)).ok();
            };
            Some(feed(&mut |chunk| splitter.push(chunk, &mut hand_over)))
        })
    }

    /// Set as soon as the output is known to stay exact, so that a caller can stream it through.
    pub fn exact(&self) -> Option<&Exact> {
        self.protector.decided().or(self.candidate.exact())
    }

    pub fn finish(self, status: Option<Status>) -> Analysis<'c> {
        let is_read = self.request.mode != Mode::Off && self.exact().is_none();
        let Self { mut request, options, mut protector, mut candidate, splitter, mut scanner } = self;
        let input = splitter.finish(&mut |window| {
            if is_read {
                protector.read(window);
                candidate.read(window);
            }
            if is_read && !candidate.is_pageable_exact() {
                scanner.read(window);
            }
        });
        let reading = scanner.finish(input.chars);
        let protected = protector.finish(reading.selection.recognised(), status.as_ref());
        let mut answer_chars = None;
        let (exact, is_whole, page) = match candidate.choose(protected, &reading, status.as_ref(), input) {
            Choice::Exact(exact) => (Some(exact), true, None),
            Choice::Whole => (None, true, None),
            Choice::Paged(page) => (page.exact.clone(), false, Some(page)),
            Choice::Ranked(chars) => {
                answer_chars = chars;
                (None, false, None)
            }
        };
        request.status = status;
        let limits = request.limits;
        let refusal = match exact {
            _ if request.mode == Mode::Off => Some(Reason::Disabled),
            _ if limits.max_chars == 0 || limits.max_lines == 0 => Some(Reason::InvalidBudget),
            Some(exact) => Some(Reason::Exact(exact)),
            None if is_whole || limits.admits(input) => Some(Reason::BelowThreshold),
            None => reading.shortfall.map(|shortfall| shortfall.reason()),
        };
        let ranking = refusal.map_or_else(|| Ok(rank(&reading, &request, options.earlier_failures.as_ref())), Err);
        Analysis { request, options, input, reading, ranking, page, answer_chars }
    }
}

/// What was learnt about an output. It can be planned more than once, for different frames.
pub struct Analysis<'c> {
    request: Request,
    pub(crate) options: Options,
    input: Size,
    pub(crate) reading: Reading<'c>,
    pub(crate) ranking: Result<Ranking, Reason>,
    page: Option<Box<Page<'c>>>,
    /// The size that the result may have if the output is an answer, and the limits cost it a line that is needed.
    answer_chars: Option<usize>,
}

impl Analysis<'_> {
    pub fn treatment(&self) -> Treatment {
        match self.ranking {
            _ if self.page.is_some() => Treatment::Paged,
            Err(Reason::Exact(_)) => Treatment::Exact,
            _ => Treatment::Ranked,
        }
    }

    /// Why the output stays exact, or would at the `careful` level. A page of such an output is for use only if the
    /// full text is stored.
    pub fn exact(&self) -> Option<&Exact> {
        if let Err(Reason::Exact(exact)) = &self.ranking { Some(exact) } else { None }
    }

    /// For a page of JSON, the path of a value past it that is worth reading.
    pub fn json_path(&self) -> Option<String> {
        self.page.as_ref()?.json_path()
    }

    pub fn plan(&self, frame: &Frame) -> Plan {
        self.page_plan(frame).unwrap_or_else(|| self.plan_of(self.fit(frame).map(|fit| fit.pieces), frame))
    }

    /// `None` if the output is not paged, or the budget is too small for a page.
    pub(crate) fn page_plan(&self, frame: &Frame) -> Option<Plan> {
        let page = self.page.as_ref()?;
        let (ranked, kept) = self.fit(frame).map(|fit| (fit.pieces, fit.kept)).unwrap_or_default();
        // In text that is there to be read, a word of trouble is mostly part of a sentence.
        let is_error = |line: &KeptLine| {
            let is_line = |index: usize| self.reading.line(index).number + self.options.lines_before == line.number;
            kept.iter().any(|(&index, &why)| why != Why::Trouble && is_line(index))
        };
        let errors = ranked.into_iter().filter_map(|piece| match piece {
            Piece::Line(line @ KeptLine { role: Role::Error, .. }) if is_error(&line) => Some(line),
            _ => None,
        });
        let pieces = page.pieces(&errors.collect::<Vec<_>>(), self.request.status.as_ref(), frame, self.input)?;
        let plan = self.plan_of(Ok(pieces), frame);
        Some(Plan { class: self.exact().map_or(plan.class, |exact| exact.class.clone()), ..plan })
    }

    /// The run's failures; none if it passed. `None` unless all of them can be told apart: the status must be the
    /// run's own, and a rule or a convention must have found what failed. An output that fits has them too.
    pub fn failures(&self) -> Option<Failures> {
        let is_read = matches!(self.ranking, Ok(_) | Err(Reason::BelowThreshold)) && self.reading.shortfall.is_none();
        let all =
            self.reading.failures.all().filter(|_| is_read && knows_all_failures(&self.reading, &self.request))?;
        Some(all.iter().copied().collect())
    }

    /// The first and last number of the cut lines of `plan` that the reader is most likely to want. `None` if neither
    /// an error nor anything else that may be needed was cut.
    pub fn worth_reading(&self, plan: &Plan) -> Option<(u64, u64)> {
        let gaps: Vec<_> = plan
            .pieces()
            .iter()
            .filter_map(|piece| if let Piece::Gap(gap) = piece { Some(gap) } else { None })
            .collect();
        // After a page, the reader wants the next one.
        let ranking = self.ranking.as_ref().ok().filter(|_| self.page.is_none())?;
        let cut = ranking.scores.iter().enumerate().filter_map(|(index, score)| {
            let line = self.reading.line(index);
            let number = line.number + self.options.lines_before;
            let gap = gaps.get(gaps.partition_point(|gap| gap.last < number)).filter(|gap| gap.first <= number)?;
            let is_error = line.diagnostic.is_some_and(|diagnostic| diagnostic.tone == Tone::Error);
            (score.stake > Stake::Spare || is_error).then_some((score.stake, score.value, number, gap))
        });
        let (.., number, gap) = cut.rev().max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        let first = gap.first.max(number.saturating_sub(SUGGESTED_LINES / 4));
        Some((first, gap.last.min(first + SUGGESTED_LINES - 1)))
    }

    /// What [`Plan::bytes`] needs to give the lines of `plan` their own bytes. Lines of other outputs are passed over.
    pub fn raw_lines(&self, plan: &Plan) -> RawLines {
        let pool = &self.reading.pool;
        let raw = plan.pieces().iter().filter_map(|piece| match piece {
            Piece::Line(line) if line.text.contains(char::REPLACEMENT_CHARACTER) => {
                let number = line.number.checked_sub(self.options.lines_before);
                let index = pool.find(number, pool.held.len().checked_sub(1)?)?;
                Some((line.number, raw_bytes(pool.text(index), &line.text)))
            }
            _ => None,
        });
        raw.collect()
    }

    pub(crate) fn fit(&self, frame: &Frame) -> Result<Fit, Reason> {
        let ranking = self.ranking.as_ref().map_err(Reason::clone)?;
        let within = |request: &Request| fit(&self.reading, ranking, request, frame, self.input, &self.options);
        match (within(&self.request)?, self.answer_chars) {
            (Fit { stake: Stake::Need, .. }, Some(chars)) => {
                within(&Request { limits: self.request.limits.widened_to(chars), ..self.request.clone() })
            }
            (fit, _) => Ok(fit),
        }
    }

    pub(crate) fn plan_of(&self, pieces: Result<Vec<Piece>, Reason>, frame: &Frame) -> Plan {
        let selection = &self.reading.selection;
        let outcome = match pieces {
            Err(reason @ Reason::Exact(_)) => {
                return Plan { brand: frame.brand, ..Plan::unchanged(self.input, reason) };
            }
            Err(reason) => Outcome::Unchanged(reason),
            Ok(pieces) => Outcome::Compacted(pieces),
        };
        let rules = selection.ordered().map(|(rule, _)| rule.id().into()).collect();
        Plan { input: self.input, class: selection.class(), rules, outcome, brand: frame.brand }
    }
}
