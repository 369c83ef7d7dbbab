//! Everything that a call takes from its surroundings, in one value that a hook can vary per event.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use once_cell::sync::OnceCell;
use squelch_engine::Brand;

use crate::config::{self, ConfigFile};

#[derive(Clone, Debug, Default)]
pub struct Context {
    /// `Noisegate` when the binary was invoked under that name.
    pub brand: Brand,
    /// The Hermes home whose profile owns the data, if the call is made for one.
    pub profile: Option<PathBuf>,
    /// A folder of rules that overrides all others.
    pub rules_dir: Option<PathBuf>,
    /// The folder in which the agent works, where it differs from this process's.
    pub cwd: Option<PathBuf>,
    /// Variables that differ from this process's; `None` hides one.
    pub vars: BTreeMap<String, Option<String>>,
    pub(crate) config_file: OnceCell<ConfigFile>,
}

impl Context {
    /// An environment variable; an empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        let value = self.vars.get(name).cloned().unwrap_or_else(|| std::env::var(name).ok());
        value.filter(|value| !value.is_empty())
    }

    pub fn current_dir(&self) -> Option<PathBuf> {
        self.cwd.clone().or_else(|| std::env::current_dir().ok())
    }

    pub fn home_dir(&self) -> Option<PathBuf> {
        etcetera::home_dir().ok()
    }

    /// Holds `config.toml` and `rules/`.
    pub fn config_dir(&self) -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.config_dir().join("squelch"))
    }

    /// Holds only what can be rebuilt.
    pub fn cache_dir(&self) -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("squelch"))
    }

    /// Holds evidence, statistics, incidents and memory. It may not exist yet.
    pub fn data_dir(&self) -> Option<PathBuf> {
        match &self.profile {
            Some(home) => Some(profile_data_dir(home)),
            None => self.path(&config::DATA_DIR).or_else(|| self.user_data_dir()),
        }
    }

    /// The user's own data folder, whichever profile is active.
    pub fn user_data_dir(&self) -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.data_dir().join("squelch"))
    }
}

/// Where a Hermes profile keeps Squelch's data.
pub fn profile_data_dir(hermes_home: &Path) -> PathBuf {
    hermes_home.join("plugin-data").join("squelch")
}
