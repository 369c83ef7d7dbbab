//! Counts of the findings that a result does not show.

use super::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Noun {
    FailedTest,
    Error,
    FlakyTest,
    /// An error that a program logged, and no failure that a tool reports.
    LoggedError,
    Warning,
    Change,
    /// A line about a place, or with a word of trouble, that does not say how serious it is.
    Message,
}

/// The other findings with the cause of the example above it. Each list that is there adds up to `count`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Census {
    pub noun: Noun,
    pub count: u64,
    /// The tool's code, or the type of an exception.
    pub cause: Option<String>,
    /// False for tests that gave no message, which may have failed for any reason.
    pub is_alike: bool,
    /// What differs between their messages.
    pub values: Vec<Tally>,
    /// How many have a value that is not listed.
    pub other_values: u64,
    pub files: Vec<FileCount>,
}

/// All findings of a kind, shown or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Total {
    pub noun: Noun,
    pub count: u64,
    pub file_count: u64,
    /// Empty if each cause's census has its own. A path that ends in `/` is a folder.
    pub files: Vec<FileCount>,
    /// The folder that all paths of `files` are in, if it is left out of them.
    pub under: String,
    /// The causes that have no example, each with its code or message.
    pub unshown: Vec<Tally>,
    /// How many more findings have such a cause.
    pub other_unshown: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileCount {
    /// Empty for those whose file is not known, or not listed.
    pub path: String,
    pub count: u64,
    /// One for each finding, or none.
    pub lines: Vec<u64>,
    /// The same.
    pub tests: Vec<String>,
}
