//! The parts of a rule file that say what an output's lines are.

use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::Pattern;
use super::{Problems, Text, Texts};

/// The `within` that stands for any error or warning, whichever rule found it.
pub const ANY_DIAGNOSTIC: &str = "*";

/// The most lines that `before` or `after` can ask for. The reader holds on to this many around a line.
pub const MAX_CONTEXT: u8 = 20;

/// Labels the lines that match. The first table that matches a line wins.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LineRule {
    /// A regular expression, or a list of which any may match. Groups named `cause`, `name`, `file` and `line` take those
    /// parts of an error, and `key` the test or step that the line belongs to. A group named `test` marks the name of a
    /// failing test, `flaky` that of one which passed on a retry, `fix` the tool's suggestion, `status` an error that says
    /// only that a step failed, and `screen` the start of a redrawn screen.
    #[serde(rename = "match")]
    pub patterns: Texts,
    /// The table does not apply to lines that match this.
    #[serde(default)]
    pub unless: Texts,
    /// The table applies only inside the blocks with these names; "*" is any error or warning.
    #[serde(default)]
    pub within: Texts,
    pub role: Option<LineRole>,
    pub keep: Option<Keep>,
    /// The word under which a marker counts these lines when they are cut, such as "passed".
    pub label: Option<Text>,
    /// Names the block, for `within`.
    pub name: Option<Text>,
    /// Opens a block that ends before the next line that matches this.
    #[serde(default)]
    pub until: Texts,
    /// Opens a block that ends with the next line that matches this.
    #[serde(default)]
    pub through: Texts,
    /// Opens a block that lasts while lines match this.
    #[serde(default, rename = "while")]
    pub during: Texts,
    /// How to keep the block's lines that no other table labels.
    pub body: Option<Keep>,
    /// This many earlier lines stay with the line.
    #[serde(default)]
    pub before: u8,
    /// This many later lines stay with the line.
    #[serde(default)]
    pub after: u8,
}

/// What a line is.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum LineRole {
    /// The tool's summary of the run.
    Verdict,
    /// An error's message. Errors with the same message are shown once and counted.
    Error,
    /// The name of a test that failed. Its cause is in the lines of its block.
    Failure,
    Warning,
    /// Something that the run would change, such as an attribute in a plan. Rare changes come first.
    Change,
    /// Says where the lines after it belong, and stays if one of them does.
    Header,
    /// Continues the error or warning before it.
    Detail,
    /// A place in the user's code.
    Frame,
    /// A place in a library or runtime.
    Library,
}

/// How much a line is wanted.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// Noise: it is cut and counted.
    Count,
    /// Stays if the result is short.
    May,
    /// Stays, though of many alike only the first few do.
    Should,
    /// Stays while the budget lasts.
    Must,
    /// Stays whole, or nothing is cut at all.
    Always,
}

impl LineRule {
    pub(super) fn patterns(&self) -> impl Iterator<Item = &Text> {
        [&self.patterns, &self.unless, &self.until, &self.through, &self.during].into_iter().flat_map(|texts| &**texts)
    }

    pub(crate) fn opens_block(&self) -> bool {
        !(self.until.is_empty() && self.through.is_empty() && self.during.is_empty())
    }

    pub(super) fn check(&self, file: &[Self], problems: &mut Problems) {
        self.patterns().for_each(|pattern| Pattern::check(pattern, problems));
        let at = &self.patterns[0];
        if self.role.is_none() && self.keep.is_none() && !self.opens_block() {
            problems.add(at, "this table says nothing about its lines", "add `keep` or `role`");
        }
        if !self.opens_block() && (self.name.is_some() || self.body.is_some()) {
            problems.add(at, "`name` and `body` need a block", "add `until`, `through` or `while`");
        }
        if self.before.max(self.after) > MAX_CONTEXT {
            let message = format!("`before` and `after` are at most {MAX_CONTEXT}");
            problems.add(at, message, "open a block with `until` or `while` instead");
        }
        for name in self.within.iter().filter(|name| name.as_str() != ANY_DIAGNOSTIC) {
            if !file.iter().any(|table| table.name.as_deref() == Some(name)) {
                let fix = format!("add `name = {:?}` to the table that opens the block", name.as_str());
                problems.add(name, "no block in this file has that name", fix);
            }
        }
        let is_plain =
            |label: &str| label.len() <= 30 && label.chars().all(|c| c.is_alphanumeric() || " -".contains(c));
        if let Some(label) = self.label.as_ref().filter(|label| label.is_empty() || !is_plain(label)) {
            problems.add(label, "a label goes into a marker", "use up to 30 letters, digits, spaces and hyphens");
        }
    }
}

const MAX_BUDGET_CHARS: usize = 1_000_000;

/// How much to show besides the errors and the verdict.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budgets {
    #[serde(default)]
    pub success: Budget,
    /// A failure in which no tool's rule found an error.
    #[serde(default)]
    pub failure: Budget,
    /// A failure in which a tool's rule found an error.
    #[serde(default)]
    pub explained: Budget,
    /// The budgets count only if rules know most of the output, and lines that may be needed go past a small `chars`.
    #[serde(default)]
    pub soft: bool,
    /// An output that is itself the answer stays whole up to this size.
    pub answer_chars: Option<usize>,
    /// A result grows to this size sooner than lose a cause or a file.
    pub stretch_chars: Option<usize>,
}

/// How the run went, as far as the status and the lines tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    Success,
    /// No tool's rule found an error, so the ranker casts a wide net.
    Failure,
    /// A tool's rule found an error.
    Explained,
}

impl Budgets {
    pub fn of(&self, situation: Situation) -> Budget {
        match situation {
            Situation::Success => self.success,
            Situation::Failure => self.failure,
            Situation::Explained if self.soft => self.explained,
            Situation::Explained => self.explained.or(self.failure),
        }
    }

    pub(super) fn check(&self, id: &Text, is_only_sniffed: bool, problems: &mut Problems) {
        let sizes =
            [self.success.chars, self.failure.chars, self.explained.chars, self.answer_chars, self.stretch_chars];
        if sizes.into_iter().any(|chars| chars > Some(MAX_BUDGET_CHARS)) {
            let fix =
                format!("give at most {MAX_BUDGET_CHARS} characters, or use [[protect]] to keep the output whole");
            problems.add(id, "a budget is larger than a result can be", fix);
        }
        if self.answer_chars.is_some() && is_only_sniffed {
            problems.add(
                id,
                "`answer_chars` must be known before the output is read",
                "give [when] an `argv` or a `tool`",
            );
        }
    }
}

impl Budget {
    /// With what it leaves out taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { head: self.head.or(other.head), tail: self.tail.or(other.tail), chars: self.chars.or(other.chars) }
    }
}

/// A key that is left out comes from the next rule that applies, and in the end from `generic`.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// Lines wanted from the start.
    pub head: Option<usize>,
    /// Lines wanted from the end.
    pub tail: Option<usize>,
    /// Lines that are not certainly needed are added until the result has this size. It may raise the usual budget.
    pub chars: Option<usize>,
}

/// Words and phrases of up to three words that tell how serious a line is, in any tool's output. Case is ignored.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Words {
    /// An error wherever they stand.
    pub fatal: Vec<String>,
    /// An error where they label a line, and trouble inside a sentence.
    pub error: Vec<String>,
    /// Signs of trouble.
    pub trouble: Vec<String>,
    pub warning: Vec<String>,
    /// Log levels that make the rest of a line less serious.
    pub calm: Vec<String>,
    /// These cancel the word after them, as in "no errors".
    pub negation: Vec<String>,
    /// How the names of error types end, case and all.
    pub error_suffix: Vec<String>,
    /// How the names of warning types end, case and all.
    pub warning_suffix: Vec<String>,
}
