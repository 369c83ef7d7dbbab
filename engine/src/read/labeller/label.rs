//! What the labeller hands to the scanner.

use crate::rule::compiled::Table;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};

/// A table of a selected rule.
#[derive(Clone, Copy)]
pub struct SelectedTable<'c> {
    pub table: &'c Table,
    /// The rule's index in the selection.
    pub rule: usize,
    pub is_generic: bool,
    /// Its rule is for a program that runs others, or for what any program may print.
    pub is_runner: bool,
    /// The index of the rule's first table.
    pub(super) base: usize,
}

/// What the rules say about one line.
#[derive(Default)]
pub struct Label {
    pub table: Option<u32>,
    pub role: Option<LineRole>,
    pub keep: Option<Keep>,
    /// Where the text after the prefixes starts.
    pub body: usize,
    pub indent: usize,
    /// Where a prefix ends that a result states only once.
    pub once: Option<usize>,
    pub is_blank: bool,
    /// The key in its prefix: which of several interleaved writers printed it.
    pub writer: Option<u64>,
    /// The key in its table's pattern.
    pub key: Option<u64>,
    pub cause: Option<u64>,
    pub mark: Option<Mark>,
    /// A tool's rule labelled it, and not the generic one.
    pub is_ruled: bool,
    pub in_block: bool,
    pub block_part: BlockPart,
}

/// Where a line stands with respect to the blocks that are errors or warnings.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BlockPart {
    #[default]
    Outside,
    Opens,
    Inside,
}
