//! What some rules make of an output. Nothing is stored, counted or remembered.

use std::collections::BTreeSet;

use squelch_engine::Reason;
use squelch_engine::ansi::strip_str;

use crate::call::compaction::Delivered;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::pipeline::{self, Detail};

pub struct Trial {
    /// The result without its hint, or the output if it stays whole.
    pub text: String,
    /// Why the output stays whole, if it does.
    pub reason: Option<Reason>,
    pub delivered: Delivered,
    /// The numbers of the lines that stay, or `None` for all.
    kept: Option<BTreeSet<u64>>,
}

impl Trial {
    pub fn of(settings: &Settings, call: &ToolCall, output: &[u8]) -> Self {
        let draft = pipeline::draft_in_detail(settings, call, &Delivery::on_trial(), output, Detail::Reasons);
        let text = String::from_utf8_lossy(draft.without_hint().unwrap_or(output)).into_owned();
        let result = draft.result;
        Self {
            text,
            reason: result.reason().cloned(),
            kept: result.bytes.is_some().then(|| result.delivered.kept_lines().collect()),
            delivered: result.delivered,
        }
    }

    pub fn is_cut(&self) -> bool {
        self.kept.is_some()
    }

    pub fn keeps(&self, line: usize) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.contains(&(line as u64)))
    }

    pub fn chars(&self) -> u64 {
        self.text.chars().count() as u64
    }

    /// The numbers of those `lines` that stay here and that `other` lacks. Blank lines do not count.
    pub fn lost_in(&self, other: &Self, lines: &[String]) -> Vec<usize> {
        let shown: BTreeSet<&str> = other.text.lines().map(str::trim).chain([""]).collect();
        let is_lost =
            |&number: &usize| self.keeps(number) && !other.keeps(number) && !shown.contains(lines[number - 1].trim());
        (1..=lines.len()).filter(is_lost).collect()
    }
}

/// Each line as a rule sees it: without colour, and as it was drawn last.
pub fn plain_lines(output: &str) -> Vec<String> {
    let plain =
        |line: &str| strip_str(line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default()).into_owned();
    output.lines().map(plain).collect()
}
