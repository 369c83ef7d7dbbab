//! The rule files that Squelch ships with.
//!
//! Pass [`FILES`] to `squelch_engine::Catalog::embedded`.

/// A file's path, summary, text, and in MessagePack its content and its patterns' gates.
pub type File = (&'static str, &'static str, &'static str, [&'static [u8]; 2]);

/// In path order.
pub static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
