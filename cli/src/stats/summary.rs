//! Adds the days up, for a person or as JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::Context as _;
use serde_json::{Value, json};

use super::day::{self, Counts, Day, Totals};
use crate::context::Context;
use crate::wording::{counted, grouped};

/// Rows in each table of the text. The JSON has them all.
const ROWS: usize = 15;

#[derive(Default)]
pub struct Summary {
    is_recording: bool,
    total: Totals,
    rules: BTreeMap<String, Totals>,
    days: BTreeMap<String, Totals>,
    generic_programs: Counts,
    stored: u64,
    retrievals: Counts,
}

impl Summary {
    /// Of the last `days` days, today among them, or of all.
    pub fn load(context: &Context, days: Option<u32>) -> anyhow::Result<Self> {
        let mut summary = Self { is_recording: context.flag(&crate::config::keys::STATS_ENABLED), ..Self::default() };
        for (date, path) in day::files(context)? {
            if days.is_some_and(|days| i64::from((day::today() - date).get_days()) >= i64::from(days)) {
                continue;
            }
            let day = Day::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for (rule, totals) in day.rules {
                summary.total.add(&totals);
                summary.rules.entry(rule).or_default().add(&totals);
                summary.days.entry(date.to_string()).or_default().add(&totals);
            }
            summary.stored = summary.stored.saturating_add(day.stored);
            merge(&mut summary.generic_programs, day.generic_programs);
            merge(&mut summary.retrievals, day.retrievals);
        }
        Ok(summary)
    }

    pub fn json(&self) -> Value {
        let with_saved = |totals: &Totals| {
            let mut keys = json!(totals);
            keys["saved_chars"] = json!(saved(totals));
            keys
        };
        let table = |rows: &BTreeMap<String, Totals>| -> Value {
            rows.iter().map(|(name, totals)| (name.clone(), with_saved(totals))).collect()
        };
        json!({
            "recording": self.is_recording,
            "total": with_saved(&self.total),
            "rules": table(&self.rules),
            "days": table(&self.days),
            "generic_programs": self.generic_programs,
            "evidence": {"stored": self.stored, "retrieved": self.retrieved(), "retrievals": self.retrievals},
        })
    }

    fn retrieved(&self) -> u64 {
        self.retrievals.values().fold(0, |sum, &count| sum.saturating_add(count))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_recording {
            writeln!(out, "Recording is switched off ({} = false).", crate::config::keys::STATS_ENABLED.key)?;
        }
        if self.total.results == 0 {
            writeln!(out, "No output has been compacted yet.")?;
        } else {
            let (saved, baseline) = (signed(saved(&self.total)), grouped(self.total.baseline_chars));
            let results = counted(self.total.results, "result");
            writeln!(
                out,
                "{results} compacted: {saved} characters saved of the {baseline} that would have been shown."
            )?;
            let mut rules: Vec<_> = self.rules.iter().collect();
            rules.sort_by_key(|(_, totals)| Reverse(self::saved(totals)));
            table(out, "Rule", &rules)?;
            table(out, "Day (UTC)", &self.days.iter().rev().collect::<Vec<_>>())?;
            writeln!(out)?;
        }
        let ways = if self.retrievals.is_empty() { String::new() } else { format!(" ({})", listed(&self.retrievals)) };
        writeln!(
            out,
            "Evidence: stored {}, retrieved {}{ways}",
            counted(self.stored, "time"),
            counted(self.retrieved(), "time")
        )?;
        if !self.generic_programs.is_empty() {
            writeln!(out, "Fell to the generic rule: {}", listed(&self.generic_programs))?;
        }
        Ok(())
    }
}

fn table(out: &mut fmt::Formatter<'_>, title: &str, rows: &[(&String, &Totals)]) -> fmt::Result {
    let width = rows.iter().take(ROWS).map(|(name, _)| name.len()).fold("2000-01-01".len(), usize::max);
    writeln!(out, "\n{title:width$} {:>8} {:>14} {:>12} {:>14}", "Results", "Before", "After", "Saved")?;
    for (name, totals) in rows.iter().take(ROWS) {
        let [results, before, after] = [totals.results, totals.baseline_chars, totals.result_chars].map(grouped);
        let percent =
            saved(totals).saturating_mul(100) / i64::try_from(totals.baseline_chars.max(1)).unwrap_or(i64::MAX);
        writeln!(
            out,
            "{name:width$} {results:>8} {before:>14} {after:>12} {:>14} {percent:>3}%",
            signed(saved(totals))
        )?;
    }
    if rows.len() > ROWS { writeln!(out, "and {} more; --json has them all", rows.len() - ROWS) } else { Ok(()) }
}

/// Negative where a host would have shown less than the result.
fn saved(totals: &Totals) -> i64 {
    totals.baseline_chars.wrapping_sub(totals.result_chars).cast_signed()
}

fn signed(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, grouped(number.unsigned_abs()))
}

/// The most frequent first.
fn listed(counts: &Counts) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    counts.iter().take(ROWS).map(|(name, count)| format!("{name} {}", grouped(**count))).collect::<Vec<_>>().join(", ")
}

fn merge(sums: &mut Counts, day: Counts) {
    for (name, count) in day {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
}
