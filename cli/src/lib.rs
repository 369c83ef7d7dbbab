//! The `squelch` binary: commands, hosts, evidence and memory.
//!
//! This library exists for the binary's own tests and fuzz targets. Programs use `squelch-engine`.

pub mod authoring;
pub mod call;
mod colour;
mod commands;
pub mod compaction;
pub mod config;
pub mod context;
pub mod conversation;
pub mod deadline;
mod doctor;
mod env_file;
pub mod envelope;
pub mod evidence;
#[cfg(unix)]
mod fork;
pub mod golden;
pub mod guard;
pub mod host_view;
pub mod hosts;
pub mod install;
pub mod installed;
pub mod library;
pub mod mcp;
pub mod memory;
pub mod noisegate;
pub mod pipeline;
pub mod private_fs;
mod program;
pub mod recording;
mod render;
mod replay;
pub mod settings;
#[cfg(unix)]
mod sigpipe;
pub mod spool;
pub mod stats;
pub mod text;
pub mod transcript;
mod wording;
pub mod wrap;

pub use commands::main;
