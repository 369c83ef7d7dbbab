//! Helps to write rules: drafts or mends one from an output, tries it, and checks rule files.

pub mod check;
pub mod destination;
pub mod draft;
mod likeness;
pub mod mend;
mod ordinary;
pub mod pin;
mod target;
pub mod trial;
pub mod wish;

use squelch_engine::rule::{Keep, RuleFile};

/// Such tables are tried before all others, so a file that has no others cannot be another rule's rival.
fn only_keeps(file: &RuleFile) -> bool {
    !file.lines.is_empty() && file.lines.iter().all(|table| table.keep == Some(Keep::Always))
}

/// A TOML string.
fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A line as a comment quotes it.
fn example(line: &str) -> String {
    crate::display::wording::shortened(line, 100)
}
