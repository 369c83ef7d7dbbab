//! Settings. Each comes from a variable, else from `config.toml`, else from its default.

pub mod context;
pub mod env_file;
mod file;
pub mod installed;
pub mod keys;
mod mistake;
mod setting;

pub use file::ConfigFile;
pub use setting::{Ignored, Kind, Resolved, Setting, Source, Value};
