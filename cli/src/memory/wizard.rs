//! What `hermes memory setup` asks, and what becomes of the answers.

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Code, Result};
use super::profile::{PROJECT_NAME, Profile, SECRET};
use super::server::{DEFAULT_URL, Endpoint};
use super::setup::{self, BackendKind};
use crate::system::private_fs;

/// The answers that Squelch keeps. Hermes itself keeps the credential and the project's name.
#[derive(Debug, Deserialize)]
pub struct Answers {
    backend: Option<String>,
    url: Option<String>,
}

/// A broken configuration only loses its defaults, since the wizard is how a user mends it.
pub fn questions(profile: &Profile) -> Value {
    let backend = setup::in_force(profile).map_or(BackendKind::Embedded, |choice| choice.backend);
    let endpoint = Endpoint::of(profile).ok();
    let for_server = json!({"backend": BackendKind::Server});
    json!([
        {
            "key": "backend",
            "description": "Where memories are kept: a local file, or an AgentMemory server",
            "choices": BackendKind::value_variants(),
            "default": backend,
        },
        {
            "key": "url",
            "description": "AgentMemory server URL",
            "default": endpoint.as_ref().map_or(DEFAULT_URL, Endpoint::base),
            "when": for_server,
        },
        {
            "key": "secret",
            "description": "The server's bearer credential, if it has one",
            "secret": true,
            "env_var": SECRET,
            "when": for_server,
        },
        {"key": "project_name", "description": "Project name (blank to follow the workspace)", "env_var": PROJECT_NAME},
    ])
}

pub fn save(profile: &Profile, answers: &Answers) -> Result<()> {
    let unknown = |_| Code::InvalidArgument.because("backend must be embedded or server");
    let named =
        answers.backend.as_deref().map(|name| BackendKind::from_str(name, true)).transpose().map_err(unknown)?;
    let url = answers.url.as_deref().filter(|url| !url.trim().is_empty() && named != Some(BackendKind::Embedded));
    if let Some(url) = url {
        let (path, text) = (profile.server_file(), format!("{:#}\n", json!({"url": Endpoint::parse(url)?.base()})));
        private_fs::write(&path, text.as_bytes())
            .map_err(|error| Code::Storage.because(format!("cannot write {}: {error}", path.display())))?;
    }
    setup::choose_for(profile, None, named.or(url.map(|_| BackendKind::Server)))?.record()
}
