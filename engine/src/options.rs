//! Choices that go beyond a [`crate::Request`].

use crate::failures::Failures;

/// Start from [`Options::default`], which changes nothing, and set the fields that you need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    pub level: Level,
    /// How large an output may be that stays whole because it is the answer, or because cutting it would save too
    /// little for the risk of a second call. It is also the size of a page. With `None`, the request's limits bind.
    pub reading_chars: Option<usize>,
    /// The most bytes that the caller can store. Past them the `lean` level pages nothing, and so lets exact output
    /// stream through.
    pub storable_bytes: Option<u64>,
    /// The lines that stand before this output in a larger one. It is added to every line number of the plan.
    pub lines_before: u64,
    /// The failures of the last run of the same command. Those that are new since then have first claim on the budget.
    pub earlier_failures: Option<Failures>,
}

/// How much risk of a second call the user accepts for a smaller result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Exact output stays exact.
    #[default]
    Careful,
    /// Exact output may be folded or paged too.
    Lean,
}
