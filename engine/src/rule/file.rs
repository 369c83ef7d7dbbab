//! A rule file as it is written.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Problem, Problems, Section, Text};
use crate::command::{ArgvPattern, Rewrite, Wrapper};
use crate::protect::{Protect, Tools};
use crate::redact::Secret;

/// The newest `schema` that this release reads.
pub const SCHEMA: u32 = 1;

/// A Squelch rule file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    /// The version of the rule language.
    pub schema: u32,
    /// The version of this file; raise it when you change the file.
    pub version: u32,
    /// A file in a later layer with the same id replaces this one.
    pub id: Text,
    #[serde(default)]
    pub description: String,
    /// Switches off the rule with this id.
    #[serde(default)]
    pub disabled: bool,
    pub when: Option<When>,
    #[serde(default)]
    pub wrapper: Vec<Wrapper>,
    #[serde(default)]
    pub protect: Vec<Protect>,
    pub tools: Option<Tools>,
    pub rewrite: Option<Rewrite>,
    #[serde(default)]
    pub secret: Vec<Secret>,
}

/// Selects the rule. Any one of `argv`, `tool` and `sniff` is enough.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct When {
    /// Commands, each as globs separated by spaces.
    #[serde(default)]
    pub argv: Vec<Text>,
    /// Names of host tools, as globs.
    #[serde(default)]
    pub tool: Vec<Text>,
    /// Literal text that only this tool prints.
    #[serde(default)]
    pub sniff: Vec<Text>,
}

impl RuleFile {
    /// Parses and validates a file.
    pub fn parse(source: &str) -> Result<Self, Vec<Problem>> {
        let file = Self::parse_unchecked(source).map_err(|problem| vec![problem])?;
        let mut problems = Problems::default();
        file.when.iter().flat_map(|when| &when.argv).for_each(|argv| ArgvPattern::check(argv, &mut problems));
        file.wrapper.iter().for_each(|wrapper| wrapper.check(&mut problems));
        file.protect.iter().for_each(|protect| protect.check(&mut problems));
        file.tools.iter().for_each(|tools| tools.check(&mut problems));
        file.rewrite.iter().for_each(|rewrite| rewrite.check(&mut problems));
        file.secret.iter().for_each(|secret| secret.check(&mut problems));
        if problems.0.is_empty() { Ok(file) } else { Err(problems.0) }
    }

    /// For a file that was validated before: by the tests if built in, or when it was summarised.
    pub(super) fn parse_unchecked(source: &str) -> Result<Self, Problem> {
        toml::from_str(source).map_err(|error| Problem {
            span: error.span().unwrap_or_default(),
            message: error.message().into(),
            fix: "`squelch rules schema` lists every key".into(),
        })
    }

    pub fn sections(&self) -> impl Iterator<Item = Section> {
        [
            (Section::Protect, !self.protect.is_empty()),
            (Section::Rewrite, self.rewrite.is_some()),
            (Section::Secret, !self.secret.is_empty()),
            (Section::Tools, self.tools.is_some()),
            (Section::When, self.when.is_some()),
            (Section::Wrapper, !self.wrapper.is_empty()),
        ]
        .into_iter()
        .filter_map(|(section, present)| present.then_some(section))
    }
}
