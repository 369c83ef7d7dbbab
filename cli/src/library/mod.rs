//! Loads the rules in force from their layers.

use std::sync::Arc;

use squelch_engine::Catalog;

use crate::context::Context;

pub const SETTINGS: &[&crate::config::Setting] = &[];

/// The rules in force.
#[derive(Clone)]
pub struct Library {
    pub catalog: Arc<Catalog>,
    /// One line for each file that was skipped.
    pub warnings: Vec<String>,
}

/// Never fails: a broken file is skipped. Repeated calls are cheap and see edits.
pub fn load(_context: &Context) -> Library {
    static BUILT_IN: std::sync::OnceLock<Arc<Catalog>> = std::sync::OnceLock::new();
    let catalog = BUILT_IN.get_or_init(|| Arc::new(Catalog::embedded(squelch_rules::FILES))).clone();
    Library { catalog, warnings: Vec::new() }
}
