//! The user's `config.toml`.

use std::io::ErrorKind;
use std::path::PathBuf;

use toml::{Table, Value};

/// The newest `schema` of `config.toml` that this release reads. A file without the key has schema 1.
const SCHEMA: i64 = 1;

#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    pub path: Option<PathBuf>,
    /// Why the file is not used, if it exists and is not.
    pub error: Option<String>,
    table: Table,
}

impl ConfigFile {
    pub(crate) fn load(folder: Option<PathBuf>) -> Self {
        let Some(path) = folder.map(|folder| folder.join("config.toml")) else { return Self::default() };
        let table = match crate::text::read(&path) {
            Ok(text) => parse(&text),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Table::new()),
            Err(error) => Err(error.to_string()),
        };
        Self { path: Some(path), error: table.as_ref().err().cloned(), table: table.unwrap_or_default() }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        match key.split_once('.') {
            Some((table, key)) => self.table.get(table)?.get(key),
            None => self.table.get(key),
        }
    }

    /// Why the file is not used, if it exists and is not.
    pub fn warning(&self) -> Option<String> {
        Some(format!("skipped {}: {}", self.path.as_ref()?.display(), self.error.as_ref()?))
    }

    /// Keys that name no setting, which are most likely typos.
    pub fn unknown_keys(&self) -> Vec<String> {
        let keys = self.table.iter().flat_map(|(name, value)| match value {
            Value::Table(table) => table.keys().map(|key| format!("{name}.{key}")).collect(),
            _ => vec![name.clone()],
        });
        keys.filter(|key| key != "schema" && !super::keys::ALL.iter().any(|setting| setting.key == key)).collect()
    }
}

fn parse(text: &str) -> Result<Table, String> {
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        format!("line {}: {}", line + 1, error.message())
    })?;
    match table.get("schema").and_then(Value::as_integer) {
        Some(schema) if schema > SCHEMA => {
            Err(format!("schema {schema} needs a newer Squelch; this one reads {SCHEMA}"))
        }
        _ => Ok(table),
    }
}
