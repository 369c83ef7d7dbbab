mod command;
mod hooks;

use std::path::PathBuf;

const SENTENCE: &str = "The deploy is still running.\n";

fn fixture(name: &str) -> PathBuf {
    crate::support::repository().join("tests/fixtures").join(name)
}

fn counter() -> String {
    (1..=30).map(|step| format!("Step {step} completed.\n")).collect()
}
