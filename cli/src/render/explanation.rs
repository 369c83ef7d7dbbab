//! Says which rules apply to an output, and why each line stays or goes.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;
use squelch_engine::explain::{Decision, Fate, Miss, Omission, Situation, Tier, Trigger, Why};
use squelch_engine::plan::Limit;
use squelch_engine::rule::{Exit, Layer, Rule};
use squelch_engine::{Explanation, Reason, Size};

use crate::call::compaction::{Cut, CutKind, Delivered, Segment};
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
    /// Set if the result was given earlier, and today's rules and settings would give another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_outdated: bool,
    /// One sentence for each command of a chain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<String>,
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
    #[serde(serialize_with = "tier_name")]
    tier: Option<Tier>,
    /// Of the first line.
    text: Option<String>,
}

impl Explained {
    /// `delivered` says what the result held, and `explanations` say why. Each has the same segments.
    pub fn new(explanations: &[Explanation<'_>], delivered: &Delivered, all: bool) -> Self {
        let segments = || explanations.iter().zip(&delivered.segments).filter(|(it, _)| it.plan.input.lines > 0);
        let leading = segments().max_by_key(|(it, segment)| (segment.cut.is_some(), it.plan.input.chars));
        let (leading, segment) = leading.unwrap_or((&explanations[0], &delivered.segments[0]));
        let (plan, is_chain) = (&leading.plan, segments().count() > 1);
        let reason = plan.reason().filter(|_| segment.cut.is_none());
        let row = |rule: &Rule, why| RuleRow { id: rule.id().into(), file: file_name(rule), why };
        let applied = leading.applied.iter().filter(|_| !plan.rules.is_empty());
        let (mut lines, mut parts, mut first) = (Vec::new(), Vec::new(), delivered.lines_before + 1);
        for (explanation, segment) in segments() {
            let last = first + segment.lines - 1;
            match &segment.cut {
                Some(cut) => lines.extend(runs(&explanation.lines, cut, (first, last), all)),
                None if is_chain => lines.push(Run::plain((first, last), true, "the whole output of its command")),
                None => {}
            }
            let name = segment
                .command
                .as_deref()
                .map_or("two commands".into(), |it| format!("`{}`", it.lines().next().unwrap_or_default()));
            parts.extend(
                is_chain.then(|| format!("Lines {first}-{last}, of {name}. {}", summary(explanation, segment))),
            );
            first = last + 1;
        }
        let kept = |cut: Option<&Cut>| cut.map(|cut| cut.kept.clone());
        Self {
            rule: if let Some(Reason::Exact(exact)) = reason {
                exact.rule.clone()
            } else {
                plan.rules.first().cloned()
            },
            command_class: plan.class.clone(),
            compacted: segment.cut.is_some(),
            reason: reason.map(|reason| reason.code().into()),
            summary: if is_chain { chain_summary(segments()) } else { summary(leading, segment) },
            is_outdated: segments().any(|(now, then)| kept(Cut::of(&now.plan).as_ref()) != kept(then.cut.as_ref())),
            parts,
            rules: applied.map(|(rule, trigger)| row(rule, trigger_text(trigger))).collect(),
            near_rules: leading.missed.iter().map(|(rule, miss)| row(rule, miss_text(miss))).collect(),
            lines,
        }
    }

    /// The commonest reasons as lists, since a chat has neither room nor columns for every line.
    pub fn for_chat(&self) -> String {
        let mut text: String = [&self.summary].into_iter().chain(&self.parts).map(|line| format!("{line}\n")).collect();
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
            reasons.sort_by_key(|&(lines, first)| (first.tier.filter(|_| kept).unwrap_or(Tier::Rest), Reverse(lines)));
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
    fn plain((first, last): (u64, u64), kept: bool, why: &str) -> Self {
        Self { first, last, kept, why: why.into(), table: None, tier: None, text: None }
    }

    fn excerpt(&self) -> String {
        self.text.iter().flat_map(|text| text.chars()).filter(|c| !c.is_control()).take(WIDTH).collect()
    }
}

impl fmt::Display for Explained {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        self.parts.iter().try_for_each(|part| writeln!(out, "  {part}"))?;
        if self.is_outdated {
            writeln!(
                out,
                "This is the result that was given. To see what today's rules and settings give, add --again."
            )?;
        }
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

fn tier_name<S: serde::Serializer>(tier: &Option<Tier>, out: S) -> Result<S::Ok, S::Error> {
    tier.map(|tier| format!("{tier:?}").to_lowercase()).serialize(out)
}

fn file_name(rule: &Rule) -> String {
    if rule.layer == Layer::BuiltIn { format!("built in, {}", rule.path) } else { rule.path.to_string() }
}

fn size(size: Size) -> String {
    format!("{} characters in {}", size.chars, counted(size.lines, "line"))
}

fn chain_summary<'a>(segments: impl Iterator<Item = (&'a Explanation<'a>, &'a Segment)>) -> String {
    let (mut input, mut result) = (Size::default(), Size::default());
    for (Explanation { plan, .. }, segment) in segments {
        input = input + plan.input;
        result = result + segment.cut.as_ref().map_or(plan.input, |cut| Size { chars: cut.chars, lines: cut.lines });
    }
    if input == result {
        format!("Unchanged, {}.", size(input))
    } else {
        format!("Compacted {} to {}.", size(input), size(result))
    }
}

fn summary(Explanation { plan, situation, .. }: &Explanation<'_>, segment: &Segment) -> String {
    if let Some(Cut { treatment, chars, lines, .. }) = segment.cut {
        let reading = match (treatment, situation) {
            (CutKind::Paged, _) => "too long to give whole, so as one page and an outline",
            (CutKind::Folded, _) => "in part a repeat of what the conversation had seen",
            (_, Some(Situation::Explained)) => "a run in which a rule found errors",
            (_, Some(Situation::Failure)) => "a failure that no rule explains",
            (_, Some(Situation::Success)) => "a success",
            (_, None) => "a log",
        };
        return format!("Compacted {} to {}, read as {reading}.", size(plan.input), size(Size { chars, lines }));
    }
    let why = match plan.reason() {
        Some(Reason::Exact(exact)) => {
            let rule = exact.rule.as_ref().map(|rule| format!(" (rule {rule})")).unwrap_or_default();
            return format!("Unchanged, {}: {}{rule}.", size(plan.input), exact.detail.trim_end_matches('.'));
        }
        Some(Reason::Disabled) if segment.command.is_none() => "no one command printed it",
        Some(Reason::Disabled) => "compaction is switched off",
        Some(Reason::NoRoom) => "the budget has no room for what has to stay",
        Some(Reason::Answer) => "it is itself the answer, and short enough to read",
        Some(Reason::Fits) => "it fits the budget already",
        Some(Reason::NoGain) => "a result would be no smaller",
        Some(Reason::NoWayBack) => "what was cut could not have been read back",
        Some(Reason::Limit(Limit::PatternGaveUp)) => "the limit `pattern_backtracking` was reached",
        Some(Reason::Limit(Limit::OverdrawnError)) => "the limit `overdrawn_error` was reached",
        Some(Reason::Fault(_)) | None => "it was not cut at the time",
    };
    format!("Unchanged, {}: {why}.", size(plan.input))
}

fn trigger_text(trigger: &Trigger) -> String {
    match trigger {
        Trigger::Command(pattern) => format!("the command matches `{pattern}`"),
        Trigger::Tool(glob) => format!("the tool matches `{glob}`"),
        Trigger::Output(literal) => format!("the output holds `{literal}`"),
        Trigger::UsedBy(id) => format!("{id} uses it"),
        Trigger::Always => "it applies to every output".into(),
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
        Why::Unfinished => "started, never ended",
        Why::Rare => "not known to be noise",
        Why::Outlier => "odd value",
        Why::Mentioned => "names what an error is about",
        Why::Near => "context",
        Why::Heading => "heading",
        Why::Head => "start of the output",
        Why::Tail => "end of the output",
        Why::Bridge => "too short a gap for a marker",
    }
}

/// Why a line went although something spoke for it.
fn outcome_text(decision: &Decision<'_>, is_kept: bool) -> &'static str {
    match (decision.fate, decision.why) {
        _ if is_kept => "",
        (Fate::Kept | Fate::Cut(Some(Omission::NoRoom)), _) => ", but no room",
        (_, Why::Ordinary | Why::Noise | Why::Repeat | Why::Passed) => "",
        (Fate::Cut(Some(Omission::PastRuleSize)), _) => ", but past the rule's own size",
        (Fate::Cut(Some(Omission::NotWorthAMarker)), _) => ", but not worth another marker",
        (Fate::Cut(None), _) => ", but adds too little",
    }
}

/// The lines of a segment for which there is no decision.
fn undecided(cut: &Cut, (mut first, last): (u64, u64), why_cut: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    for &(from, to) in &cut.kept {
        let (from, to) = (from.max(first), to.min(last));
        if from <= to {
            runs.extend((first < from).then(|| Run::plain((first, from - 1), false, why_cut)));
            runs.push(Run::plain((from, to), true, "given"));
            first = to + 1;
        }
    }
    runs.extend((first <= last).then(|| Run::plain((first, last), false, why_cut)));
    runs
}

fn runs(decisions: &[Decision<'_>], cut: &Cut, (first, last): (u64, u64), all: bool) -> Vec<Run> {
    match cut.treatment {
        CutKind::Paged => return undecided(cut, (first, last), "past the page"),
        CutKind::Folded => return undecided(cut, (first, last), "shown earlier"),
        CutKind::Ranked if decisions.is_empty() => return undecided(cut, (first, last), "not given"),
        CutKind::Ranked => {}
    }
    let mut runs: Vec<Run> = Vec::new();
    for decision in decisions {
        let next = runs.last().map_or(first, |run| run.last + 1);
        runs.extend(undecided(cut, (next, decision.number - 1), "dropped while reading, as repeats or noise"));
        let table = decision.label.as_ref().map(|(rule, span)| {
            let line = rule.source().unwrap_or_default().bytes().take(span.start).filter(|&byte| byte == b'\n').count();
            format!("{}:{}", rule.path.rsplit(['/', '\\']).next().unwrap_or_default(), line + 1)
        });
        let kept = cut.keeps(decision.number);
        let why = why_text(decision.why).to_owned() + outcome_text(decision, kept);
        let is_blank = decision.text.trim().is_empty();
        match runs.last_mut() {
            Some(run) if !all && !kept && !run.kept && (is_blank || (run.why == why && run.table == table)) => {
                run.last = decision.number;
            }
            _ => {
                let (first, last, tier) = (decision.number, decision.number, decision.tier);
                runs.push(Run { first, last, kept, why, table, tier, text: Some(decision.text.clone()) });
            }
        }
    }
    runs
}
