//! Settings. Each comes from a variable, else from `config.toml`, else from its default.

mod file;
pub mod keys;
mod mistake;
mod setting;

pub use file::ConfigFile;
pub use setting::{Ignored, Kind, Resolved, Setting, Source, Value};
