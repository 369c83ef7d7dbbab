//! Tells the user what an install stores and rewrites, and how to switch each off.

use crate::config::context::Context;

/// Each switch is given in the words that the user needs; without the second, nothing is rewritten.
pub fn effects(context: &Context, host: &str, evidence_switch: &str, rewrite_switch: Option<&str>) -> String {
    let rewriting = rewrite_switch.map_or("No command is rewritten.".into(), |switch| {
        format!("Tests, builds and installs are recorded in their shell, or else rewritten to run behind `squelch wrap`.\n    Off: {switch}")
    });
    let shown = |folder: Option<std::path::PathBuf>| folder.unwrap_or_default().display().to_string();
    format!(
        "With Squelch in {host}:\n  \
         Long tool output is compacted.\n    Off: SQUELCH_ENABLED=false\n  \
         What was cut is stored, redacted and readable only by you, in {}.\n    Off: {evidence_switch}\n  \
         {rewriting}\n\
         The variables have keys in {}; `squelch doctor` lists them.",
        shown(context.data_dir()),
        shown(context.config_dir().map(|folder| folder.join("config.toml"))),
    )
}
