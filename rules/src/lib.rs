//! The rule files that Squelch ships with.
//!
//! Pass [`FILES`] to `squelch_engine::Catalog::embedded`.

/// Each file's path, summary and text, in path order.
pub static FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
