//! Judges today's result of a golden. What the case demands is kept apart from what was last approved.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use squelch_engine::{Catalog, Outcome, Size};

use super::{Golden, Kind};

/// Control sequences, operating system commands, and changes of character set.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][A-Z0-9])").expect("a valid pattern")
});

pub struct Verdict {
    pub result: String,
    /// The ids of the rules that applied, the leading one first.
    pub rules: Vec<String>,
    /// No approval can lift these.
    pub breaches: Vec<Breach>,
    /// What an approval would accept.
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Breach {
    Lost {
        text: String,
    },
    /// A `must_keep` text that no result could hold.
    NotInOutput {
        text: String,
    },
    /// `reason` is why the output came back unchanged, if it did.
    OverBudget {
        chars: u64,
        lines: u64,
        reason: Option<String>,
    },
    NotExact,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    /// `diff` is a unified diff from the approved result.
    Result {
        diff: String,
    },
    Unapproved,
    Rules {
        approved: Vec<String>,
    },
}

impl Verdict {
    pub fn of(golden: &Golden, catalog: &Catalog) -> anyhow::Result<Self> {
        let (case, output) = (&golden.case, golden.output()?);
        let request = case.request();
        let plan = squelch_engine::reduce(catalog, &request, &output);
        let unchanged = if let Outcome::Unchanged(reason) = &plan.outcome { Some(reason.code()) } else { None };
        let output = String::from_utf8_lossy(&output);
        let result = plan.text().unwrap_or_else(|| output.to_string());

        let mut breaches = missing(&case.must_keep, &result, &output);
        let mut changes = Vec::new();
        match case.kind {
            Kind::Exact if unchanged.is_none() => breaches.push(Breach::NotExact),
            Kind::Exact => {}
            Kind::Noisy => {
                if !request.limits.fits(result.as_bytes()) {
                    let Size { chars, lines } = Size::of(result.as_bytes());
                    breaches.push(Breach::OverBudget { chars, lines, reason: unchanged });
                }
                // A checkout may have changed the approved file's line ends.
                let result = result.replace("\r\n", "\n");
                match golden.approved()? {
                    Some(approved) if approved == result => {}
                    Some(approved) => changes.push(Change::Result { diff: diff(&approved, &result) }),
                    None => changes.push(Change::Unapproved),
                }
            }
        }
        let is_new = matches!(changes[..], [Change::Unapproved]) && case.rules.is_none();
        if !is_new && case.approved_rules() != Some(&plan.rules) {
            changes.push(Change::Rules { approved: case.rules.clone().unwrap_or_default() });
        }
        Ok(Self { result, rules: plan.rules, breaches, changes })
    }

    pub fn passes(&self) -> bool {
        self.breaches.is_empty() && self.changes.is_empty()
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lost { text } => write!(out, "lost a must-survive line: {text}"),
            Self::NotInOutput { text } => write!(out, "a must-survive line is not in output.txt: {text}"),
            Self::OverBudget { chars, lines, reason } => {
                write!(out, "over budget: {chars} characters in {lines} lines")?;
                reason.iter().try_for_each(|reason| write!(out, ", left unchanged ({reason})"))
            }
            Self::NotExact => out.write_str("an exact output was changed"),
        }
    }
}

pub fn without_colour(text: &str) -> Cow<'_, str> {
    ESCAPES.replace_all(text, "")
}

/// Colour and spacing are not facts.
pub(super) fn plain(text: &str) -> String {
    without_colour(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn missing(facts: &[String], result: &str, output: &str) -> Vec<Breach> {
    let (result, output) = (plain(result), std::cell::LazyCell::new(|| plain(output)));
    let lost = facts.iter().filter(|fact| !result.contains(&plain(fact))).cloned();
    lost.map(|text| if output.contains(&plain(&text)) { Breach::Lost { text } } else { Breach::NotInOutput { text } })
        .collect()
}

fn diff(approved: &str, result: &str) -> String {
    similar::TextDiff::from_lines(approved, result).unified_diff().header("approved", "now").to_string()
}
