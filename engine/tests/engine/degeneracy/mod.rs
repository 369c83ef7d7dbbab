mod boundaries;
mod runaway;
mod samples;
mod streams;

use std::path::{Path, PathBuf};

use squelch_engine::degeneracy::{DETECTOR_VERSION, RUNAWAY, THRESHOLDS};

const SENTENCE: &str = "The deploy is still running.\n";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)
}

/// A word of letters that no other index gives.
fn word(index: usize) -> String {
    format!("{index:03}").bytes().map(|digit| char::from(digit - b'0' + b'g')).collect()
}

/// `count` lines that differ in more than a number.
fn distinct(count: usize) -> String {
    (0..count).map(|index| format!("Look at {} next.\n", word(index))).collect()
}

/// A released version's file is never edited: new numbers need a new version and a new file.
#[test]
fn the_thresholds_are_those_of_the_detector_version() {
    let frozen = |name: &str| -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(fixture(&format!("guard/{name}.json"))).unwrap()).unwrap()
    };
    assert_eq!(serde_json::to_value(THRESHOLDS).unwrap(), frozen("thresholds-v1"), "these are released");
    let runaway = frozen(&format!("runaway-v{DETECTOR_VERSION}"));
    assert_eq!(serde_json::to_value(RUNAWAY).unwrap(), runaway, "raise DETECTOR_VERSION");
}
