//! Which backend a profile uses. The choice is recorded once, so that later changes never swap it silently.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::embedded::Embedded;
use super::error::{Code, Result};
use super::profile::Profile;
use super::server::Endpoint;
use crate::config::context::Context;
use crate::system::state::{StateFile, Unreadable, Versioned};

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    schema: u64,
    backend: BackendKind,
}

impl Versioned for Stored {
    const VERSION_KEY: &str = "schema";
    const VERSION: u64 = 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum BackendKind {
    /// A SQLite file in the profile's data folder
    Embedded,
    /// An AgentMemory server
    Server,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Requested,
    Recorded,
    FormerProvider,
    ServerConfigured,
    Default,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub backend: BackendKind,
    reason: Reason,
    file: PathBuf,
}

impl Choice {
    pub fn describe(&self) -> String {
        let backend = match self.backend {
            BackendKind::Embedded => "the embedded backend",
            BackendKind::Server => "an AgentMemory server",
        };
        let reason = match self.reason {
            Reason::Requested => "as requested",
            Reason::Recorded => "as chosen at set-up",
            Reason::FormerProvider => "because this profile used the agentmemory provider",
            Reason::ServerConfigured => "because this profile has a server configured",
            Reason::Default => "the default",
        };
        format!("{backend} ({reason})")
    }

    pub fn save(&self) -> anyhow::Result<()> {
        Ok(self.record()?)
    }

    pub(super) fn record(&self) -> Result<()> {
        if self.reason == Reason::Recorded {
            return Ok(());
        }
        StateFile::at(&self.file)
            .save(&Stored { schema: Stored::VERSION, backend: self.backend })
            .map_err(|error| Code::Storage.because(format!("cannot write {}: {error}", self.file.display())))
    }
}

/// The backend for the profile in `context`. Nothing is written until the choice is saved.
pub fn choose(
    context: &Context,
    previous_provider: Option<&str>,
    requested: Option<BackendKind>,
) -> anyhow::Result<Choice> {
    Ok(choose_for(&Profile::outside_hermes(context)?, previous_provider, requested)?)
}

/// The backend in force, and where it is.
pub(super) fn summary(profile: &Profile) -> Result<String> {
    Ok(match in_force(profile)?.backend {
        BackendKind::Embedded => format!("embedded, in {}", Embedded::new(&profile.data_dir()).path().display()),
        BackendKind::Server => format!("an AgentMemory server at {}", Endpoint::of(profile)?.base()),
    })
}

/// The recorded choice, or for a profile that was never set up, the one that set-up would make.
pub(super) fn in_force(profile: &Profile) -> Result<Choice> {
    let provider = if file(profile).exists() { None } else { selected_provider(profile) };
    choose_for(profile, provider.as_deref(), None)
}

fn selected_provider(profile: &Profile) -> Option<String> {
    let config = crate::system::text::read(&profile.home.join("config.yaml")).ok()?;
    let documents = yaml_rust2::YamlLoader::load_from_str(&config).ok()?;
    documents.first()?["memory"]["provider"].as_str().map(String::from)
}

pub(super) fn choose_for(
    profile: &Profile,
    previous_provider: Option<&str>,
    requested: Option<BackendKind>,
) -> Result<Choice> {
    let (backend, reason) = if let Some(backend) = requested {
        (backend, Reason::Requested)
    } else if let Some(backend) = recorded(profile)? {
        (backend, Reason::Recorded)
    } else if previous_provider == Some("agentmemory") {
        (BackendKind::Server, Reason::FormerProvider)
    } else if profile.configured_url()?.is_some() {
        (BackendKind::Server, Reason::ServerConfigured)
    } else {
        (BackendKind::Embedded, Reason::Default)
    };
    Ok(Choice { backend, reason, file: file(profile) })
}

/// `None` if the profile has never been set up or written to.
pub fn recorded(profile: &Profile) -> Result<Option<BackendKind>> {
    let path = file(profile);
    let stored = StateFile::at(&path).load::<Stored>().map_err(|error| {
        let is_damaged = matches!(error, Unreadable::Damaged(_));
        let advice = if is_damaged { "; choose the backend again with `hermes memory setup`" } else { "" };
        Code::InvalidConfiguration.because(format!("{}: {error}{advice}", path.display()))
    })?;
    Ok(stored.map(|stored| stored.backend))
}

fn file(profile: &Profile) -> PathBuf {
    profile.data_dir().join("memory.json")
}
