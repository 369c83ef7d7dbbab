//! Tells the users of the plugins that Squelch replaces which settings match what they had.

use std::path::Path;

use serde_json::Value;

use super::names::{DISABLED, ENABLED};
use crate::install::edit;

const ADVICE: [(&[&str], &str); 2] = [
    (
        &["detox", "hermes-detox"],
        "To cut JSON and searches as detox did, set level = \"lean\"; for its reports, tools = [\"*\"] under [firewall].",
    ),
    (
        &["rtk-rewrite", "rtk-hermes"],
        "To cut JSON and searches as rtk did, set level = \"lean\"; to keep its filters, rewrite.delegate = \"rtk\".",
    ),
];

/// One note for each such plugin that the profile has, whether or not it is still enabled.
pub fn advice(home: &Path, config: &Value) -> Vec<&'static str> {
    let is_listed =
        |name: &str| [ENABLED, DISABLED].iter().any(|list| edit::items(config, list).contains(&name.into()));
    let is_known = |name: &&str| is_listed(name) || home.join("plugins").join(name).exists();
    ADVICE.iter().filter(|(names, _)| names.iter().any(is_known)).map(|(_, advice)| *advice).collect()
}
