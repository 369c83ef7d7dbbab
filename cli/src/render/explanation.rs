//! Says which rules apply to an output, and why each line stays or goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use squelch_engine::explain::{Cause, Decision, Fate, Miss, Omission, Situation, Why};
use squelch_engine::rule::{Exit, Layer, Rule};
use squelch_engine::{Explanation, Outcome, Reason, Size};

use crate::display::wording::counted;

/// Characters of a line that the readable form shows.
const WIDTH: usize = 100;
/// Reasons that a chat is told, of those for keeping and of those for cutting.
const CHAT_REASONS: usize = 5;

/// It prints as text, and serialises as the object of `explain --json`.
#[derive(Serialize)]
pub struct Explained {
    /// The leading rule, or the one that keeps the output exact.
    rule: Option<String>,
    command_class: String,
    compacted: bool,
    reason: Option<String>,
    summary: String,
    rules: Vec<RuleRow>,
    near_rules: Vec<RuleRow>,
    lines: Vec<Run>,
}

#[derive(Serialize)]
struct RuleRow {
    id: String,
    file: String,
    why: String,
}

/// Neighbouring lines with the same fate for the same reason.
#[derive(Serialize)]
struct Run {
    first: u64,
    last: u64,
    kept: bool,
    why: String,
    /// The file and line of the table that labelled them.
    table: Option<String>,
    value: Option<u32>,
    /// Of the first line.
    text: Option<String>,
}

impl Explained {
    /// `fits` says whether the output is within the limits.
    pub fn new(explanation: &Explanation<'_>, omissions: &BTreeMap<u64, Omission>, fits: bool, all: bool) -> Self {
        let plan = &explanation.plan;
        let reason = if let Outcome::Unchanged(reason) = &plan.outcome { Some(reason) } else { None };
        let row = |rule: &Rule, why| RuleRow { id: rule.id().into(), file: file_name(rule), why };
        let applied = explanation.applied.iter().filter(|_| !plan.rules.is_empty());
        Self {
            rule: if let Some(Reason::Exact(exact)) = reason {
                exact.rule.clone()
            } else {
                plan.rules.first().cloned()
            },
            command_class: plan.class.clone(),
            compacted: reason.is_none(),
            reason: reason.map(Reason::code),
            summary: summary(explanation, fits),
            rules: applied.map(|(rule, cause)| row(rule, cause_text(cause))).collect(),
            near_rules: explanation.missed.iter().map(|(rule, miss)| row(rule, miss_text(miss))).collect(),
            lines: runs(&explanation.lines, omissions, all),
        }
    }
}

impl Explained {
    /// The commonest reasons as lists, since a chat has neither room nor columns for every line.
    pub fn for_chat(&self) -> String {
        let mut text = format!("{}\n", self.summary);
        if let Some(rule) = self.rules.first() {
            text += &format!("The leading rule is {}.\n", rule.id);
        }
        for (title, kept) in [("Kept", true), ("Cut", false)] {
            let mut reasons: Vec<(u64, &Run)> = Vec::new();
            for run in self.lines.iter().filter(|run| run.kept == kept) {
                match reasons.iter_mut().find(|(_, first)| first.why == run.why) {
                    Some((lines, _)) => *lines += run.last - run.first + 1,
                    None => reasons.push((run.last - run.first + 1, run)),
                }
            }
            reasons.sort_by_key(|&(lines, first)| Reverse(if kept { first.value.unwrap_or(0).into() } else { lines }));
            text += &if reasons.is_empty() { String::new() } else { format!("\n{title}:\n") };
            for (lines, first) in reasons.into_iter().take(CHAT_REASONS) {
                let example = Some(first.excerpt().replace('`', "'")).filter(|line| !line.trim().is_empty());
                let example = example.map_or(String::new(), |line| format!(" `{}`", line.trim()));
                text += &format!("- {}: {}, from line {}{example}\n", first.why, counted(lines, "line"), first.first);
            }
        }
        text
    }
}

impl Run {
    fn excerpt(&self) -> String {
        self.text.iter().flat_map(|text| text.chars()).filter(|c| !c.is_control()).take(WIDTH).collect()
    }
}

impl fmt::Display for Explained {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        for (heading, rows) in [("Rules that apply", &self.rules), ("Rules that came near", &self.near_rules)] {
            if !rows.is_empty() {
                writeln!(out, "\n{heading}:")?;
            }
            rows.iter().try_for_each(|row| writeln!(out, "  {} ({}): {}", row.id, row.file, row.why))?;
        }
        if !self.lines.is_empty() {
            writeln!(out, "\nLines:")?;
        }
        for run in &self.lines {
            let numbers =
                if run.first == run.last { run.first.to_string() } else { format!("{}-{}", run.first, run.last) };
            let table = run.table.as_ref().map_or(String::new(), |table| format!(" [{table}]"));
            let (fate, why) = (if run.kept { "kept" } else { "cut" }, run.why.clone() + &table);
            writeln!(out, "{numbers:>11} {fate:<4} {why:<44} | {}", run.excerpt())?;
        }
        Ok(())
    }
}

fn file_name(rule: &Rule) -> String {
    if rule.layer == Layer::BuiltIn { format!("built in, {}", rule.path) } else { rule.path.to_string() }
}

fn summary(explanation: &Explanation<'_>, fits: bool) -> String {
    let plan = &explanation.plan;
    let size = |size: Size| format!("{} characters in {}", size.chars, counted(size.lines, "line"));
    let why = match &plan.outcome {
        Outcome::Compacted(_) => {
            let reading = match explanation.situation {
                // Only a page is made without a verdict on each line.
                _ if explanation.lines.is_empty() => "too long to give whole, so as one page and an outline",
                Some(Situation::Explained) => "a run in which a rule found errors",
                Some(Situation::Failure) => "a failure that no rule explains",
                Some(Situation::Success) | None => "a success",
            };
            let result = size(Size::of(plan.text().unwrap_or_default().as_bytes()));
            return format!("Compacted {} to {result}, read as {reading}.", size(plan.input));
        }
        Outcome::Unchanged(Reason::Exact(exact)) => match &exact.rule {
            Some(rule) => format!("{} (rule {rule})", exact.detail.trim_end_matches('.')),
            None => exact.detail.trim_end_matches('.').into(),
        },
        Outcome::Unchanged(Reason::Disabled) => "compaction is switched off".into(),
        Outcome::Unchanged(Reason::InvalidBudget) => "the budget has no room for what has to stay".into(),
        Outcome::Unchanged(Reason::BelowThreshold) if !fits => {
            "it is itself the answer, and short enough to read".into()
        }
        Outcome::Unchanged(Reason::BelowThreshold) => "it fits the budget already".into(),
        Outcome::Unchanged(Reason::NoGain) => "a result would be no smaller".into(),
        Outcome::Unchanged(Reason::Limit(name)) => format!("the limit `{name}` was reached"),
    };
    format!("Unchanged, {}: {why}.", size(plan.input))
}

fn cause_text(cause: &Cause) -> String {
    match cause {
        Cause::Command(pattern) => format!("the command matches `{pattern}`"),
        Cause::Tool(glob) => format!("the tool matches `{glob}`"),
        Cause::Output(literal) => format!("the output holds `{literal}`"),
        Cause::UsedBy(id) => format!("{id} uses it"),
        Cause::Always => "it applies to every output".into(),
    }
}

fn miss_text(miss: &Miss) -> String {
    match miss {
        Miss::Arguments(patterns) => format!("the arguments match none of `{}`", patterns.join("`, `")),
        Miss::Unless(pattern) => format!("the command matches its `unless` pattern `{pattern}`"),
        Miss::Exit(Exit::Success) => "it is only for a success".into(),
        Miss::Exit(Exit::Failure) => "it is only for a failure".into(),
    }
}

fn why_text(why: Why) -> &'static str {
    match why {
        Why::Ordinary => "nothing sets it apart",
        Why::Noise => "noise",
        Why::Repeat => "a repeat",
        Why::Passed => "of a test that passed",
        Why::Wanted => "asked for",
        Why::Verdict => "verdict",
        Why::Error => "error",
        Why::Trouble => "sounds like trouble",
        Why::Warning => "warning",
        Why::Detail => "detail",
        Why::Failed => "of a test that failed",
        Why::Unfinished => "started, never ended",
        Why::Rare => "rare wording",
        Why::Outlier => "odd value",
        Why::Example => "first of its kind",
        Why::Named => "names an argument",
        Why::Near => "context",
        Why::Heading => "heading",
        Why::Head => "start of the output",
        Why::Tail => "end of the output",
        Why::Bridge => "shorter than a marker",
    }
}

/// Why a line went although something spoke for it.
fn outcome_text(decision: &Decision<'_>, omission: Option<&Omission>) -> &'static str {
    match (decision.fate, decision.why) {
        (Fate::NoRoom, _) => ", but no room",
        (Fate::Kept, _) | (Fate::Cut, Why::Ordinary | Why::Noise | Why::Repeat | Why::Passed) => "",
        (Fate::Cut, _) => match omission {
            Some(Omission::PastRuleSize) => ", but past the rule's own size",
            Some(Omission::NotWorthAMarker) => ", but not worth another marker",
            _ => ", but adds too little",
        },
    }
}

fn runs(decisions: &[Decision<'_>], omissions: &BTreeMap<u64, Omission>, all: bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for decision in decisions {
        let next = runs.last().map_or(1, |run| run.last + 1);
        if decision.number > next {
            let why = "dropped while reading, as repeats or noise".into();
            runs.push(Run {
                first: next,
                last: decision.number - 1,
                kept: false,
                why,
                table: None,
                value: None,
                text: None,
            });
        }
        let table = decision.label.as_ref().map(|(rule, span)| {
            let line = rule.source().unwrap_or_default().bytes().take(span.start).filter(|&byte| byte == b'\n').count();
            format!("{}:{}", rule.path.rsplit(['/', '\\']).next().unwrap_or_default(), line + 1)
        });
        let kept = decision.fate == Fate::Kept;
        let why = why_text(decision.why).to_owned() + outcome_text(decision, omissions.get(&decision.number));
        let is_blank = decision.text.trim().is_empty();
        match runs.last_mut() {
            Some(run) if !all && !kept && !run.kept && (is_blank || (run.why == why && run.table == table)) => {
                run.last = decision.number;
            }
            _ => {
                let (first, last, value) = (decision.number, decision.number, Some(decision.value as u32));
                runs.push(Run { first, last, kept, why, table, value, text: Some(decision.text.clone()) });
            }
        }
    }
    runs
}
