//! The rule language: files as written, their validation, and the catalog that selects them.

mod argv;
pub(crate) mod automaton;
mod catalog;
pub(crate) mod compiled;
mod file;
mod glob;
mod lines;
pub(crate) mod pattern;
mod protect;
mod rewrite;
pub(crate) mod secret;
mod text;
mod tools;
mod wrapper;

pub use argv::ArgvPattern;
pub(crate) use argv::is_option;
pub use catalog::{Catalog, Layer, Rule};
pub use file::{Exit, MIN_SNIFF_BYTES, RuleFile, SCHEMA, When};
pub(crate) use glob::any_matches;
use glob::check_glob;
pub use glob::word_matches;
pub use lines::{Budget, Budgets, Keep, LineRole, LineRule, MAX_CONTEXT, Situation, Words};
pub use protect::Protect;
pub(crate) use protect::{AtLean, Shape, WhenLarge};
pub use rewrite::Rewrite;
pub use secret::Secret;
pub use squelch_gate::{Section, Summary};
pub use text::{Problem, Problems, Text, Texts};
pub(crate) use tools::ToolFields;
pub use tools::{Clear, Tools};
pub(crate) use wrapper::Runs;
pub use wrapper::Wrapper;

/// The id of the rule that applies to every output.
pub const GENERIC: &str = "generic";
