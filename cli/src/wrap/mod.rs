//! Runs a command and captures what it prints.

pub const SETTINGS: &[&crate::config::Setting] = &[];
