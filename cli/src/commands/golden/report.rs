//! Shows how a golden's result differs from what is demanded and approved.

use std::io::{self, Write};

use anstyle::Style;
use serde_json::{Value, json};

use crate::display::colour::{BAD, Colour, GOOD, PLACE, TITLE};
use crate::golden::{Breach, Change, Golden, Verdict};

pub fn status(verdict: &Verdict) -> &'static str {
    match &verdict.changes[..] {
        _ if !verdict.breaches.is_empty() => "failed",
        [] => "passed",
        [Change::Unapproved, ..] => "unapproved",
        _ => "changed",
    }
}

pub fn json(golden: &Golden, verdict: &Verdict) -> Value {
    json!({
        "name": golden.name,
        "path": golden.folder.display().to_string(),
        "kind": golden.case.kind,
        "status": status(verdict),
        "chars": verdict.result.chars().count(),
        "rules": verdict.rules,
        "breaches": verdict.breaches,
        "changes": verdict.changes,
    })
}

pub fn write(out: &mut impl Write, colour: Colour, golden: &Golden, verdict: &Verdict) -> io::Result<()> {
    let mut line = |style: Style, text: &str| writeln!(out, "{}", colour.paint(style, text));
    line(TITLE, &format!("{}: {}", golden.name, status(verdict)))?;
    // An output that came back whole is in output.txt already, and may be very long.
    let is_whole = verdict.breaches.iter().any(|breach| matches!(breach, Breach::OverBudget { .. }));
    for change in &verdict.changes {
        match change {
            Change::Rules { approved } => {
                line(
                    Style::new(),
                    &format!("  rules were [{}], now [{}]", approved.join(", "), verdict.rules.join(", ")),
                )?;
            }
            _ if is_whole => {}
            Change::Result { diff } => diff.lines().try_for_each(|text| line(diff_style(text), text))?,
            Change::Unapproved => {
                line(PLACE, &format!("@@ no approved result; rules [{}] give this @@", verdict.rules.join(", ")))?;
                verdict.result.lines().try_for_each(|text| line(GOOD, &format!("+{text}")))?;
            }
        }
    }
    verdict.breaches.iter().try_for_each(|breach| line(BAD.bold(), &format!("  {breach}")))
}

fn diff_style(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'+') => GOOD,
        Some(b'-') => BAD,
        Some(b'@') => PLACE,
        _ => Style::new(),
    }
}
