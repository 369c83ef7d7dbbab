//! One adapter for each agent host.

pub mod hermes;

pub const SETTINGS: &[&crate::config::Setting] = &[];
