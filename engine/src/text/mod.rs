//! What can be read from text without any rule: its lines, their wording, the places they name, and JSON.

pub mod ansi;
pub mod json;
pub(crate) mod lines;
mod place;
pub(crate) mod template;
pub(crate) mod tokens;

pub(crate) use place::has_extension;
pub use place::{Notation, Number, Place};
