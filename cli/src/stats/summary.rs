//! Adds up the days of every host.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context as _;
use serde_json::{Value, json};

use super::day::{self, Counts, Day, Followed, Seen, Totals};
use crate::config::context::Context;
use crate::config::keys;

#[derive(Default)]
pub struct Summary {
    pub(super) is_recording: bool,
    /// Of the results that were compacted, as are `rules` and `days`.
    pub(super) total: Totals,
    pub(super) rules: BTreeMap<String, Totals>,
    days: BTreeMap<String, Totals>,
    /// Of all results, as are the four tables after it.
    pub(super) seen: Seen,
    pub(super) seen_by_day: BTreeMap<String, Seen>,
    pub(super) sources: BTreeMap<String, Seen>,
    pub(super) projects: BTreeMap<String, Seen>,
    pub(super) whole: BTreeMap<String, Seen>,
    pub(super) followed: BTreeMap<String, Followed>,
    pub(super) generic_programs: Counts,
    pub(super) stored: u64,
    pub(super) cleared_results: u64,
    pub(super) cleared_chars: u64,
    pub(super) retrievals: Counts,
}

impl Summary {
    /// Of the last `days` days, today among them, or of all. Each of `places` has a data folder to read.
    pub fn load(places: &[Context], days: Option<u32>) -> anyhow::Result<Self> {
        let is_recording = places.iter().all(|place| place.flag(&keys::STATS_ENABLED));
        let mut summary = Self { is_recording, ..Self::default() };
        let mut files = BTreeSet::new();
        for place in places {
            files.extend(day::files(place)?);
        }
        for (date, path) in files {
            if days.is_none_or(|days| i64::from((day::today() - date).get_days()) < i64::from(days)) {
                let day = Day::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                summary.add(&date.to_string(), day);
            }
        }
        // What was read back of an older cut has no rule.
        summary.total.read_back_chars = summary.seen.read_back_chars;
        Ok(summary)
    }

    fn add(&mut self, date: &str, day: Day) {
        for (rule, totals) in day.rules {
            self.total.add(&totals);
            self.rules.entry(rule).or_default().add(&totals);
            self.days.entry(date.into()).or_default().add(&totals);
        }
        for (source, seen) in day.sources {
            self.seen.add(&seen);
            self.sources.entry(source).or_default().add(&seen);
            self.seen_by_day.entry(date.into()).or_default().add(&seen);
        }
        day.projects.into_iter().for_each(|(project, seen)| self.projects.entry(project).or_default().add(&seen));
        day.whole.into_iter().for_each(|(why, seen)| self.whole.entry(why).or_default().add(&seen));
        day.followed.into_iter().for_each(|(rule, followed)| self.followed.entry(rule).or_default().add(&followed));
        self.stored = self.stored.saturating_add(day.stored);
        self.cleared_results = self.cleared_results.saturating_add(day.cleared_results);
        self.cleared_chars = self.cleared_chars.saturating_add(day.cleared_chars);
        merge(&mut self.generic_programs, day.generic_programs);
        merge(&mut self.retrievals, day.retrievals);
    }

    pub fn json(&self) -> Value {
        let of_totals = |totals: &Totals| with_saved(json!(totals), totals.saved());
        let of_seen = |seen: &Seen| with_saved(json!(seen), seen.saved());
        let mut rules = table(&self.rules, of_totals);
        for rule in self.rules.keys() {
            let Followed { inspected, rerun } = self.followed.get(rule).copied().unwrap_or_default();
            (rules[rule]["inspected"], rules[rule]["rerun"]) = (inspected.into(), rerun.into());
        }
        json!({
            "recording": self.is_recording,
            "total": of_totals(&self.total),
            "rules": rules,
            "days": table(&self.days, of_totals),
            "generic_programs": self.generic_programs,
            "evidence": {"stored": self.stored, "retrieved": self.retrieved(), "retrievals": self.retrievals},
            "cleared": {"results": self.cleared_results, "chars": self.cleared_chars},
            "seen": of_seen(&self.seen),
            "seen_by_day": table(&self.seen_by_day, of_seen),
            "hosts": table(&self.sources, of_seen),
            "projects": table(&self.projects, of_seen),
            "walls": table(&self.whole, |seen| json!({"results": seen.results, "chars": seen.baseline_chars})),
        })
    }

    pub(super) fn retrieved(&self) -> u64 {
        self.retrievals.values().fold(0, |sum, &count| sum.saturating_add(count))
    }
}

fn with_saved(mut keys: Value, saved: i64) -> Value {
    keys["saved_chars"] = saved.into();
    keys
}

fn table<Row>(rows: &BTreeMap<String, Row>, json: impl Fn(&Row) -> Value) -> Value {
    rows.iter().map(|(name, row)| (name.clone(), json(row))).collect()
}

fn merge(sums: &mut Counts, day: Counts) {
    for (name, count) in day {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
}
