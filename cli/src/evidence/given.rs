//! A result as a model got it, which its record keeps.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// All of its text is redacted.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Given {
    /// Milliseconds since the epoch.
    pub at: i64,
    /// The host, or the command that stored the record.
    pub host: String,
    /// The folder in which the line started, and the project that holds it.
    pub folder: Option<PathBuf>,
    pub project: Option<String>,
    /// The host's name for a tool that is not its shell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The agent's line, if the record is of a command in it whose output went through a filter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub piped_in: Option<String>,
    /// The characters of the call's output, and of its result.
    pub before: u64,
    pub after: u64,
    /// `None` if the record had no room for it.
    pub text: Option<String>,
}
