//! The way from an output to its plan.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::{mem, thread};

use crate::failures::Failures;
use crate::fit::{Fit, Sizes, fit, raw_bytes};
use crate::fold::Folded;
use crate::page::{Pager, page};
use crate::plan::{Exact, Frame, KeptLine, Piece, Plan, Reason, Role, Size, Treatment, WayBack};
use crate::rank::{Need, Ranking, Why, Wish, knows_all_failures, rank};
use crate::read::Reading;
use crate::read::ahead::Ahead;
use crate::read::scanner::Scanner;
use crate::read::selection::Selection;
use crate::request::{Limits, Mode, Request, Status};
use crate::rule::pattern::Mark;
use crate::rule::{Budget, Catalog, Keep};
use crate::text::lines::{Splitter, Window};
use crate::treat::{self, Clues, Kind, Watch};

/// Windows that may wait for the second thread. With fewer, it runs dry whenever the command takes a core.
const WAITING_WINDOWS: usize = 5;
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
    watch: Watch<'c>,
    splitter: Splitter,
    scanner: Scanner<'c>,
}

impl<'c> Reducer<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request) -> Self {
        Self::tracing(catalog, request, false)
    }

    /// With `trace`, it notes every pattern that matches.
    pub(crate) fn tracing(catalog: &'c Catalog, request: &Request, trace: bool) -> Self {
        let selection = Selection::new(catalog, request, crate::command::classify(catalog, &request.command));
        let watch = Watch::new(catalog, request, selection.command(), &selection);
        let limits = by_rule(request, selection.largest_budget());
        let scanner = Scanner::new(catalog, selection, &limits, trace);
        Self { request: request.clone(), watch, splitter: Splitter::default(), scanner }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.watch.push(chunk);
        if self.is_settled() {
            return self.splitter.skip(chunk);
        }
        self.splitter.push(chunk, &mut |window| read(&mut self.watch, &mut self.scanner, window));
    }

    /// Does what [`Self::push`] would for each chunk that `feed` hands over, and labels lines on a second thread
    /// meanwhile. That pays from a few hundred kilobytes on. `None` if there is no thread to be had, or nothing to
    /// label, and then `feed` was not called.
    pub fn push_in_parallel<T>(&mut self, feed: impl FnOnce(&mut dyn FnMut(&[u8])) -> T) -> Option<T> {
        if self.request.mode == Mode::Off || !self.watch.needs_only_lines() {
            return None;
        }
        let Self { watch, splitter, scanner, .. } = self;
        let (sniffer, vocabulary) = (scanner.selection.sniffer(), scanner.vocabulary.clone());
        thread::scope(|scope| {
            let (to_read, unread) = mpsc::sync_channel::<(Window, Ahead)>(WAITING_WINDOWS);
            let (to_refill, spent) = mpsc::channel();
            let read = move || {
                for (window, mut ahead) in unread {
                    scanner.read_with(&window, &mut ahead);
                    to_refill.send((window, ahead)).ok();
                }
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read).ok()?;
            let mut hand_over = |window: &mut Window| {
                watch.read(window);
                let (empty, mut ahead): (Window, Ahead) = spent.try_recv().unwrap_or_default();
                ahead.read(window, &sniffer, &vocabulary);
                // This fails only after a panic, which the scope passes on.
                to_read.send((mem::replace(window, empty), ahead)).ok();
            };
            Some(feed(&mut |chunk| splitter.push(chunk, &mut hand_over)))
        })
    }

    /// Set as soon as the output is known to stay exact, so that a caller can stream it through.
    pub fn exact(&self) -> Option<&Exact> {
        self.watch.exact()
    }

    /// The numbers of the lines so far that a plan could still keep, in order. `None` unless lines are being ranked.
    pub fn held_lines(&self) -> Option<Vec<u64>> {
        self.scanner.held_lines().filter(|_| !self.is_settled() && self.watch.needs_only_lines())
    }

    fn is_settled(&self) -> bool {
        self.request.mode == Mode::Off || self.exact().is_some()
    }

    pub fn finish(self, status: Option<Status>) -> Analysis<'c> {
        let is_settled = self.is_settled();
        let Self { request, mut watch, splitter, mut scanner } = self;
        let input = splitter.finish(&mut |window| {
            if !is_settled {
                read(&mut watch, &mut scanner, window);
            }
        });
        let (request, reading) = (Request { status, ..request }, scanner.finish(input.chars));
        let mut budget = by_rule(&request, Some(crate::rank::budget(&reading, &request)));
        // A result that has stretched stays as it is.
        let largest = at_most(budget, &request, &reading);
        if largest.admits(input)
            && reading.pool.held.iter().filter(|held| held.line.mark == Some(Mark::Marker)).count() > 1
        {
            budget = largest;
        }
        let (clues, pager) = watch.finish(&reading, request.status.as_ref(), input, budget);
        Analysis { request, clues, reading, pager, fold: None, ranking: OnceCell::new() }
    }
}

fn read(watch: &mut Watch, scanner: &mut Scanner, window: &mut Window) {
    watch.read(window);
    if watch.may_be_ranked() {
        scanner.read(window);
    }
}

/// The request's limits, raised to what a rule asks for unless they bind.
fn by_rule(request: &Request, asked: Option<Budget>) -> Limits {
    let Some(Budget { head, tail, chars }) = asked.filter(|_| request.may_stretch) else { return request.limits };
    let limits = request.limits.widened_to(chars.unwrap_or(0).max(request.limits.max_chars));
    // The ends would leave no line for an error or a marker.
    let ends = head.unwrap_or(0).saturating_add(tail.unwrap_or(0));
    Limits {
        max_lines: if ends < limits.max_lines { limits.max_lines } else { ends.saturating_add(limits.max_lines) },
        ..limits
    }
}

/// The limits up to which a result grows sooner than lose a cause or a file.
fn at_most(budget: Limits, request: &Request, reading: &Reading) -> Limits {
    let chars = reading.selection.stretch_chars().filter(|_| request.may_stretch);
    budget.widened_to(budget.max_chars.max(chars.unwrap_or(0)))
}

/// What was learnt about an output.
pub struct Analysis<'c> {
    pub(crate) request: Request,
    clues: Clues,
    pub(crate) reading: Reading<'c>,
    pager: Option<Pager<'c>>,
    fold: Option<Folded>,
    ranking: OnceCell<Ranking>,
}

impl Analysis<'_> {
    pub fn input(&self) -> Size {
        self.clues.input
    }

    pub fn budget(&self) -> Limits {
        self.clues.budget
    }

    /// The kind of command, such as `pytest`.
    pub fn class(&self) -> String {
        self.exact().map_or_else(|| self.reading.selection.class(), |exact| exact.class.clone())
    }

    /// Says what the output comes to without the lines that its conversation has seen.
    pub fn offer_fold(&mut self, fold: Folded) {
        self.fold = Some(fold);
    }

    /// A plan may still leave the output whole, if it finds no room or no gain.
    pub fn treatment(&self, frame: &Frame) -> Treatment {
        treat::treat(&self.request, &self.clues, frame.way_back, self.fold_chars(frame))
    }

    /// Why the output stays exact, or would at the `careful` level.
    pub fn exact(&self) -> Option<&Exact> {
        if let Kind::Exact { exact, .. } = self.kind() { Some(exact) } else { None }
    }

    /// For JSON that is paged, the path of a value past the page that is worth reading.
    pub fn json_path(&self, frame: &Frame) -> Option<String> {
        self.pager.as_ref().filter(|_| self.treatment(frame) == Treatment::Paged)?.json_path()
    }

    pub fn plan(&self, frame: &Frame) -> Plan {
        self.plan_with_fit(frame).0
    }

    /// The fit is there if the plan is ranked.
    pub(crate) fn plan_with_fit(&self, frame: &Frame) -> (Plan, Option<Fit>) {
        let folded = || Ok((Treatment::Folded, self.folded().unwrap_or_default(), None));
        let ranked = || match self.fit(frame) {
            Ok(mut fit) => Ok((Treatment::Ranked, mem::take(&mut fit.pieces), Some(fit))),
            Err(reason) => {
                match treat::or_folded(Treatment::Whole(reason), &self.request, &self.clues, self.fold_chars(frame)) {
                    Treatment::Whole(reason) => Err(reason),
                    _ => folded(),
                }
            }
        };
        let planned = match self.treatment(frame) {
            Treatment::Whole(reason) => Err(reason),
            Treatment::Folded => folded(),
            Treatment::Ranked => ranked(),
            Treatment::Paged => match (self.page(frame), self.exact()) {
                (Some(pieces), _) => Ok((Treatment::Paged, pieces, None)),
                (None, Some(exact)) => Err(Reason::Exact(exact.clone())),
                (None, None) => ranked(),
            },
        };
        let (treatment, pieces, fit) = match planned {
            Err(reason @ Reason::Exact(_)) => return (Plan::whole(self.input(), reason), None),
            Err(reason) => (Treatment::Whole(reason), Vec::new(), None),
            Ok(planned) => planned,
        };
        let selection = &self.reading.selection;
        let is_ruled = treatment != Treatment::Folded || self.exact().is_none();
        let rules = selection.ordered().filter(|_| is_ruled).map(|(rule, _)| rule.id().into()).collect();
        (
            Plan {
                input: self.input(),
                class: self.class(),
                rules,
                treatment,
                raw_lines: self.raw_lines(&pieces),
                pieces,
            },
            fit,
        )
    }

    /// The run's failures; none if it passed. `None` unless all of them can be told apart: the status must be the
    /// run's own, and a rule or a convention must have found what failed. An output that fits has them too.
    pub fn failures(&self) -> Option<Failures> {
        let is_read = self.request.mode != Mode::Off && self.exact().is_none() && self.reading.shortfall.is_none();
        let all =
            self.reading.failures.all().filter(|_| is_read && knows_all_failures(&self.reading, &self.request))?;
        Some(all.iter().map(|(&fingerprint, &manner)| (fingerprint, manner)).collect())
    }

    /// The first and last number of the cut lines of `plan` that the reader is most likely to want. `None` if neither
    /// an error nor anything else that may be needed was cut.
    pub fn worth_reading(&self, plan: &Plan) -> Option<(u64, u64)> {
        // After a page, the reader wants the next one.
        let ranking = (plan.treatment == Treatment::Ranked).then(|| self.ranking())?;
        let shown: BTreeSet<u64> = plan.lines().map(|line| line.number).collect();
        let number = |index: usize| self.reading.line(index).number + self.request.lines_before;
        let needed = ranking.claims.iter().filter(|claim| claim.need > Need::None);
        let lines =
            needed.flat_map(|claim| if let Wish::Lines(lines) = &claim.wish { &lines[..] } else { &[] }).copied();
        let serious =
            ranking.groups.iter().filter(|group| group.is_serious()).flat_map(|group| group.causes.iter().flatten());
        let findings = serious.filter_map(|&finding| self.reading.findings[finding].held);
        let first = lines.chain(findings).map(number).find(|number| !shown.contains(number))?;
        let end = self.request.lines_before + self.input().lines;
        // A lone line between two that are shown is not worth a call.
        let next = shown.range(first + SUGGESTED_LINES / 6..).next().map_or(end, |next| next - 1);
        (first..=next.min(first + SUGGESTED_LINES - 1))
            .rfind(|number| !shown.contains(number))
            .map(|last| (first, last))
    }

    /// Whether it names a test that failed, which a reader could then ask for.
    pub fn has_failed_tests(&self) -> bool {
        self.reading.findings.iter().any(|finding| finding.is_test)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.request.status.as_ref().is_some_and(|status| !status.is_success())
    }

    /// An answer has a size of its own.
    pub(crate) fn shares_budget(&self, frame: &Frame) -> bool {
        self.treatment(frame) == Treatment::Ranked && matches!(self.kind(), Kind::Log)
    }

    pub(crate) fn ranking(&self) -> &Ranking {
        self.ranking.get_or_init(|| rank(&self.reading, &self.request))
    }

    fn kind(&self) -> Kind<'_> {
        treat::kind(&self.request, &self.clues)
    }

    fn folded(&self) -> Option<Vec<Piece>> {
        Some(
            self.fold.as_ref()?.pieces.iter().cloned().chain(Piece::of_failure(self.request.status.as_ref())).collect(),
        )
    }

    /// A fold is of exact text too, so all of that must be stored.
    fn fold_chars(&self, frame: &Frame) -> Option<u64> {
        self.folded().filter(|_| frame.way_back == WayBack::Whole).map(|pieces| frame.total_chars(&pieces) as u64)
    }

    /// An answer may grow to the size of a page, sooner than lose a line that is needed.
    fn fit(&self, frame: &Frame) -> Result<Fit, Reason> {
        let Clues { input, budget, answer_chars, .. } = self.clues;
        let within = |budget: Limits| {
            let stretched = at_most(budget, &self.request, &self.reading);
            fit(&self.reading, self.ranking(), &self.request, Sizes { input, budget, stretched, answer_chars }, frame)
        };
        match within(budget)? {
            Fit { need: Need::Certain, .. } if answer_chars.is_some() && matches!(self.kind(), Kind::Answer) => {
                within(budget.widened_to(treat::page_size(&self.request, &self.clues).chars))
            }
            fit => Ok(fit),
        }
    }

    fn page(&self, frame: &Frame) -> Option<Vec<Piece>> {
        let is_ranked = self.exact().is_none() && self.reading.shortfall.is_none();
        let errors = if is_ranked { self.errors(frame) } else { Vec::new() };
        let size = treat::page_size(&self.request, &self.clues);
        page(self.pager.as_ref()?, &size, &errors, self.request.status.as_ref(), frame, self.input())
    }

    /// In text that is there to be read, a word of trouble is mostly part of a sentence, and so does not count.
    fn errors(&self, frame: &Frame) -> Vec<KeptLine> {
        let Ok(Fit { pieces, kept, .. }) = self.fit(&Frame { rendered_chars: None, ..*frame }) else {
            return Vec::new();
        };
        let is_error = |line: &KeptLine| {
            let is_line = |index: usize| self.reading.line(index).number + self.request.lines_before == line.number;
            kept.iter().any(|(&index, &why)| why != Why::Trouble && is_line(index))
        };
        let pinned = kept.keys().map(|&index| self.reading.line(index)).filter(|it| it.keep == Some(Keep::Always));
        let pinned: Vec<u64> = pinned.map(|line| line.number + self.request.lines_before).collect();
        let errors = pieces.into_iter().filter_map(|piece| match piece {
            Piece::Line(line) if pinned.contains(&line.number) => Some(line),
            Piece::Line(line @ KeptLine { role: Role::Error, .. }) if is_error(&line) => Some(line),
            _ => None,
        });
        errors.collect()
    }

    fn raw_lines(&self, pieces: &[Piece]) -> BTreeMap<u64, Vec<u8>> {
        let pool = &self.reading.pool;
        let raw = pieces.iter().filter_map(|piece| match piece {
            Piece::Line(line) if line.text.contains(char::REPLACEMENT_CHARACTER) => {
                let number = line.number.checked_sub(self.request.lines_before);
                let index = pool.find(number, pool.held.len().checked_sub(1)?)?;
                Some((line.number, raw_bytes(pool.text(index), &line.text)))
            }
            _ => None,
        });
        raw.collect()
    }
}
