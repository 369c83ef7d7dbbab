//! Scoped memory for Hermes, on an embedded database or an AgentMemory server.
//!
//! Hermes (`provider`), MCP and the command line each work out a `Caller` and use a `Store`, which masks secrets and
//! hands the work to the profile's backend.

pub mod caller;
pub mod checkup;
pub mod embedded;
pub mod error;
pub mod identity;
mod mirror;
mod origin;
pub mod profile;
mod prompt;
mod provider;
pub mod record;
mod relevance;
pub mod server;
pub mod setup;
pub mod store;
mod terms;
pub mod tools;
mod wizard;

pub use provider::Providers;

const REQUIRE_HTTPS_VARIABLE: &str = "AGENTMEMORY_REQUIRE_HTTPS";

/// The skills that the installer adds, each as its name and the text of its `SKILL.md`.
pub const SKILLS: &[(&str, &str)] = &[
    ("squelch-evidence", include_str!("skills/squelch-evidence.md")),
    ("squelch-memory", include_str!("skills/squelch-memory.md")),
];
