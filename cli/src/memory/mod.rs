//! Scoped memory for Hermes.

use serde_json::Value;

use crate::context::Context;

pub const SETTINGS: &[&crate::config::Setting] = &[];

/// The memory providers of one host process.
#[derive(Default)]
pub struct Providers {}

impl Providers {
    /// Answers the hook event `memory`, whose arguments the shim's provider makes.
    pub fn handle(&self, _context: &Context, _arguments: &Value) -> anyhow::Result<Value> {
        Ok(Value::Null)
    }
}
