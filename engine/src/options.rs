//! Choices that go beyond a [`crate::Request`].

/// Start from [`Options::default`], which changes nothing, and set the fields that you need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    pub level: Level,
    /// How large a result may be when all of it is there to be read: an output that is itself the answer, a page of a
    /// listing, or a list of places to fix. With `None`, the request's limits bind those too.
    pub reading_chars: Option<usize>,
    /// The lines that stand before this output in a larger one. It is added to every line number of the plan.
    pub lines_before: u64,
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
