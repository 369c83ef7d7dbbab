//! A Hermes profile: its home, and the variables in its secret scope.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::error::{Code, Result};
use crate::config::context::{Context, profile_data_dir};
use crate::config::env_file;
use crate::system::text;

pub const URL: &str = "AGENTMEMORY_URL";
pub const SECRET: &str = "AGENTMEMORY_SECRET";
pub const PROJECT_NAME: &str = "AGENTMEMORY_PROJECT_NAME";
pub const AGENT_ID: &str = "AGENTMEMORY_AGENT_ID";
pub const VARIABLES: [&str; 4] = [URL, SECRET, PROJECT_NAME, AGENT_ID];

/// It has no `Debug`, because it holds a credential.
#[derive(Clone)]
pub struct Profile {
    /// With `~` and symlinks resolved, since identities begin as hashes of it.
    pub home: PathBuf,
    variables: BTreeMap<String, String>,
}

impl Profile {
    /// With the variables that Hermes resolved.
    pub fn new(context: &Context, variables: BTreeMap<String, String>) -> Result<Self> {
        let named = context.profile.clone().or_else(|| context.var("HERMES_HOME").map(PathBuf::from));
        let home = resolve(context, &named.unwrap_or_else(|| "~/.hermes".into()))?;
        Ok(Self { home, variables })
    }

    /// Outside Hermes, its secret scope is rebuilt as it builds it: the profile's `.env` over the environment.
    pub fn outside_hermes(context: &Context) -> Result<Self> {
        let inherited = VARIABLES.iter().filter_map(|&name| Some((name.into(), context.var(name)?)));
        let mut profile = Self::new(context, inherited.collect())?;
        let text = read_optional(&profile.home.join(".env"))?.unwrap_or_default();
        profile.variables.extend(env_file::assignments(&text).filter(|(name, _)| VARIABLES.contains(&name.as_str())));
        Ok(profile)
    }

    /// A blank value counts as unset, and so does a `${…}` placeholder that nothing filled in.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(name)?.trim();
        let is_placeholder = value.starts_with("${") && value.ends_with('}');
        (!value.is_empty() && !is_placeholder).then_some(value)
    }

    pub fn data_dir(&self) -> PathBuf {
        profile_data_dir(&self.home)
    }

    pub fn server_file(&self) -> PathBuf {
        self.home.join("agentmemory.json")
    }

    /// The server's address as the user wrote it, if they did.
    pub fn configured_url(&self) -> Result<Option<String>> {
        if let Some(url) = self.variable(URL) {
            return Ok(Some(url.into()));
        }
        let path = self.server_file();
        let Some(text) = read_optional(&path)?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        let invalid = |why: String| Code::InvalidConfiguration.because(format!("{}: {why}", path.display()));
        let file: serde_json::Map<String, Value> = serde_json::from_str(&text)
            .map_err(|error| invalid(format!("not a JSON object ({:?})", error.classify())))?;
        match file.get("url") {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(url)) => Ok(Some(url.trim().to_owned()).filter(|url| !url.is_empty())),
            Some(_) => Err(invalid("`url` must be a string".into())),
        }
    }
}

/// A file's text, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    match text::read(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Code::InvalidConfiguration.because(format!("cannot read {}: {error}", path.display()))),
    }
}

/// Does what Python's `Path.expanduser().resolve()` does, also for a path that does not exist yet.
pub fn resolve(context: &Context, path: &Path) -> Result<PathBuf> {
    let absolute = match path.strip_prefix("~") {
        Ok(rest) => context.home_dir().map(|home| home.join(rest)),
        Err(_) => std::path::absolute(path).ok(),
    };
    let unknown = || Code::InvalidConfiguration.because(format!("cannot tell where {} is", path.display()));
    let mut resolved = PathBuf::new();
    for component in absolute.ok_or_else(unknown)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
        if matches!(component, Component::Normal(_)) {
            resolved = resolved.canonicalize().map_or(resolved, without_verbatim_prefix);
        }
    }
    Ok(resolved)
}

/// Windows' canonical paths start with `\\?\`, and Python's do not.
fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(rest) => rest.strip_prefix(r"UNC\").map_or_else(|| rest.into(), |share| format!(r"\\{share}").into()),
        None => path,
    }
}
