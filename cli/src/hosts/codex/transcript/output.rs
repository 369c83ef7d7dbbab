//! Takes a command's output out of the forms in which Codex has sent it.

use std::borrow::Cow;

use serde::Deserialize;

/// How a header can start. It ends with the line `Output:`.
const HEADER_STARTS: [&str; 5] = ["Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script "];

/// One block of a result.
#[derive(Default)]
pub struct Part<'a> {
    pub output: Cow<'a, str>,
    pub exit_code: Option<i32>,
    /// Set while the process still runs.
    pub process: Option<u64>,
    /// Set while the script still runs.
    pub cell: Option<&'a str>,
}

/// What a script gets from the shell tool, and what the oldest releases sent.
#[derive(Deserialize)]
struct Envelope {
    output: String,
    exit_code: Option<i32>,
    session_id: Option<u64>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    exit_code: Option<i32>,
}

impl<'a> Part<'a> {
    pub fn of(block: &'a str) -> Self {
        let split = HEADER_STARTS.iter().any(|start| block.starts_with(start)).then(|| block.split_once("\nOutput:"));
        if let Some((header, output)) = split.flatten() {
            let value = |label: &str| header.lines().rev().find_map(|line| line.strip_prefix(label));
            return Self {
                output: output.strip_prefix('\n').unwrap_or(output).into(),
                exit_code: value("Process exited with code ")
                    .or(value("Exit code: "))
                    .and_then(|code| code.parse().ok()),
                process: value("Process running with session ID ").and_then(|id| id.parse().ok()),
                cell: value("Script running with cell ID "),
            };
        }
        match block.starts_with('{').then(|| serde_json::from_str(block).ok()).flatten() {
            Some(Envelope { output, exit_code, session_id, metadata }) => Self {
                output: output.into(),
                exit_code: exit_code.or(metadata.and_then(|metadata| metadata.exit_code)),
                process: session_id,
                cell: None,
            },
            None => {
                // A script that prints the output alone ends with the id, under a label of the model's choice.
                let digits = block.trim_end().rsplit(|letter: char| !letter.is_ascii_digit()).next();
                Self { output: block.into(), process: digits.and_then(|id| id.parse().ok()), ..Self::default() }
            }
        }
    }

    pub fn joined(parts: Vec<Self>) -> Self {
        let outputs: Vec<&str> = parts.iter().map(|part| &*part.output).filter(|output| !output.is_empty()).collect();
        Self {
            output: outputs.join("\n").into(),
            exit_code: parts.iter().rev().find_map(|part| part.exit_code),
            process: parts.iter().rev().find_map(|part| part.process),
            cell: None,
        }
    }
}
