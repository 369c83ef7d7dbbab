//! Why a command was rewritten, or was not.

use serde::Serialize;

/// What became of one command. Only these are counted, never the command, which may hold a secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Wrapped, or recorded in its shell.
    Rewritten,
    Suggested,
    /// No rule marks it as safe to wrap, or rtk has no other form for it.
    NoEquivalent,
    BackgroundOrPty,
    InsideExecuteCode,
    OtherBackend,
    /// Hermes would ask about it or refuse it, or it is on one of the user's lists.
    Flagged,
    ApprovalsUnreadable,
    /// A hook of the user's would judge the rewritten form in place of the original.
    ShellHook,
    /// The same line is running already, or the data folder cannot be written.
    NotRecordable,
    TimedOut,
    DelegateDenied,
    DelegateMissing,
    DelegateFailed,
}
