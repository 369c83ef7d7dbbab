//! Decides what stays exact.

use crate::command::Command;
use crate::request::{Request, Status};
use crate::rule::{Catalog, Problems};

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

/// How a tool's rule was selected, if one was. A project's rules do not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recognised {
    pub by_command: bool,
    pub by_output: bool,
}

/// What may happen to the results of a host's tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolPolicy {
    /// These fields of its result hold terminal output.
    Compact { fields: Vec<String> },
    /// Only these fields, which hold diagnostics, may be compacted.
    Diagnostics { fields: Vec<String> },
    /// It carries a call to another tool.
    Wrapper,
    /// Named as exact; not even the firewall touches it.
    Protected,
    /// Exact, unless the user puts it behind the firewall.
    Unknown,
}

pub fn tool_policy(_catalog: &Catalog, tool: &str) -> ToolPolicy {
    match tool {
        "terminal" => ToolPolicy::Compact { fields: ["stdout", "stderr", "output"].map(String::from).into() },
        _ => ToolPolicy::Unknown,
    }
}

/// Watches one output go by, in bounded memory.
pub struct Protection<'c> {
    _catalog: &'c Catalog,
}

impl<'c> Protection<'c> {
    pub fn new(catalog: &'c Catalog, _request: &Request, _command: &Command) -> Self {
        Self { _catalog: catalog }
    }

    pub fn push(&mut self, _chunk: &[u8]) {}

    /// Set once no later output and no status can lift the protection.
    pub fn decided(&self) -> Option<&Exact> {
        None
    }

    pub fn finish(self, _recognised: Recognised, _status: Option<&Status>) -> Option<Exact> {
        None
    }
}

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protect {}

impl Protect {
    pub(crate) fn check(&self, _problems: &mut Problems) {}
}

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tools {}

impl Tools {
    pub(crate) fn check(&self, _problems: &mut Problems) {}
}
