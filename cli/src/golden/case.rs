//! `case.json`: how an output came about, and what must survive of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use squelch_engine::{Catalog, Request, Status};

use crate::call::ToolCall;
use crate::call::compaction::{Segment, length_of, parts};
use crate::evidence::Recalled;

/// The newest `format` of `case.json` that this release reads. A file without the key has format 1.
pub const FORMAT: u64 = 2;
/// The `origin` of a case that `squelch keep` wrote.
pub const PINNED: &str = "pinned by `squelch keep`";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<u64>,
    /// The program that the case is about. It has no effect on the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The host's name for the tool that returned the output, for rules that select by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_tool: Option<String>,
    pub command: String,
    pub exit_code: Option<i32>,
    /// For a line of several commands: each of them, and how many lines of the output it printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Segment>,
    pub kind: Kind,
    /// The size that the result may have, if that is more than the default budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_chars: Option<usize>,
    pub must_keep: Vec<String>,
    #[serde(default)]
    pub origin: String,
    /// Written by hand, not captured.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub synthetic: bool,
    /// The ids of the rules that applied when the result was approved, the leading one first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The result must fit the budget and hold every `must_keep` text.
    Noisy,
    /// The output is not protected, but is short enough to read, or a cut would save too little.
    Whole,
    /// The output must come back byte for byte.
    Exact,
}

impl Case {
    /// With no demand, for an output that is to be cut.
    pub fn new(command: String, exit_code: Option<i32>) -> Self {
        let (tool, host_tool, parts, max_chars, must_keep, origin, synthetic, rules) = Default::default();
        let (format, kind) = (Some(FORMAT), Kind::Noisy);
        Self {
            format,
            tool,
            host_tool,
            command,
            exit_code,
            parts,
            kind,
            max_chars,
            must_keep,
            origin,
            synthetic,
            rules,
        }
    }

    /// A `command` stands in for the record's, and so for the boundaries of its chain.
    pub fn of_record(record: &Recalled, command: Option<String>) -> Self {
        let exit_code = record.origin.exit_code;
        let own = || Self {
            host_tool: record.call().tool,
            parts: record.segments(),
            ..Self::new(record.origin.command.clone(), exit_code)
        };
        command.map_or_else(own, |command| Self::new(command, exit_code))
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let format = serde_json::from_str::<serde_json::Value>(text)?["format"].as_u64().unwrap_or(1);
        anyhow::ensure!(format <= FORMAT, "format {format} needs a newer Squelch; this one reads {FORMAT}");
        let case: Self = serde_json::from_str(text)?;
        case.validate()?;
        Ok(case)
    }

    pub(super) fn validate(&self) -> anyhow::Result<()> {
        let blank = self.must_keep.iter().any(|fact| super::verdict::plain(fact).is_empty());
        anyhow::ensure!(!blank, "a `must_keep` text is blank, so it could never be missed");
        Ok(())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("holds only strings, numbers and lists") + "\n"
    }

    pub fn call(&self, output: &[u8]) -> ToolCall {
        let Request { command, tool, status, .. } = self.request();
        ToolCall { command, tool, status, parts: parts(&self.parts, output), ..ToolCall::default() }
    }

    pub fn request(&self) -> Request {
        let status = self.exit_code.map(Status::Exit);
        Request { command: self.command.as_str().into(), tool: self.host_tool.clone(), status, ..Request::default() }
    }

    /// Each command that is known to have printed a part of `output`, with that part.
    pub fn commands<'o>(&self, mut output: &'o [u8]) -> Vec<(Request, &'o [u8])> {
        if self.parts.len() < 2 {
            return vec![(self.request(), output)];
        }
        let printed = self.parts.iter().filter_map(|part| {
            let text = output.split_off(..length_of(output, part.lines))?;
            let (command, status) = (part.command.clone()?.into(), part.exit_code.map(Status::Exit));
            Some((Request { command, status, ..self.request() }, text))
        });
        printed.collect()
    }

    /// The rule's id and the span of every pattern that matches some line of `output`.
    pub fn reached(&self, catalog: &Catalog, output: &[u8]) -> Vec<(String, Range<usize>)> {
        let commands = self.commands(output).into_iter();
        commands.flat_map(|(request, text)| squelch_engine::explain(catalog, &request, text).reached).collect()
    }

    /// `None` for a noisy case that was never approved. An exact case needs no approval if no rule applies.
    pub fn approved_rules(&self) -> Option<&[String]> {
        self.rules.as_deref().or((self.kind == Kind::Exact).then_some(&[]))
    }
}
