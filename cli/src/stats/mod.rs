//! Counts what was saved.

pub const SETTINGS: &[&crate::config::Setting] = &[];
