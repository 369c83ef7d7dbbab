//! What a caller knows about an output, and how much of it may stay.

use crate::command::ShellLine;
use crate::failures::Failures;
pub use crate::text::lines::Size;

/// One output to compact.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The shell line that printed the output; empty if unknown.
    pub command: ShellLine,
    /// The host's name for the tool that returned the output.
    pub tool: Option<String>,
    pub mode: Mode,
    pub limits: Limits,
    /// How the command ended, if that is known before its output is read.
    pub status: Option<Status>,
    pub level: Level,
    /// Whether rules may allow more than `limits`: for an answer, or by a larger budget of their own.
    pub may_stretch: bool,
    /// An output of up to this many characters stays whole, whatever the limits.
    pub whole_chars: u64,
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
pub enum Level {
    /// Exact output stays exact.
    #[default]
    Careful,
    /// Exact output may be folded or paged too.
    Lean,
}

/// How lines are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// By rules and rank.
    #[default]
    Auto,
    /// The two ends only.
    HeadTail,
    /// Nothing is cut.
    Off,
}

/// The budget of a result. Markers count against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// In code points.
    pub max_chars: usize,
    pub max_lines: usize,
    /// Lines wanted from the start. `None` leaves it to the rule.
    pub head_lines: Option<usize>,
    /// Lines wanted from the end. `None` leaves it to the rule.
    pub tail_lines: Option<usize>,
    /// Lines wanted on each side of an error. `None` leaves it to the ranker.
    pub context_lines: Option<usize>,
    /// The most errors and warnings to show. `None` leaves it to the budget.
    pub max_important_lines: Option<usize>,
}

impl Request {
    /// Whether an output of this size stays whole, whatever it holds. Callers ask this before they load any rule.
    pub fn admits(&self, size: Size) -> bool {
        self.limits.admits(size) || size.chars <= self.whole_chars
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_chars: 4_000,
            max_lines: 160,
            head_lines: None,
            tail_lines: None,
            context_lines: None,
            max_important_lines: None,
        }
    }
}

impl Limits {
    /// Whether `text` is within the budget already. Callers ask this before they load any rule.
    pub fn fits(&self, text: &[u8]) -> bool {
        // A code point takes at most four bytes, so longer text need not be counted.
        text.len() <= self.max_chars.saturating_mul(4) && self.admits(Size::of(text))
    }

    /// With more characters, and more lines in proportion.
    pub(crate) fn widened_to(self, max_chars: usize) -> Self {
        let max_lines = self.max_lines.max(self.max_lines.saturating_mul(max_chars) / self.max_chars.max(1));
        Self { max_chars, max_lines, ..self }
    }

    /// The same for a text that has been measured.
    pub fn admits(&self, size: Size) -> bool {
        size.chars <= self.max_chars as u64 && size.lines <= self.max_lines as u64
    }
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Exit(i32),
    /// Ended by a signal; `name` is like `SIGTERM`.
    Signal {
        number: i32,
        name: String,
    },
    /// The host reported a failure without a code.
    Failed,
}

impl Status {
    pub fn is_success(&self) -> bool {
        *self == Self::Exit(0)
    }

    /// The status as a shell would report it.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Exit(code) => Some(*code),
            Self::Signal { number, .. } => Some(128 + number),
            Self::Failed => None,
        }
    }
}
