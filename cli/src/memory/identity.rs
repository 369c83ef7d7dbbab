//! Identities and session ids. They equal those of AgentMemory's Hermes provider, so a user who switches keeps their
//! memories.

use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::error::{Code, Error};

/// Platforms on which the only user is the profile's owner. Every other is a gateway.
const LOCAL_PLATFORMS: [&str; 5] = ["cli", "oneshot", "tui", "desktop", "acp"];

/// Whose memories a call may touch: one project and one identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub project: String,
    pub agent_id: String,
}

impl Scope {
    pub(super) fn lacks(&self, id: &str) -> Error {
        Code::NotFound.because(format!("this identity has no memory {id} in project {}", self.project))
    }
}

pub fn is_local(platform: &str) -> bool {
    LOCAL_PLATFORMS.contains(&platform)
}

/// `None` for a gateway turn without an author.
pub fn agent_id(home: &Path, platform: &str, author: Option<&str>) -> Option<String> {
    let (platform, author) = match author.map(str::trim).filter(|author| !author.is_empty()) {
        Some(author) => (platform, author),
        None if is_local(platform) => ("local", ""),
        None => return None,
    };
    Some(format!("hermes-{}", &digest(&[&home.to_string_lossy(), platform, author])[..32]))
}

pub fn session_id(home: &Path, agent_id: &str, hermes_session: &str) -> String {
    format!("hermes-{}", digest(&[&home.to_string_lossy(), agent_id, hermes_session]))
}

/// The SHA-256, in hex, of the list as Python's `json.dumps` prints it.
pub fn digest(items: &[&str]) -> String {
    let quoted: Vec<String> = items.iter().map(|&item| serde_json::Value::from(item).to_string()).collect();
    let mut ascii = String::new();
    for unit in format!("[{}]", quoted.join(", ")).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte < 0x7f => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    Sha256::digest(ascii).iter().map(|byte| format!("{byte:02x}")).collect()
}
