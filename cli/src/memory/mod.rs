//! Scoped memory for Hermes, on an embedded database or an AgentMemory server.
//!
//! Hermes (`provider`), MCP and the command line each work out a `Caller` and use a `Store`, which masks secrets and
//! hands the work to the profile's backend.

pub mod embedded;
pub mod error;
pub mod identity;
mod mirror;
mod origin;
pub mod profile;
mod prompt;
mod provider;
pub mod record;
pub mod scope;
pub mod server;
pub mod setup;
pub mod store;
pub mod tools;
mod wizard;

pub use provider::Providers;

use crate::config::{Kind, Setting};

const REQUIRE_HTTPS_VARIABLE: &str = "AGENTMEMORY_REQUIRE_HTTPS";

pub const REQUIRE_HTTPS: Setting = Setting::new(
    "memory.require_https",
    Kind::Flag,
    "false",
    "Refuse plain HTTP to a memory server on another machine",
)
.also(&[REQUIRE_HTTPS_VARIABLE]);
pub const ALLOW_OTHER_IDENTITIES: Setting = Setting::new(
    "memory.allow_other_identities",
    Kind::Flag,
    "false",
    "Let a memory tool name another identity on a gateway or over MCP",
);
pub const MCP_BRIDGE: Setting = Setting::new(
    "memory.mcp_bridge",
    Kind::Flag,
    "false",
    "Offer an AgentMemory server's own, unscoped tools over MCP",
);

pub const SETTINGS: &[&Setting] = &[&REQUIRE_HTTPS, &ALLOW_OTHER_IDENTITIES, &MCP_BRIDGE];

/// The skills that the installer adds, each as its name and the text of its `SKILL.md`.
pub const SKILLS: &[(&str, &str)] = &[
    ("squelch-evidence", include_str!("skills/squelch-evidence.md")),
    ("squelch-memory", include_str!("skills/squelch-memory.md")),
];
