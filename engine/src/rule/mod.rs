//! The rule language: files as written, their validation, and the catalog that selects them.

mod catalog;
mod file;
mod problem;
mod summary;
mod text;

pub use catalog::{Catalog, Layer, Rule};
pub use file::{RuleFile, SCHEMA, When};
pub use problem::{Problem, Problems};
pub use summary::{Section, Summary};
pub use text::Text;
