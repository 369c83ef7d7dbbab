//! The user's `config.toml`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::mistake::Mistake;

/// The newest `schema` of `config.toml` that this release reads. A file without the key has schema 1.
const SCHEMA: i64 = 1;

/// By their whole keys, such as `hosts.evidence`.
type Values = BTreeMap<String, Value>;

#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    pub path: Option<PathBuf>,
    /// Why it is not known what the user has allowed, if it is not.
    error: Option<String>,
    /// The mistakes that can safely be passed over.
    pub ignored: Vec<String>,
    values: Values,
}

impl ConfigFile {
    pub(crate) fn load(folder: Option<PathBuf>) -> Self {
        let Some(path) = folder.map(|folder| folder.join("config.toml")) else { return Self::default() };
        let values = match read(&path).map_err(|error| error.to_string()).and_then(|text| parse(&text)) {
            Ok(values) => values,
            Err(error) => return Self { path: Some(path), error: Some(error), ..Self::default() },
        };
        let mistakes = values.iter().filter_map(|(key, value)| Mistake::find(key, value));
        let (harmless, grave): (Vec<_>, Vec<_>) = mistakes.partition(|mistake| mistake.is_harmless);
        let texts = |mistakes: Vec<Mistake>| mistakes.into_iter().map(|mistake| mistake.text).collect::<Vec<_>>();
        let error = (!grave.is_empty()).then(|| texts(grave).join("; "));
        Self { path: Some(path), error, ignored: texts(harmless), values }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.values.get(key)
    }

    /// The file may forbid what the defaults allow, so while it is broken nothing is changed, stored or expired.
    pub fn is_broken(&self) -> bool {
        self.error.is_some()
    }

    /// What the user must be told while the file is broken.
    pub fn warning(&self) -> Option<String> {
        let (path, error) = (self.path.as_ref()?.display(), self.error.as_ref()?);
        Some(format!("nothing is changed or stored until {path} is fixed: {error}"))
    }
}

/// A file that was never written is empty. One behind a link that leads nowhere was written, and is missing.
fn read(path: &Path) -> io::Result<String> {
    match crate::system::text::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            match path.ancestors().find(|step| step.symlink_metadata().is_ok()).filter(|step| !step.exists()) {
                Some(link) => Err(io::Error::other(format!("the link {} leads nowhere", link.display()))),
                None => Ok(String::new()),
            }
        }
        text => text,
    }
}

fn parse(text: &str) -> Result<Values, String> {
    let mut table: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        format!("line {}: {}", line + 1, error.message())
    })?;
    match table.remove("schema") {
        None | Some(Value::Integer(..=SCHEMA)) => Ok(flattened("", table).into_iter().collect()),
        Some(Value::Integer(schema)) => Err(format!("schema {schema} needs a newer Squelch; this one reads {SCHEMA}")),
        Some(other) => Err(format!("schema = {other} is not a whole number")),
    }
}

fn flattened(prefix: &str, table: Table) -> Vec<(String, Value)> {
    let entries = table.into_iter().flat_map(|(name, value)| match value {
        Value::Table(inner) => flattened(&format!("{prefix}{name}."), inner),
        // That is how a setting is left unset, in a variable too.
        Value::String(text) if text.is_empty() => Vec::new(),
        value => vec![(format!("{prefix}{name}"), value)],
    });
    entries.collect()
}
