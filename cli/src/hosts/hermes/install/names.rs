//! Squelch's places in Hermes' `config.yaml`.

use crate::install::edit::KeyPath;

/// The name of the plugin, of the memory provider and of the MCP entry.
pub const NAME: &str = "squelch";
pub const ENABLED: KeyPath = &["plugins", "enabled"];
pub const DISABLED: KeyPath = &["plugins", "disabled"];
pub const PROVIDER: KeyPath = &["memory", "provider"];
pub const MCP_ENTRY: KeyPath = &["mcp_servers", NAME];
