//! Measures whole processes side by side: `cargo bench --bench processes [-- SECTION…]`.
//!
//! It prints Markdown, and fails if a result is wrong or a target is missed. `SQUELCH` names another binary.

#![cfg_attr(not(unix), allow(dead_code))]

mod codex;
mod expect;
mod growth;
mod hard;
mod hook;
mod input;
mod launcher;
mod lean;
mod logs;
mod measure;
mod recording;
mod replay;
mod report;
mod scratch;
mod server;
mod soak;
mod speed;
mod streams;

use std::process::ExitCode;

use anyhow::{Context as _, Result};

use report::Report;
use scratch::Scratch;

type Section = fn(&Scratch, &mut Report) -> Result<()>;

const SECTIONS: [(&str, Section); 9] = [
    ("speed", speed::run),
    ("streams", streams::run),
    ("hard", hard::run),
    ("hook", hook::run),
    ("recording", recording::run),
    ("codex", codex::run),
    ("soak", soak::run),
    ("replay", replay::run),
    ("lean", lean::run),
];

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, report, cpu_seconds, argv @ ..] = &arguments[..]
        && flag == launcher::FLAG
    {
        return launcher::launch(report.as_ref(), cpu_seconds.parse()?, argv).map(|()| ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        eprintln!("Nothing is measured without --bench. Run `cargo bench --bench processes`.");
        return Ok(ExitCode::SUCCESS);
    }
    let named = arguments.iter().filter(|argument| *argument != "--bench").map(|name| section(name));
    let mut sections = named.collect::<Result<Vec<_>>>()?;
    if sections.is_empty() {
        sections.extend(SECTIONS.map(|(_, section)| section));
    }
    let mut report = Report::default();
    report.conditions(&Scratch::new()?)?;
    for section in sections {
        section(&Scratch::new()?, &mut report)?;
    }
    report.finish()
}

fn section(name: &str) -> Result<Section> {
    let found = SECTIONS.iter().find(|(known, _)| *known == name).map(|(_, section)| *section);
    found.with_context(|| format!("`{name}` is no section; choose from {}", SECTIONS.map(|(name, _)| name).join(", ")))
}
