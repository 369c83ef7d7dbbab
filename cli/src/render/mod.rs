//! The renderings of a result other than plain text.

pub mod explanation;
pub mod json;
pub mod report;
