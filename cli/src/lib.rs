//! The `squelch` binary: commands, host adapters, evidence and memory.
//!
//! This library exists for the binary's own tests and fuzz targets. Programs use `squelch-engine`.

mod colour;
mod commands;
pub mod config;
pub mod context;
mod env_file;
pub mod envelope;
pub mod evidence;
pub mod golden;
pub mod guard;
pub mod hosts;
pub mod install;
pub mod library;
pub mod mcp;
pub mod memory;
pub mod pipeline;
pub mod private_fs;
pub mod stats;
pub mod text_file;
pub mod wrap;

pub use commands::main;
