//! The rule language: files as written, their validation, and the catalog that selects them.

mod catalog;
pub(crate) mod compiled;
mod file;

mod lines;
pub(crate) mod pattern;
mod problem;
mod summary;
mod text;
mod uses;
mod walker;

pub use catalog::{Catalog, Layer, Rule};
pub use file::{Exit, MIN_SNIFF_BYTES, RuleFile, SCHEMA, When};
pub use lines::{Budget, Budgets, Keep, LineRole, LineRule, MAX_CONTEXT, Situation, Words};
pub use problem::{Problem, Problems};
pub use summary::{Section, Summary};
pub use text::{Text, Texts};

/// The id of the rule that applies to every output.
pub const GENERIC: &str = "generic";
