//! What every host's installer is made of: planned changes, edits of settings files, receipts and checks.

pub mod checkup;
mod choices;
pub mod disk;
pub mod edit;
pub mod files;
pub mod hooks;
mod installation;
pub mod json;
pub mod lines;
mod plan;
pub mod program;
pub mod receipt;
pub mod rivals;
pub mod settings;
mod toml;
pub mod yaml;

pub use choices::Choices;
pub use installation::{Installation, effects_note};
pub use plan::Plan;
