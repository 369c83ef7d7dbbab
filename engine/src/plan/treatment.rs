//! What becomes of an output, and why.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// The caller hands back the input, byte for byte.
    Whole(Reason),
    /// The lines that are needed to act stay, wherever they stand.
    Ranked,
    /// One unbroken page stays, with an outline of the rest.
    Paged,
    /// What the reader has seen before is left out.
    Folded,
}

/// Why an output stays whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Disabled,
    Exact(Exact),
    /// It is within the budget.
    Fits,
    /// It is itself the answer, and short enough to read.
    Answer,
    /// The reader would have had all of it, and could not get back what was cut.
    NoWayBack,
    /// The budget has no room for a marker beside what has to stay.
    NoRoom,
    /// A cut would save too little.
    NoGain,
    Limit(Limit),
    Fault(Fault),
}

/// Why a reading cannot be trusted to hold all that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    PatternGaveUp,
    /// An error was drawn over in a line that is too long to be searched for others.
    OverdrawnError,
}

/// What went wrong around the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Panic,
    Read,
    /// There is no room for the copy that failing open would need later.
    Spill,
}

/// Why an output stays byte for byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exact {
    pub ground: Ground,
    /// The kind of command, such as `file_read`.
    pub class: String,
    /// The name in `--metadata`, such as `file_read_passthrough`. A rule may choose it.
    pub code: String,
    /// The id of the rule that asked for it, if one did.
    pub rule: Option<String>,
    /// A sentence for `explain`.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The command or its output asks not to be compacted.
    BypassMarker,
    /// The host's tool does not return terminal output.
    ProtectedTool,
    /// The output is UTF-16, which the engine does not read.
    Utf16,
    /// The command, or the form of its output, is of a kind that stays exact.
    Content,
}

impl Exact {
    /// `detail` says why the host's tool is left alone.
    pub fn protected_tool(detail: String) -> Self {
        Self::without_rule(Ground::ProtectedTool, "generic", "protected_tool", detail)
    }

    pub(crate) fn without_rule(ground: Ground, class: &str, code: &str, detail: String) -> Self {
        Self { ground, class: class.into(), code: code.into(), rule: None, detail }
    }
}

impl Reason {
    /// The name that `--metadata` and `explain --json` give.
    pub fn code(&self) -> &str {
        match self {
            Self::Disabled => "disabled",
            Self::Exact(exact) => &exact.code,
            Self::Fits | Self::Answer => "below_threshold",
            Self::NoWayBack => "limit:no_way_back",
            Self::NoRoom => "invalid_budget",
            Self::NoGain => "no_gain",
            Self::Limit(Limit::PatternGaveUp) => "limit:pattern_backtracking",
            Self::Limit(Limit::OverdrawnError) => "limit:overdrawn_error",
            Self::Fault(Fault::Panic) => "fail_open:panic",
            Self::Fault(Fault::Read) => "fail_open:read_error",
            Self::Fault(Fault::Spill) => "fail_open:spill_failed",
        }
    }
}
