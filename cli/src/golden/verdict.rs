//! Judges today's result of a golden. What the case demands is kept apart from what was last approved.

use std::fmt;

use serde::Serialize;
use squelch_engine::text::Place;
use squelch_engine::{Note, Piece, Plan, Reason, Size, ansi};

use super::{Golden, Kind};
use crate::call::Delivery;
use crate::call::settings::Settings;
use crate::pipeline::{self, Detail};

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
    NotWhole,
    /// A case that loses no line would show nothing about what survives.
    NotCut,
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
    /// Facts and budget are judged on what a model would get, hint and all. What is approved has no hint.
    pub fn of(golden: &Golden, settings: &Settings) -> anyhow::Result<Self> {
        let (case, output) = (&golden.case, golden.output()?);
        let delivery = Delivery::on_trial();
        let draft = pipeline::draft_in_detail(settings, &case.call(&output), &delivery, &output[..], Detail::Reasons);
        let (plan, reason) = (draft.result.plan(), draft.result.reason());
        let output = String::from_utf8_lossy(&output);
        let delivered = draft.result.text().unwrap_or_else(|| output.clone());
        // A checkout may have changed the approved file's line ends.
        let result = draft.without_hint().map_or_else(|| output.clone(), String::from_utf8_lossy).replace("\r\n", "\n");
        let (approved, is_whole) =
            (golden.approved()?, matches!(reason, Some(Reason::Fits | Reason::Answer | Reason::NoGain)));
        // Format 1 had no kind for an output that comes back whole.
        let was_whole =
            case.format < Some(2) && is_whole && approved.as_ref().is_none_or(|approved| *approved == result);

        let facts =
            case.must_keep.iter().filter(|fact| !is_in_census(fact, &draft.result.segments) || !output.contains(*fact));
        let mut breaches = missing(&facts.cloned().collect::<Vec<_>>(), &delivered, &output);
        let mut changes = Vec::new();
        match case.kind {
            Kind::Exact if reason.is_none() => breaches.push(Breach::NotExact),
            Kind::Whole if reason.is_none() => breaches.push(Breach::NotWhole),
            Kind::Exact | Kind::Whole => {}
            Kind::Noisy => {
                let whole_parts = draft.result.segments.iter().filter(|part| plan.is_cut() && !part.is_cut());
                let (all, exempt) = (Size::of(delivered.as_bytes()), whole_parts.map(|part| part.input).sum::<Size>());
                let size @ Size { chars, lines } =
                    Size { chars: all.chars - exempt.chars, lines: all.lines - exempt.lines };
                if is_whole && !was_whole {
                    breaches.push(Breach::NotCut);
                } else if !is_whole && !case.max_chars.map_or(settings.limits.admits(size), |most| chars <= most as u64)
                {
                    breaches.push(Breach::OverBudget {
                        chars,
                        lines,
                        reason: reason.map(|reason| reason.code().into()),
                    });
                }
                match approved {
                    Some(approved) if approved == result => {}
                    Some(approved) => changes.push(Change::Result { diff: diff(&approved, &result) }),
                    None => changes.push(Change::Unapproved),
                }
            }
        }
        let is_new = (case.kind == Kind::Whole || matches!(changes[..], [Change::Unapproved])) && case.rules.is_none();
        if !is_new && case.approved_rules() != Some(&plan.rules) {
            changes.push(Change::Rules { approved: case.rules.clone().unwrap_or_default() });
        }
        Ok(Self { result, rules: plan.rules.clone(), breaches, changes })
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
                match reason {
                    Some(reason) => write!(out, ", left unchanged ({reason})"),
                    None => out.write_str("; if that is meant, set \"max_chars\" in case.json"),
                }
            }
            Self::NotExact => out.write_str("an exact output was changed"),
            Self::NotWhole => out.write_str("an output that should come back whole was cut"),
            Self::NotCut => out.write_str("nothing was cut; if that is right, set \"kind\" to \"whole\""),
        }
    }
}

/// Colour and spacing are not facts.
pub(super) fn plain(text: &str) -> String {
    ansi::strip_str(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a fact is only a place, whose file and line a census names.
fn is_in_census(fact: &str, plans: &[Plan]) -> bool {
    let fact = fact.trim().trim_end_matches(':');
    let Some(place) = Place::all(fact.as_bytes()).next().filter(|place| place.span == (0..fact.len())) else {
        return false;
    };
    let censuses = plans
        .iter()
        .flat_map(Plan::pieces)
        .filter_map(|piece| if let Piece::Note(Note::Census(it)) = piece { Some(it) } else { None });
    censuses
        .flat_map(|census| &census.files)
        .any(|file| file.path.ends_with(&fact[place.path.clone()]) && file.lines.contains(&place.line.value))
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
