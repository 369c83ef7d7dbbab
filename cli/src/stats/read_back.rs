//! Tells the agent's reads of stored output from the owner's.
//!
//! A read is the agent's if it passes through a host: as a line that a hook sees, or as a call of our tools. So the
//! commands count nothing themselves, and what the owner types at a terminal is never taken for the agent's.

use std::path::Path;

use serde_json::Value;
use squelch_engine::command::ShellLine;

use crate::evidence::{self, Id};

const PROGRAMS: [&str; 2] = ["squelch", "noisegate"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retrieval {
    Inspect,
    Search,
    Cat,
}

impl Retrieval {
    const ALL: [Self; 3] = [Self::Inspect, Self::Search, Self::Cat];

    pub fn name(self) -> &'static str {
        match self {
            Self::Inspect => "inspect",
            Self::Search => "search",
            Self::Cat => "cat",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadBack {
    pub how: Retrieval,
    /// The record that was asked for, if it was only one. It may be [`evidence::LAST`].
    pub record: Option<String>,
}

impl ReadBack {
    pub fn in_line(line: &ShellLine) -> Vec<Self> {
        // Hardly any line names us, and the others need not be parsed.
        let commands = PROGRAMS.iter().any(|name| line.contains(name)).then(|| line.simple_commands().ok()).flatten();
        commands.iter().flatten().filter_map(|command| Self::of_command(&command.argv)).collect()
    }

    fn of_command(argv: &[String]) -> Option<Self> {
        let (program, mut words) = argv.split_first()?;
        Path::new(program).file_stem()?.to_str().filter(|name| PROGRAMS.contains(name))?;
        // Each flag that may stand before the command has a value.
        while let Some(flag) = words.first().filter(|word| word.starts_with("--")) {
            words = words.get(if flag.contains('=') { 1 } else { 2 }..)?;
        }
        let (name, operands) = words.split_first()?;
        let how = Retrieval::ALL.into_iter().find(|how| how.name() == name)?;
        let mut operands = operands.iter().skip(usize::from(how == Retrieval::Search));
        Some(Self { how, record: operands.find(|word| *word == evidence::LAST || word.parse::<Id>().is_ok()).cloned() })
    }

    /// Hosts put the name of an MCP server before a tool's, and Hermes may reach a tool through `tool_call`.
    pub fn by_tool(tool: &str, arguments: &Value) -> Option<Self> {
        let (tool, arguments) = match arguments["name"].as_str() {
            Some(inner) if tool == "tool_call" => (inner, &arguments["arguments"]),
            _ => (tool, arguments),
        };
        let (_, name) = tool.rsplit_once("squelch_")?;
        let how = Retrieval::ALL.into_iter().find(|how| how.name() == name)?;
        let record = arguments["evidence_id"].as_str().map(str::trim).filter(|id| !id.is_empty());
        Some(Self { how, record: record.map(String::from) })
    }
}
