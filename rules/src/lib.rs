//! The rule files that Squelch ships with.
//!
//! Pass [`FILES`] to `squelch_engine::Catalog::embedded`.

/// Each file's path, summary, text and MessagePack form, in path order.
pub static FILES: &[(&str, &str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
