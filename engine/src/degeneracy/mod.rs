//! Finds text in which a model has begun to repeat itself.
//!
//! One scanner serves tool arguments and streams. It reads each line once, keeps a bounded history, and judges
//! a repeat by the shape of the repeated block, so a table elsewhere in the text cannot hide a loop.

mod fence;
mod finding;
mod history;
mod inline;
mod repeats;
mod reworded;
mod runaway;
mod scanner;
mod shape;
mod shuffled;
mod speech;
mod stream;
mod template;
mod thresholds;

use serde::de::IgnoredAny;
use serde_json::Value;

pub use finding::{Finding, Pattern, Report, Verdict};
pub use shape::Shape;
pub use stream::Stream;
pub use thresholds::{DETECTOR_VERSION, RUNAWAY, Runaway, THRESHOLDS, Thresholds};

use scanner::{Check, Scanner};

/// Scores one string as a tool argument.
pub fn check_text(text: &str) -> Report {
    let limits = &THRESHOLDS.arguments;
    let characters = text.chars().count();
    if characters < limits.min_chars {
        let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).count();
        return Report { characters, lines, ..Report::default() };
    }
    let is_json = serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).is_ok();
    let mut stream = Stream::with(Scanner::new(Check::Argument, is_json.then_some(Shape::Json)));
    let capped = characters > limits.scan_cap_chars;
    if capped {
        let half = limits.scan_cap_chars / 2;
        let head_end = text.char_indices().nth(half).map_or(0, |(at, _)| at);
        let tail_start = text.char_indices().nth_back(half - 1).map_or(0, |(at, _)| at);
        stream.push(&text[..head_end]);
        stream.skip(&text[head_end..tail_start]);
        stream.push(&text[tail_start..]);
    } else {
        stream.push(text);
    }
    Report { characters, capped, ..stream.finish() }
}

/// Scores a finished answer as a stream of it would be scored.
pub fn check_answer(text: &str) -> Report {
    let mut stream = Stream::default();
    stream.push(text);
    stream.finish()
}

/// The worst string among a tool call's arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentReport {
    /// Where the string is, as in `edits[2].text`; empty if the arguments are one string.
    pub path: String,
    pub report: Report,
}

/// Scores every string in `arguments`, keys included. Of equally bad strings, the first is reported.
pub fn check_arguments(arguments: &Value) -> ArgumentReport {
    let mut worst = ArgumentReport::default();
    visit(arguments, &mut String::new(), &mut worst);
    worst
}

/// Recursion is as deep as the value, which the JSON parser bounds.
fn visit(value: &Value, path: &mut String, worst: &mut ArgumentReport) {
    let parent = path.len();
    match value {
        Value::String(text) => consider(text, path, worst),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                path.push_str(&format!("[{index}]"));
                visit(item, path, worst);
                path.truncate(parent);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                consider(key, path, worst);
                path.extend([if parent == 0 { "" } else { "." }, key]);
                visit(member, path, worst);
                path.truncate(parent);
            }
        }
        _ => {}
    }
}

fn consider(text: &str, path: &str, worst: &mut ArgumentReport) {
    if worst.report.verdict() == Verdict::Loop {
        return;
    }
    let report = check_text(text);
    let rank = |report: &Report| {
        let is_clean = report.verdict() == Verdict::Clean;
        (report.verdict(), report.finding.is_some(), if is_clean { report.characters } else { 0 })
    };
    if rank(&report) > rank(&worst.report) {
        *worst = ArgumentReport { path: path.into(), report };
    }
}
