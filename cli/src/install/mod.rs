//! Installs Squelch into a host, and takes it out again.

mod disk;
pub mod edit;
mod files;
pub mod hermes;
pub mod hermes_home;
pub mod json;
mod plan;
mod receipt;
pub mod settings;
pub mod yaml;

pub use plan::Plan;
