//! One adapter for each agent host.

mod adapter;
mod claude_code;
mod claude_code_permissions;
mod codex;
mod codex_permissions;
mod codex_transcript;
mod event;
mod gemini;
pub mod hermes;

pub use adapter::{Adapter, Hook};

use crate::config::{Kind, Setting};

const TIMEOUT: Setting = Setting::new(
    "hosts.timeout_ms",
    Kind::Number,
    "10000",
    "How long a hook of Claude Code, Codex or Gemini CLI may take before the original output stands",
);

const EVIDENCE: Setting = Setting::new(
    "hosts.evidence",
    Kind::Flag,
    "true",
    "Keep the redacted full text of what the hooks of Claude Code, Codex and Gemini CLI cut",
);

pub const SETTINGS: &[&Setting] = &[&TIMEOUT, &EVIDENCE];

/// The hosts that run a command for each hook. Hermes loads a plugin instead.
pub const ADAPTERS: [&Adapter; 3] = [&claude_code::ADAPTER, &codex::ADAPTER, &gemini::ADAPTER];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Hermes,
    ClaudeCode,
    Codex,
    Gemini,
}

impl Host {
    pub fn adapter(self) -> Option<&'static Adapter> {
        ADAPTERS.into_iter().find(|adapter| adapter.host == self)
    }
}
