//! Helps to write rules: drafts one from a sample, and checks rule files.

pub mod check;
pub mod draft;
