//! A host's settings file while it is being edited.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::edit::{self, Edit, EditError, KeyPath};
use super::json::{self, Dialect};
use super::plan::{Action, Plan};
use super::receipt::{Original, SettingsRecord};
use super::{disk, lines, toml, yaml};

#[derive(Clone, Copy)]
pub enum Syntax {
    Yaml,
    Json(Dialect),
    Toml,
    Lines,
}

impl Syntax {
    fn read(self, text: &str) -> Result<Value, EditError> {
        match self {
            Self::Yaml => yaml::read(text),
            Self::Json(dialect) => json::read(text, dialect),
            Self::Toml => toml::read(text),
            Self::Lines => Ok(lines::read(text)),
        }
    }

    fn apply(self, text: &str, edit: &Edit) -> Result<String, EditError> {
        match self {
            Self::Yaml => yaml::apply(text, edit),
            Self::Json(dialect) => json::apply(text, dialect, edit),
            Self::Toml => toml::apply(text, edit),
            Self::Lines => lines::apply(text, edit),
        }
    }
}

pub struct SettingsFile {
    path: PathBuf,
    syntax: Syntax,
    on_disk: Option<String>,
    /// `None` if there is to be no file.
    text: Option<String>,
    pub document: Value,
    /// A backup that has been put back and is no longer needed.
    restored_from: Option<PathBuf>,
}

impl SettingsFile {
    pub fn open(path: &Path, syntax: Syntax) -> anyhow::Result<Self> {
        let text = disk::read(path)?.map(String::from_utf8).transpose();
        let text = text.map_err(|_| left_alone(path, "it is not UTF-8 text; save it as UTF-8"))?;
        let document = syntax.read(text.as_deref().unwrap_or_default()).map_err(|error| left_alone(path, error))?;
        Ok(Self { path: path.into(), syntax, on_disk: text.clone(), text, document, restored_from: None })
    }

    pub fn get(&self, path: KeyPath) -> Option<&Value> {
        edit::lookup(&self.document, path)
    }

    pub fn has_byte_order_mark(&self) -> bool {
        self.text.as_deref().is_some_and(|text| !edit::split_bom(text).0.is_empty())
    }

    pub fn edit(&mut self, edit: &Edit) -> anyhow::Result<()> {
        let old = self.text.as_deref().unwrap_or_default();
        let by_hand =
            |error| left_alone(&self.path, format!("{error}. Fix that, or {edit} yourself, and run this again"));
        let new = self.syntax.apply(old, edit).map_err(by_hand)?;
        if new != old {
            self.document = self.syntax.read(&new)?;
            self.text = Some(new);
        }
        Ok(())
    }

    /// Edits, and notes what an uninstall has to put back.
    pub fn edit_recording(&mut self, edit: &Edit, record: &mut SettingsRecord) -> anyhow::Result<()> {
        let path = edit.path();
        let missing = (1..=path.len()).map(|depth| &path[..depth]).filter(|keys| self.get(keys).is_none());
        record.created.extend(missing.map(|keys| keys.join(".")));
        if let Edit::Set(_, value) = edit
            && let Some(old) = self.get(path).filter(|&old| old != value)
        {
            record.displaced.insert(path.join("."), old.clone());
        }
        self.edit(edit)
    }

    /// Gives a key back the value that the install overwrote, or else removes it.
    pub fn unset(&mut self, path: KeyPath, record: &SettingsRecord) -> anyhow::Result<()> {
        match record.displaced.get(&path.join(".")) {
            Some(old) => self.edit(&Edit::Set(path, old.clone())),
            None => self.edit(&Edit::Remove(path)),
        }
    }

    /// Removes the keys that the install created, where they are empty again.
    pub fn prune(&mut self, record: &SettingsRecord) -> anyhow::Result<()> {
        // A key sorts after its parent.
        for dotted in record.created.iter().rev() {
            let path: Vec<&str> = dotted.split('.').collect();
            let is_empty = match self.get(&path) {
                Some(Value::Array(items)) => items.is_empty(),
                Some(Value::Object(entries)) => entries.is_empty(),
                _ => false,
            };
            if is_empty {
                self.edit(&Edit::Remove(&path))?;
            }
        }
        Ok(())
    }

    /// Goes back to the very bytes from before the install, if nothing else has changed the file.
    pub fn restore(&mut self, record: &SettingsRecord) -> anyhow::Result<()> {
        if !self.is_as_written(record) {
            return Ok(());
        }
        match &record.original {
            Some(Original::Absent) => self.text = None,
            Some(Original::Backup { name, sha256 }) => {
                let backup = self.path.with_file_name(name);
                if let Some(bytes) = disk::read(&backup)?.filter(|bytes| disk::digest(bytes) == *sha256) {
                    self.text = Some(String::from_utf8(bytes)?);
                    self.restored_from = Some(backup);
                }
            }
            None => {}
        }
        self.document = self.syntax.read(self.text.as_deref().unwrap_or_default())?;
        Ok(())
    }

    /// Adds the backup and the write to `plan`, if there is any change.
    pub fn save(self, plan: &mut Plan, record: &mut SettingsRecord) -> anyhow::Result<()> {
        if self.text == self.on_disk {
            return Ok(());
        }
        if self.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(left_alone(&self.path, "it is read-only. Make it writable and run this again"));
        }
        let Some(after) = self.text.clone() else {
            // A link that had no target before the install keeps pointing at nothing.
            plan.remove(&std::fs::canonicalize(&self.path).with_context(|| self.path.display().to_string())?);
            return Ok(());
        };
        let original = match (&self.on_disk, &self.restored_from) {
            // A file that is as the last install wrote it was backed up then.
            (Some(text), None) if !self.is_as_written(record) => {
                let name = plan.back_up(&self.path, text.as_bytes()).file_name().unwrap_or_default().into();
                Some(Original::Backup { name, sha256: disk::digest(text.as_bytes()) })
            }
            (None, _) => Some(Original::Absent),
            (Some(_), _) => None,
        };
        if !self.is_as_written(record) {
            record.original = original.filter(|_| record.written.is_none());
        }
        record.written = Some(disk::digest(after.as_bytes()));
        let diff = changed_lines(self.on_disk.as_deref().unwrap_or_default(), &after);
        plan.push(&self.path, Action::Edit { before: self.on_disk, after, diff });
        self.restored_from.iter().for_each(|backup| plan.remove(backup));
        Ok(())
    }

    fn is_as_written(&self, record: &SettingsRecord) -> bool {
        record.written.is_some() && record.written == self.on_disk.as_ref().map(|text| disk::digest(text.as_bytes()))
    }
}

fn left_alone(path: &Path, reason: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("{} was left alone: {reason}", path.display())
}

/// A line of compact JSON can hold every setting, keys included, so a long line is not shown.
const MAX_SHOWN_LINE: usize = 200;

fn changed_lines(before: &str, after: &str) -> Vec<String> {
    let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let diff = TextDiff::from_slices(&before, &after);
    let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    let show = |line: &str| if line.len() > MAX_SHOWN_LINE { "(a long line)".into() } else { line.to_owned() };
    changes.map(|change| format!("{} {}", change.tag(), show(change.value()))).collect()
}
