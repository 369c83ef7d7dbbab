//! Tests of the whole binary. They share one executable, because linking many is slow.

pub mod support;

mod authoring;
mod clearing;
mod config;
mod envelope;
mod evidence;
mod explain;
mod goldens;
mod guard;
mod help;
mod hermes_hook;
mod hosts;
mod install;
mod memory;
mod owner;
mod pipeline;
mod recording;
mod reduce;
mod replay;
mod rewrite;
mod wrap;
