//! Finds the commands in the JavaScript with which a model calls Codex's tools in code mode.

use std::sync::LazyLock;

use regex::Regex;

use super::{EDIT_TOOL, POLL_TOOL, SHELL_TOOLS};

static TOOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"tools\.([a-z_]+)\(").expect("is valid"));
static ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[{,]\s*["']?(cmd|command|session_id)["']?\s*:\s*"#).expect("is valid"));

/// What a call does. A direct call counts as a script of one step.
#[derive(Clone, Default)]
pub struct Script {
    pub uses_shell: bool,
    pub edits: bool,
    /// `None` unless every command is written out, and not made at run time.
    pub commands: Option<Vec<String>>,
    /// The process from which it gets further output.
    pub polled: Option<u64>,
}

impl Script {
    pub fn running(command: Option<String>) -> Self {
        Self { uses_shell: true, commands: command.map(|command| vec![command]), ..Self::default() }
    }

    pub fn polling(process: Option<u64>) -> Self {
        Self { uses_shell: true, polled: process, ..Self::default() }
    }

    pub fn scan(source: &str) -> Self {
        let tools: Vec<&str> = TOOL.captures_iter(source).map(|found| found.extract::<1>().1[0]).collect();
        let runs = tools.iter().filter(|tool| SHELL_TOOLS.contains(tool)).count();
        let (mut commands, mut polled, mut rest) = (Vec::new(), None, source);
        while let Some(found) = ARGUMENT.captures(rest) {
            rest = &rest[found.get_match().end()..];
            if &found[1] == "session_id" {
                polled = rest.split(|letter: char| !letter.is_ascii_digit()).next().and_then(|id| id.parse().ok());
            } else if let Some((command, after)) = literal(rest) {
                commands.push(command);
                rest = after;
            }
        }
        Self {
            uses_shell: runs > 0 || tools.contains(&POLL_TOOL),
            edits: tools.contains(&EDIT_TOOL),
            commands: (runs > 0 && commands.len() == runs).then_some(commands),
            polled,
        }
    }
}

/// The value of the string that `source` starts with, and what follows it. `None` if it is only part of a value.
fn literal(source: &str) -> Option<(String, &str)> {
    let mut letters = source.chars();
    let quote = letters.next().filter(|quote| "\"'`".contains(*quote))?;
    let mut value = String::new();
    loop {
        match letters.next()? {
            '\\' => value.push(match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let digits: String = letters.by_ref().take(4).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER)
                }
                other => other,
            }),
            '$' if quote == '`' && letters.as_str().starts_with('{') => return None,
            letter if letter == quote => break,
            letter => value.push(letter),
        }
    }
    letters.as_str().trim_start().starts_with([',', '}']).then_some((value, letters.as_str()))
}
