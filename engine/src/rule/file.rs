//! A rule file as it is written.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::lines::{Budgets, LineRule, Words};
use super::pattern::Pattern;
use super::{ArgvPattern, Problem, Problems, Protect, Rewrite, Secret, Text, Texts, Tools, Wrapper};

/// The newest `schema` that this release reads.
pub const SCHEMA: u32 = 1;

/// Shorter text would turn up by chance.
pub const MIN_SNIFF_BYTES: usize = 4;

/// A Squelch rule file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    /// The version of the rule language.
    #[schemars(range(min = 1, max = SCHEMA))]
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
    /// The `command_class` that metadata gives; the id if left out.
    pub class: Option<Text>,
    /// The ids of rules that apply whenever this one does.
    #[serde(default, rename = "use")]
    pub uses: Vec<Text>,
    /// Patterns for the start of a line, such as a timestamp, that matching skips. The result keeps it, unless
    /// the pattern has a group named `once`.
    #[serde(default)]
    pub prefix: Texts,
    /// Patterns that find the groups `cause`, `file` and `line` in any error or warning whose table does not.
    #[serde(default)]
    pub parts: Texts,
    /// Without it, the file's `lines` apply only through another rule's `use`.
    pub when: Option<When>,
    #[serde(default)]
    pub lines: Vec<LineRule>,
    #[serde(default)]
    pub budget: Budgets,
    pub words: Option<Words>,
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
    /// Commands for which the rule does not apply, whatever else matches.
    #[serde(default)]
    pub unless: Vec<Text>,
    /// Names of host tools, as globs.
    #[serde(default)]
    pub tool: Vec<Text>,
    /// Literal text that only this tool prints.
    #[serde(default)]
    pub sniff: Vec<Text>,
    /// The rule applies only to this outcome, and where the outcome is not known before the output is read.
    pub exit: Option<Exit>,
    /// The tool runs other tools, whose rules come before this one.
    #[serde(default)]
    pub runner: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Exit {
    Success,
    Failure,
}

/// Read alone and first: a newer file's other keys may mean anything.
#[derive(Deserialize)]
struct SchemaOnly {
    schema: Option<toml::Spanned<u32>>,
}

impl RuleFile {
    /// Parses and validates a file.
    pub fn parse(source: &str) -> Result<Self, Vec<Problem>> {
        let file = Self::parse_unchecked(source);
        if !file.as_ref().is_ok_and(|file| (1..=SCHEMA).contains(&file.schema))
            && let Some(problem) = schema_problem(source)
        {
            return Err(vec![problem]);
        }
        let file = file.map_err(|problem| vec![problem])?;
        let mut problems = Problems::default();
        file.check(&mut problems);
        if problems.0.is_empty() { Ok(file) } else { Err(problems.0) }
    }

    /// For a file that was validated before: by the tests if built in, or when it was summarised.
    pub(super) fn parse_unchecked(source: &str) -> Result<Self, Problem> {
        from_toml(source)
    }

    fn check(&self, problems: &mut Problems) {
        for name in std::iter::once(&self.id).chain(&self.class) {
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
                problems.add(name, "not a valid name", "use letters, digits, `-`, `_` and `.`");
            }
        }
        self.when.iter().for_each(|when| when.check(&self.id, problems));
        for prefix in self.prefix.iter() {
            Pattern::check(prefix, problems);
            if !prefix.starts_with('^') {
                problems.add(prefix, "a prefix stands at the start of a line", "begin the pattern with `^`");
            }
        }
        self.parts.iter().for_each(|part| Pattern::check(part, problems));
        self.lines.iter().for_each(|table| table.check(&self.lines, problems));
        if self.words.is_some() && self.when.is_some() {
            problems.add(&self.id, "[words] hold for every tool", "move them to a file without [when]");
        }
        let is_only_sniffed = self.when.as_ref().is_some_and(|when| when.argv.is_empty() && when.tool.is_empty());
        self.budget.check(&self.id, is_only_sniffed, problems);
        self.wrapper.iter().for_each(|wrapper| wrapper.check(problems));
        self.protect.iter().for_each(|protect| protect.check(problems));
        self.tools.iter().for_each(|tools| tools.check(problems));
        self.rewrite.iter().for_each(|rewrite| rewrite.check(problems));
        self.secret.iter().for_each(|secret| secret.check(problems));
    }

    /// Every pattern that is matched against lines of output.
    pub fn patterns(&self) -> Vec<&Text> {
        self.prefix.iter().chain(self.lines.iter().flat_map(LineRule::patterns)).chain(self.parts.iter()).collect()
    }
}

impl When {
    /// What it selects, whichever file it stands in.
    pub(super) fn terms(&self) -> ([Vec<String>; 4], bool) {
        let lists = [&self.argv, &self.unless, &self.tool, &self.sniff];
        (lists.map(|list| list.iter().map(|text| text.as_str().into()).collect()), self.runner)
    }

    fn check(&self, id: &Text, problems: &mut Problems) {
        if self.argv.is_empty() && self.tool.is_empty() && self.sniff.is_empty() {
            problems.add(id, "[when] selects nothing", "give it `argv`, `tool` or `sniff`");
        }
        self.argv.iter().chain(&self.unless).for_each(|argv| ArgvPattern::check(argv, problems));
        for text in self.sniff.iter().chain(&self.tool).filter(|text| text.contains(['\n', '\r'])) {
            problems.add(text, "this text spans lines", "use a part of one line");
        }
        for literal in self.sniff.iter().filter(|literal| literal.len() < MIN_SNIFF_BYTES) {
            problems.add(literal, "too short to tell a tool by", format!("use at least {MIN_SNIFF_BYTES} characters"));
        }
    }
}

pub(super) fn from_toml<T: DeserializeOwned>(source: &str) -> Result<T, Problem> {
    toml::from_str(source).map_err(|error| Problem {
        span: error.span().unwrap_or_default(),
        message: error.message().into(),
        fix: fix_for(error.message()).into(),
    })
}

fn schema_problem(source: &str) -> Option<Problem> {
    let schema = toml::from_str::<SchemaOnly>(source).ok()?.schema?;
    let (span, schema) = (schema.span(), schema.into_inner());
    let (message, fix) = match schema {
        0 => ("there is no schema 0".into(), format!("write `schema = {SCHEMA}`")),
        1..=SCHEMA => return None,
        _ => (
            format!("schema {schema} is newer than this Squelch, which reads up to schema {SCHEMA}"),
            "upgrade Squelch".into(),
        ),
    };
    Some(Problem { span, message, fix })
}

fn fix_for(message: &str) -> &'static str {
    if message.starts_with("missing field") {
        "add that key; a file starts with `schema = 1`, `version = 1` and an `id`"
    } else if message.starts_with("unknown") {
        "use one of the names listed; a top-level key must stand above the first [table]"
    } else if message.starts_with("invalid type") || message.starts_with("invalid value") {
        "give it the kind of value that is expected; `squelch rules schema` describes every key"
    } else if message.contains("escape") {
        "put patterns in single quotes, where a backslash needs no escape"
    } else {
        "correct the TOML syntax here"
    }
}
