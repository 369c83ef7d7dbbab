//! What every host's installer is made of: planned changes, edits of settings files, receipts and checks.

pub mod checkup;
pub mod disk;
pub mod edit;
pub mod files;
pub mod hooks;
mod installation;
pub mod json;
mod level;
pub mod lines;
mod plan;
pub mod program;
pub mod receipt;
pub mod rivals;
pub mod settings;
mod toml;
pub mod yaml;

pub use installation::{Installation, effects_note};
pub use level::set_level;
pub use plan::Plan;
