//! Codex's prefix rules, which it applies to a rewritten command instead of the original.
//!
//! Every decision counts, "allow" too: it lets a command run outside the sandbox.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::{home, live_record};
use crate::hosts::event::Event;
use crate::hosts::host_files::{files_in, text_or_empty};
use crate::hosts::wrapping::spellings;

const SYSTEM_FOLDER: &str = "/etc/codex";

/// For each leading word of a command, the words that may stand there.
type Prefix = Vec<Vec<String>>;

/// Whether a rule may apply to the command. `None` if some rules cannot be read.
pub fn may_match(event: &Event, command: &str) -> Option<bool> {
    let mut prefixes = required_prefixes(&text_or_empty(&Path::new(SYSTEM_FOLDER).join("requirements.toml"))?)?;
    // The event's folder is the call's own, and the project's rules also hold for a call outside the project.
    let folders = [event.context().current_dir()?, live_record::project(event)?];
    let projects = folders.iter().flat_map(|folder| folder.ancestors()).map(|project| project.join(".codex"));
    for folder in projects.chain([home::folder(event.context())?, PathBuf::from(SYSTEM_FOLDER)]) {
        for file in files_in(&folder.join("rules"), "rules")? {
            prefixes.extend(starlark_prefixes(&text_or_empty(&file)?)?);
        }
    }
    let spellings = spellings(event, command);
    Some(prefixes.iter().any(|prefix| spellings.iter().any(|words| occurs_in(prefix, words))))
}

/// At any word, and whatever folder a program is named with: a false match only leaves a command unwrapped.
fn occurs_in(prefix: &Prefix, words: &[String]) -> bool {
    let is_alike = |one: &String, other: &String| one.rsplit('/').next() == other.rsplit('/').next();
    let fits = |window: &[String]| {
        prefix.iter().zip(window).all(|(choices, word)| choices.iter().any(|choice| is_alike(choice, word)))
    };
    prefix.is_empty() || words.windows(prefix.len()).any(fits)
}

/// The file is a Starlark program. Only patterns that are written out as lists of plain strings can be read.
fn starlark_prefixes(program: &str) -> Option<Vec<Prefix>> {
    let token = Regex::new(r#"#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S"#).ok()?;
    let tokens: Vec<&str> =
        token.find_iter(program).map(|found| found.as_str()).filter(|token| !token.starts_with('#')).collect();
    let calls = tokens.split(|&token| token == "prefix_rule").skip(1);
    calls.map(|call| literal_pattern(call.strip_prefix(&["("])?)).collect()
}

fn literal_pattern(arguments: &[&str]) -> Option<Prefix> {
    let named = || arguments.windows(2).position(|pair| pair == ["pattern", "="]).map(|at| &arguments[at + 2..]);
    let mut tokens = arguments.strip_prefix(&["["]).or_else(|| named()?.strip_prefix(&["["]))?.iter();
    let (mut prefix, mut in_choices): (Prefix, _) = (Vec::new(), false);
    loop {
        match *tokens.next()? {
            "," => {}
            "[" if !in_choices => {
                prefix.push(Vec::new());
                in_choices = true;
            }
            "]" if in_choices => in_choices = false,
            "]" => return matches!(*tokens.next()?, "," | ")").then_some(prefix),
            string => {
                let word = string.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
                if !in_choices {
                    prefix.push(Vec::new());
                }
                prefix.last_mut()?.push(word.replace('\\', ""));
            }
        }
    }
}

/// An administrator's rules, under `[rules] prefix_rules`.
fn required_prefixes(text: &str) -> Option<Vec<Prefix>> {
    #[derive(serde::Deserialize)]
    struct Rule {
        pattern: Vec<Word>,
    }
    #[derive(serde::Deserialize)]
    struct Word {
        token: Option<String>,
        #[serde(default)]
        any_of: Vec<String>,
    }
    let requirements: toml::Table = text.parse().ok()?;
    let listed = requirements.get("rules").and_then(|rules| rules.get("prefix_rules"));
    let rules: Vec<Rule> = listed.map_or(Some(Vec::new()), |listed| listed.clone().try_into().ok())?;
    let choices = |word: Word| word.token.into_iter().chain(word.any_of).collect();
    Some(rules.into_iter().map(|rule| rule.pattern.into_iter().map(choices).collect()).collect())
}
