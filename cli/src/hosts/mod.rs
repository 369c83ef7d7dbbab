//! The agent hosts. Each is one folder behind the [`Host`] trait, and one line in [`ALL`].

mod ancestors;
pub mod claude_code;
pub mod codex;
mod copilot;
mod event;
mod event_loop;
mod gemini;
pub mod health;
pub mod hermes;
mod hook;
mod host;
mod host_files;
mod kilo;
mod openclaw;
mod opencode;
mod pi;
mod plugin;
#[cfg(unix)]
mod sandbox;
mod wrapping;

pub use event_loop::Events;
pub use host::{About, Host, Setup};

use crate::config::context::Context;

pub const ALL: &[&dyn Host] = &[
    &hermes::Hermes,
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::OPENCODE,
    &pi::PI,
    &copilot::Copilot,
    &kilo::KILO,
    &openclaw::OpenClaw,
];

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name)
}

/// `context`, then one for each other data folder that a host uses. A Hermes profile that was named stands alone.
pub fn data_places(context: &Context) -> Vec<Context> {
    let others = ALL.iter().filter(|_| context.profile.is_none()).flat_map(|host| host.data_places(context));
    std::iter::once(context.clone()).chain(others).collect()
}
