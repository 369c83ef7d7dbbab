//! The `squelch` binary: commands, hosts, evidence and memory.
//!
//! This library exists for the binary's own tests and fuzz targets. Programs use `squelch-engine`.

pub mod authoring;
pub mod call;
mod clearing;
mod commands;
pub mod config;
pub mod conversation;
mod display;
pub mod envelope;
pub mod evidence;
pub mod golden;
pub mod guard;
pub mod hosts;
pub mod install;
pub mod library;
pub mod mcp;
pub mod memory;
pub mod noisegate;
pub mod pipeline;
pub mod recording;
mod render;
mod replay;
pub mod stats;
pub mod system;
pub mod transcript;
pub mod wrap;

pub use commands::main;
