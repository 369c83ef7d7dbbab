//! Scoped memory for Hermes.

pub mod error;
pub mod profile;
pub mod setup;

use serde_json::Value;

use crate::context::Context;

pub const SETTINGS: &[&crate::config::Setting] = &[];

/// The skills that the installer adds, each as its name and the text of its `SKILL.md`.
pub const SKILLS: &[(&str, &str)] = &[
    ("squelch-evidence", include_str!("skills/squelch-evidence.md")),
    ("squelch-memory", include_str!("skills/squelch-memory.md")),
];

/// The memory providers of one host process.
#[derive(Default)]
pub struct Providers {}

impl Providers {
    /// Answers the hook event `memory`, whose arguments the shim's provider makes.
    pub fn handle(&self, _context: &Context, _arguments: &Value) -> anyhow::Result<Value> {
        Ok(Value::Null)
    }
}
