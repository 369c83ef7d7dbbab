//! Installs Squelch into a host, and takes it out again.

mod disk;
pub mod doctor;
pub mod edit;
mod files;
pub mod hermes;
pub mod hermes_home;
pub mod hooks;
pub mod json;
mod notes;
mod plan;
mod receipt;
mod settings;
pub mod yaml;

pub use plan::Plan;
