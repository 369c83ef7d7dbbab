//! The verdict that an output stays byte for byte.

const BYPASS_MARKER: &str = "bypass_marker";
const PROTECTED_TOOL: &str = "protected_tool";
const UTF16: &str = "utf16_passthrough";

/// Why an output stays byte for byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exact {
    /// The kind of command, such as `file_read`.
    pub class: String,
    /// The reason's code, such as `file_read_passthrough`.
    pub reason: String,
    /// The id of the rule that asked for it, if one did.
    pub rule: Option<String>,
    /// A sentence for `explain`.
    pub detail: String,
}

/// The grounds for an [`Exact`] that callers tell apart. Rules can name further reasons, so the code is a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
        Self::without_rule("generic", PROTECTED_TOOL, detail)
    }

    pub fn ground(&self) -> Ground {
        match self.reason.as_str() {
            BYPASS_MARKER => Ground::BypassMarker,
            PROTECTED_TOOL => Ground::ProtectedTool,
            UTF16 => Ground::Utf16,
            _ => Ground::Content,
        }
    }

    pub(super) fn utf16() -> Self {
        Self::without_rule("generic", UTF16, "the output looks like UTF-16 with no byte order mark".into())
    }

    pub(super) fn without_rule(class: &str, reason: &str, detail: String) -> Self {
        Self { class: class.into(), reason: reason.into(), rule: None, detail }
    }
}
