//! The loop guard's hooks and incident records.

use serde_json::Value;

use crate::context::Context;

pub const SETTINGS: &[&crate::config::Setting] = &[];

/// The guard's state across the events of one host process.
#[derive(Default)]
pub struct Guard {}

impl Guard {
    /// Takes a Hermes hook's name and keyword arguments, and gives what that hook should return.
    ///
    /// `pre_llm_call` carries `message_count` in place of the history.
    pub fn handle(&self, _context: &Context, _hook: &str, _arguments: &Value) -> Option<Value> {
        None
    }
}
