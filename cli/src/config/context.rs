//! Everything that a call takes from its surroundings, in one value that a hook can vary per event.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use once_cell::sync::OnceCell;
use squelch_engine::Spelling;
use squelch_engine::rule::Layer;

use crate::config::installed;
use crate::config::{ConfigFile, Ignored, Resolved, Setting, Source, Value, keys};

#[derive(Clone, Debug, Default)]
pub struct Context {
    /// It depends on the name under which the binary was started.
    pub spelling: Spelling,
    /// The Hermes home whose profile owns the data, if the call is made for one.
    pub profile: Option<PathBuf>,
    /// A folder of rules that overrides all others.
    pub rules_dir: Option<PathBuf>,
    /// A layer of rules that does not load, where a result must not depend on it.
    pub skipped_layer: Option<Layer>,
    /// The folder in which the agent works, where it differs from this process's.
    pub cwd: Option<PathBuf>,
    /// Variables that differ from this process's; `None` hides one.
    pub vars: BTreeMap<String, Option<String>>,
    /// Whether not even a cache may be written.
    pub is_read_only: bool,
    pub(crate) config_file: OnceCell<ConfigFile>,
}

impl Context {
    pub fn program(&self) -> &'static str {
        self.spelling.program()
    }

    /// An environment variable; an empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        let value = self.vars.get(name).cloned().unwrap_or_else(|| std::env::var(name).ok());
        value.filter(|value| !value.is_empty())
    }

    pub fn current_dir(&self) -> Option<PathBuf> {
        self.cwd.clone().or_else(|| std::env::current_dir().ok())
    }

    /// The same surroundings, for an agent that works in `folder`.
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { cwd: Some(folder.into()), ..self.clone() }
    }

    pub fn without_layer(&self, skipped_layer: Option<Layer>) -> Self {
        Self { skipped_layer, ..self.clone() }
    }

    /// The root of the repository that holds the working folder, or else that folder.
    pub fn project_dir(&self) -> Option<PathBuf> {
        self.repository().or_else(|| self.current_dir().map(|folder| folder.canonicalize().unwrap_or(folder)))
    }

    pub fn repository(&self) -> Option<PathBuf> {
        // Codex's sandbox leaves an empty `.git` in folders such as `/tmp`.
        let is_root = |folder: &&Path| [".git/HEAD", ".git"].iter().any(|name| folder.join(name).is_file());
        self.current_dir()?.canonicalize().ok()?.ancestors().find(is_root).map(PathBuf::from)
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
        Some(etcetera::choose_base_strategy().ok().filter(|_| !self.is_read_only)?.cache_dir().join("squelch"))
    }

    /// Holds evidence, statistics, incidents and memory. It may not exist yet.
    pub fn data_dir(&self) -> Option<PathBuf> {
        match &self.profile {
            Some(home) => Some(profile_data_dir(home)),
            None => self.path(&keys::DATA_DIR).or_else(|| self.user_data_dir()),
        }
    }

    /// The user's own data folder, whichever profile is active. An installed copy keeps to the one that it lies in, so
    /// a command that changes `HOME` or `XDG_DATA_HOME` does not move the store.
    pub fn user_data_dir(&self) -> Option<PathBuf> {
        let usual = etcetera::choose_base_strategy().ok().map(|folders| folders.data_dir().join("squelch"));
        let is_elsewhere =
            |own: &PathBuf| usual.as_ref().and_then(|usual| usual.canonicalize().ok()).as_ref() != Some(own);
        installed::own_data_dir().filter(is_elsewhere).or(usual)
    }

    /// The same surroundings, with the strings in a host's table of variables.
    pub fn with_variables(&self, table: &serde_json::Value) -> Self {
        let mut context = self.clone();
        let pairs = table.as_object().into_iter().flatten();
        context.vars.extend(pairs.filter_map(|(name, value)| Some((name.clone(), Some(value.as_str()?.into())))));
        context
    }

    /// The same surroundings, with every setting at its default.
    pub fn without_settings(&self) -> Self {
        let names = keys::ALL.iter().flat_map(|setting| setting.variables());
        Self {
            vars: names.map(|name| (name, None)).collect(),
            config_file: ConfigFile::default().into(),
            ..Self::default()
        }
    }

    /// `config.toml`, read once per context.
    pub fn config_file(&self) -> &ConfigFile {
        self.config_file.get_or_init(|| ConfigFile::load(self.config_dir()))
    }

    /// A setting's value, where it came from, and the invalid variables that were passed over.
    pub fn resolve(&self, setting: &Setting) -> Resolved {
        let mut ignored = Vec::new();
        for (variable, raw) in setting.variables().filter_map(|name| self.var(&name).map(|raw| (name, raw))) {
            match setting.kind.parse(&raw) {
                Some(value) => return Resolved { value, source: Source::Variable(variable), ignored },
                None => ignored.push(Ignored { variable, raw, expected: setting.kind.expected() }),
            }
        }
        let (value, source) = match self.config_file().get(setting.key).and_then(|value| setting.kind.convert(value)) {
            Some(value) => (value, Source::File),
            None => (setting.kind.parse(setting.default).unwrap_or(Value::Unset), Source::Default),
        };
        Resolved { value, source, ignored }
    }

    pub fn flag(&self, setting: &Setting) -> bool {
        self.resolve(setting).value == Value::Flag(true)
    }

    /// `None` if the setting is unset and has no default.
    pub fn number(&self, setting: &Setting) -> Option<u64> {
        if let Value::Number(number) = self.resolve(setting).value { Some(number) } else { None }
    }

    /// `None` if the setting is unset and has no default.
    pub fn text(&self, setting: &Setting) -> Option<String> {
        if let Value::Text(text) = self.resolve(setting).value { Some(text) } else { None }
    }

    pub fn list(&self, setting: &Setting) -> Vec<String> {
        if let Value::List(items) = self.resolve(setting).value { items } else { Vec::new() }
    }

    /// A text setting as a path, with a leading `~/` expanded.
    pub fn path(&self, setting: &Setting) -> Option<PathBuf> {
        let text = self.text(setting)?;
        match text.strip_prefix("~/") {
            Some(rest) => Some(self.home_dir()?.join(rest)),
            None => Some(text.into()),
        }
    }

    /// A timeout. Nothing could meet one of zero, so that stands for the default.
    pub fn duration(&self, setting: &Setting) -> Duration {
        let millis = self.number(setting).filter(|&millis| millis > 0).or_else(|| setting.default.parse().ok());
        Duration::from_millis(millis.unwrap_or_default())
    }
}

/// Where a Hermes profile keeps Squelch's data.
pub fn profile_data_dir(hermes_home: &Path) -> PathBuf {
    hermes_home.join("plugin-data").join("squelch")
}
