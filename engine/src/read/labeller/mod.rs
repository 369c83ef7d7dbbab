//! Runs the selected rules over each line: skips prefixes, follows blocks, and finds the table that labels it.

mod label;
mod parts;
mod run;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::label::{BlockPart, Label, SelectedTable};
pub use self::run::Presence;
use super::matcher::{Body, Matcher};
use super::memo::Memo;
use super::selection::Selection;
use crate::rule::compiled::{Block, Compiled};
use crate::rule::pattern::{Mark, Part, Pattern};
use crate::rule::{GENERIC, Keep, LineRole};
use crate::text::tokens::{hash, mix};

/// Writers that are followed besides the current one. Of more, the one that has been silent longest is forgotten.
pub const MAX_WRITERS: usize = 32;
/// Blocks within blocks. A deeper one is read as a single line.
const MAX_DEPTH: usize = 6;
/// A block whose end never comes is closed after this many lines, so that it cannot hide the rest.
const MAX_BLOCK_LINES: u64 = 20_000;
/// A CI timestamp, a container's name and a log level can all stand before a line.
const MAX_PREFIXES: usize = 3;
const MAX_CANDIDATE_LISTS: usize = 4096;

struct OpenBlock<'c> {
    table: usize,
    block: &'c Block,
    is_diagnostic: bool,
    opened: u64,
}

/// What the patterns say of a line, given the blocks around it.
#[derive(Clone, Copy)]
struct Match<'c> {
    /// How many of the blocks it is in.
    depth: usize,
    /// The depth of a block that it is the last line of.
    last_of_block: Option<usize>,
    found: Option<(usize, &'c Pattern)>,
}

type Candidates<'c> = Vec<(usize, &'c Pattern)>;

pub struct Labeller<'c> {
    /// Only ever appended to, so an index stays valid when a later window selects more rules.
    pub tables: Vec<SelectedTable<'c>>,
    known_rules: usize,
    /// Indices of `tables`, in the order in which they are tried.
    order: Vec<usize>,
    prefixes: Candidates<'c>,
    parts: Candidates<'c>,
    /// The patterns that can match, by a line's first byte and the blocks around it.
    candidates: FxHashMap<u64, Candidates<'c>>,
    stack: Vec<OpenBlock<'c>>,
    /// Who printed the open blocks.
    writer: Option<u64>,
    /// The open blocks of the other writers.
    interrupted: Vec<(Option<u64>, Vec<OpenBlock<'c>>)>,
    matcher: Matcher,
    /// What lines inside blocks were found to be.
    memo: Memo<Match<'c>>,
}

impl<'c> Labeller<'c> {
    pub fn new(trace: bool) -> Self {
        let matcher = Matcher { reached: trace.then(FxHashSet::default), ..Matcher::default() };
        let (tables, order, prefixes, parts, candidates, stack) = Default::default();
        Self {
            tables,
            known_rules: 0,
            order,
            prefixes,
            parts,
            candidates,
            stack,
            writer: None,
            interrupted: Vec::new(),
            matcher,
            memo: Memo::default(),
        }
    }

    /// Takes up the rules that were selected since the last call.
    pub fn adopt(&mut self, selection: &Selection<'c>) {
        for (rule, (source, _)) in selection.chosen.iter().enumerate().skip(self.known_rules) {
            let base = self.tables.len();
            let tables = source.compiled().into_iter().flat_map(|compiled| &compiled.tables);
            self.tables.extend(tables.map(|table| SelectedTable {
                table,
                rule,
                is_generic: source.id() == GENERIC,
                is_runner: selection.is_runner(rule),
                base,
            }));
        }
        self.known_rules = selection.chosen.len();
        let rules = selection.order();
        self.order = (0..self.tables.len()).collect();
        // No rule can hide what another keeps always. After those, a table for a named block knows more about that
        // block's lines than any table for the whole output.
        self.order.sort_by_cached_key(|&index| {
            let selected = self.tables[index];
            (
                selected.table.keep != Some(Keep::Always),
                selected.table.within.is_empty(),
                rules.iter().position(|&rule| rule == selected.rule),
            )
        });
        let all = |of: fn(&Compiled) -> &[Pattern]| {
            let compiled = rules.iter().filter_map(|&rule| Some((rule, selection.chosen[rule].0.compiled()?)));
            compiled.flat_map(|(rule, compiled)| of(compiled).iter().map(move |pattern| (rule, pattern))).collect()
        };
        (self.prefixes, self.parts) = (all(|rule| &rule.prefixes), all(|rule| &rule.parts));
        self.candidates.clear();
        self.memo.clear();
    }

    pub fn gave_up(&self) -> bool {
        self.matcher.gave_up
    }

    pub fn reached(&self) -> impl Iterator<Item = &(usize, usize)> {
        self.matcher.reached.iter().flatten()
    }

    /// `in_diagnostic` says whether a writer's last line belongs to an error or warning.
    pub fn label(&mut self, number: u64, line: &[u8], in_diagnostic: impl FnOnce(Option<u64>) -> bool) -> Label {
        let mut label = Label::default();
        let body = self.skip_prefixes(line, &mut label);
        self.matcher.pairs.next_line();
        if label.writer != self.writer {
            self.turn_to(label.writer);
        }
        self.label_body(number, body, label, in_diagnostic(self.writer))
    }

    fn turn_to(&mut self, writer: Option<u64>) {
        let resumed = self.interrupted.iter().position(|(known, _)| *known == writer);
        let resumed = resumed.map_or_else(Vec::new, |index| self.interrupted.remove(index).1);
        let left = (std::mem::replace(&mut self.writer, writer), std::mem::replace(&mut self.stack, resumed));
        if !left.1.is_empty() {
            self.interrupted.truncate(MAX_WRITERS - 1);
            self.interrupted.insert(0, left);
        }
    }

    fn label_body(&mut self, number: u64, body: Body<'_>, mut label: Label, in_diagnostic: bool) -> Label {
        if let Some(depth) = self.stack.iter().position(|open| number - open.opened > MAX_BLOCK_LINES) {
            self.stack.truncate(depth);
        }
        let Match { depth, last_of_block, found } = if self.stack.is_empty() {
            self.examine(body, in_diagnostic)
        } else {
            let mut memo = std::mem::take(&mut self.memo);
            let known =
                memo.get_or(mix(self.setting(0, in_diagnostic), hash(body.text)), || self.examine(body, in_diagnostic));
            self.memo = memo;
            known
        };
        self.stack.truncate(depth);
        if let Some((index, pattern)) = found {
            let table = self.tables[index].table;
            let group = |part| pattern.group(part, body.text).map(|range| hash(&body.text[range]));
            (label.table, label.role, label.keep) = (Some(index as u32), table.role, table.keep);
            (label.mark, label.is_ruled) = (pattern.mark, !self.tables[index].is_generic);
            (label.key, label.cause) = (group(Part::Key), group(Part::Cause));
            if last_of_block.is_none() {
                self.close_siblings(index);
            }
        } else {
            label.keep = self.stack.last().and_then(|open| open.block.body);
        }
        label.in_block = !self.stack.is_empty();
        if self.in_diagnostic_block() {
            label.block_part = BlockPart::Inside;
        }
        if let Some(depth) = last_of_block {
            self.stack.truncate(depth);
        } else if let Some((index, _)) = found
            && let table = self.tables[index].table
            && let Some(block) = table.block.as_ref().filter(|_| self.stack.len() < MAX_DEPTH)
        {
            self.stack.push(OpenBlock {
                table: index,
                block,
                is_diagnostic: table.starts_diagnostic(),
                opened: number,
            });
            if table.starts_diagnostic() && label.block_part == BlockPart::Outside {
                label.block_part = BlockPart::Opens;
            }
        }
        label
    }

    fn examine(&mut self, body: Body<'_>, in_diagnostic: bool) -> Match<'c> {
        let was_in_block = self.in_diagnostic_block();
        let last_of_block = self.close_blocks(body);
        let in_diagnostic = self.in_diagnostic_block() || (in_diagnostic && !was_in_block);
        Match { depth: self.stack.len(), last_of_block, found: self.find(body, in_diagnostic) }
    }

    /// A hash of all that decides which patterns apply to a line that starts with `first`.
    fn setting(&self, first: u8, in_diagnostic: bool) -> u64 {
        let start = u64::from(first) << 1 | u64::from(in_diagnostic);
        self.stack.iter().fold(start, |key, open| mix(key, open.table as u64 + 1))
    }

    fn in_diagnostic_block(&self) -> bool {
        self.stack.iter().any(|open| open.is_diagnostic)
    }

    fn skip_prefixes<'l>(&mut self, line: &'l [u8], label: &mut Label) -> Body<'l> {
        let mut body = Body::new(line);
        // Indentation is skipped only once, or the tool's own would go too.
        let mut is_unindented = false;
        for _ in 0..MAX_PREFIXES {
            let mut admitted = self
                .prefixes
                .iter()
                .filter(|(_, it)| it.gate.admits_first(body.first) && it.gate.admits_start(body.text));
            let Some((prefix, end)) = admitted.find_map(|&(rule, prefix)| {
                Some((
                    prefix,
                    self.matcher
                        .find_end(rule, prefix, body.text, false)
                        .filter(|&end| end > if is_unindented { body.indent } else { 0 })?,
                ))
            }) else {
                break;
            };
            label.writer =
                label.writer.or_else(|| prefix.group(Part::Key, body.text).map(|range| hash(&body.text[range])));
            label.once =
                label.once.or((prefix.mark == Some(Mark::Once) && body.text.len() == line.len()).then_some(end));
            is_unindented |= end <= body.indent;
            body = Body::new(&body.text[end..]);
        }
        (label.body, label.indent) = (line.len() - body.text.len(), body.indent);
        label.is_blank = body.indent == body.text.len();
        body
    }

    /// Closes the blocks that end before this line, and gives the depth of one that ends with it.
    fn close_blocks(&mut self, body: Body<'_>) -> Option<usize> {
        for depth in 0..self.stack.len() {
            let OpenBlock { table: index, block, .. } = self.stack[depth];
            let rule = self.tables[index].rule;
            if self.matcher.any(rule, &block.through, body) {
                return Some(depth);
            }
            if self.matcher.any(rule, &block.until, body)
                || !(block.during.is_empty() || self.matcher.any(rule, &block.during, body))
            {
                self.stack.truncate(depth);
                break;
            }
        }
        None
    }

    /// A file's blocks do not nest unless `within` says so, and its verdicts and top-level errors stand outside them.
    fn close_siblings(&mut self, index: usize) {
        let SelectedTable { table, rule, base, .. } = self.tables[index];
        let stands_alone =
            table.starts_diagnostic() || matches!(table.role, Some(LineRole::Verdict | LineRole::Header));
        if table.block.is_none() && !(stands_alone && table.is_top_level()) {
            return;
        }
        let parent = self.stack.iter().rposition(|open| table.within.iter().any(|within| base + within == open.table));
        let from = parent.map_or(0, |depth| depth + 1);
        let is_sibling = |open: &OpenBlock<'_>| {
            self.tables[open.table].rule == rule && (!table.within_any_diagnostic || open.table == index)
        };
        if let Some(depth) = self.stack[from..].iter().position(is_sibling) {
            self.stack.truncate(from + depth);
        }
    }

    fn find(&mut self, body: Body<'_>, in_diagnostic: bool) -> Option<(usize, &'c Pattern)> {
        let (in_diagnostic_block, setting) = (self.in_diagnostic_block(), self.setting(body.first, in_diagnostic));
        let Self { tables, order, candidates, stack, matcher, .. } = self;
        if candidates.len() >= MAX_CANDIDATE_LISTS {
            candidates.clear();
        }
        let candidates = candidates.entry(setting).or_insert_with(|| {
            let applies = |&index: &usize| {
                let SelectedTable { table, base, .. } = tables[index];
                if table.is_top_level() {
                    // What is noise elsewhere can be the very value that a failure quotes.
                    return !(in_diagnostic_block && table.keep == Some(Keep::Count) && table.block.is_none());
                }
                (table.within_any_diagnostic && in_diagnostic)
                    || stack.iter().any(|open| table.within.iter().any(|within| base + within == open.table))
            };
            let applying = order.iter().copied().filter(applies);
            let all = applying.flat_map(|index| tables[index].table.patterns.iter().map(move |one| (index, one)));
            all.filter(|(_, pattern)| pattern.gate.admits_first(body.first)).collect()
        });
        candidates.iter().copied().find(|&(index, pattern)| {
            let SelectedTable { table, rule, .. } = tables[index];
            matcher.matches(rule, pattern, body) && !matcher.any(rule, &table.unless, body)
        })
    }
}
