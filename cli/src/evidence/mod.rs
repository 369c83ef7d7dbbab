//! Keeps the full text of what was cut, and finds lines in it again.

pub mod tools;

pub const SETTINGS: &[&crate::config::Setting] = &[];
