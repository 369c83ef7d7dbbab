//! The plugin's file: what the install has settled, the bridge to the binary, and the host's own part.

use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::{Value, json};

use crate::install::{Installation, files};
use crate::system::text;

const SETTLED: &str = "const INSTALLED = ";

pub fn text(installation: &Installation, source: &str) -> anyhow::Result<String> {
    let binary = installation.binary();
    let from_home = installation.home.as_ref().and_then(|home| binary.strip_prefix(home).ok()).unwrap_or(&binary);
    let (binary, hints) = (files::as_text(from_home)?, installation.hint_commands());
    let settled = json!({"host": installation.name, "binary": binary, "hints": hints});
    Ok(format!("// Written by `squelch install`.\n{SETTLED}{settled};\n\n{}\n{source}", include_str!("bridge.js")))
}

/// The binary that the installed file would start.
pub fn registered_binary(installation: &Installation) -> anyhow::Result<PathBuf> {
    let text = text::read(&installation.path)?;
    let line = text.lines().find_map(|line| line.strip_prefix(SETTLED)?.strip_suffix(';'));
    let settled: Value = serde_json::from_str(line.unwrap_or_default()).unwrap_or_default();
    let binary = settled["binary"].as_str().context("it does not name the binary")?;
    Ok(installation.home.clone().unwrap_or_default().join(binary))
}
