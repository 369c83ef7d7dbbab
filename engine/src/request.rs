//! What a caller knows about an output, and how much of it may stay.

/// One output to compact.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The shell line that printed the output; empty if unknown.
    pub command: String,
    /// The host's name for the tool that returned the output.
    pub tool: Option<String>,
    pub mode: Mode,
    pub limits: Limits,
    /// How the command ended, if that is known before its output is read.
    pub status: Option<Status>,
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
        text.len() <= self.max_chars.saturating_mul(4) && self.admits(crate::Size::of(text))
    }

    /// With more characters, and more lines in proportion.
    pub(crate) fn widened_to(self, max_chars: usize) -> Self {
        let max_lines = self.max_lines.max(self.max_lines.saturating_mul(max_chars) / self.max_chars.max(1));
        Self { max_chars, max_lines, ..self }
    }

    /// The same for a text that has been measured.
    pub fn admits(&self, size: crate::Size) -> bool {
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
