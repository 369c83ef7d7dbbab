//! The text of every rule file that a check looks at.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use squelch_engine::rule::{Layer, Rule};

use crate::config::context::Context;
use crate::library::PROJECT_FOLDER;
use crate::library::folder::{self, Folder};
use crate::library::layers::Layers;
use crate::library::trust::Trust;

pub struct Source {
    pub path: String,
    /// Its path below its layer's folder.
    pub name: String,
    pub layer: Layer,
    pub text: String,
    /// Whether findings about it are wanted. The other files are there to be checked against.
    pub checked: bool,
    pub trusted: bool,
}

pub struct Sources {
    /// The built-in files, then each layer's, then those that were named and lie in no layer.
    pub(super) groups: Vec<Vec<Source>>,
    /// Paths under check that cannot be read, and why.
    pub(super) unreadable: Vec<(String, String)>,
}

impl Sources {
    /// Puts under check the files at or below `paths`; with no paths, those of every layer above the built-in one.
    pub fn gather(context: &Context, paths: &[PathBuf], built_in: bool) -> anyhow::Result<Self> {
        let resolve = |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let named = paths.iter().map(resolve).collect::<anyhow::Result<Vec<_>>>()?;
        let is_checked = |path: &Path| {
            let is_named = |path: &Path| named.contains(&real(path));
            named.is_empty() || path.ancestors().any(is_named)
        };
        let embedded = squelch_rules::FILES.iter().map(|&(path, _, text, _)| Source {
            path: path.into(),
            name: path.into(),
            layer: Layer::BuiltIn,
            text: text.into(),
            checked: built_in,
            trusted: true,
        });
        let mut sources = Self { groups: vec![embedded.collect()], unreadable: Vec::new() };

        let layers = Layers::find(context);
        let trust = layers.trust.unwrap_or_default();
        let mut seen = std::collections::HashSet::new();
        for folder in &layers.folders {
            let group = sources.read(folder, is_checked, Some(&trust));
            sources.groups.push(group);
            seen.extend(folder.files.iter().map(|file| real(&file.path)));
        }

        let mut loose = Vec::new();
        for path in paths {
            let mut folder = Folder::named(layer_of(&located(path)), path);
            anyhow::ensure!(
                !folder.files.is_empty() || !folder.faults.is_empty(),
                "{} holds no .toml file",
                path.display()
            );
            folder.files.retain(|file| seen.insert(real(&file.path)));
            loose.extend(sources.read(&folder, |_| true, None));
        }
        sources.groups.push(loose);
        sources.unreadable.sort();
        sources.unreadable.dedup();
        Ok(sources)
    }

    pub fn under_check(&self) -> impl Iterator<Item = &Source> {
        self.groups.iter().flatten().filter(|source| source.checked)
    }

    /// The file that `rule` was parsed from, if it is under check.
    pub(super) fn checked(&self, rule: &Rule) -> Option<&Source> {
        self.under_check().find(|source| source.layer == rule.layer && source.path == rule.path)
    }

    fn read(&mut self, folder: &Folder, is_checked: impl Fn(&Path) -> bool, trust: Option<&Trust>) -> Vec<Source> {
        let mut faults = folder.faults.clone();
        let mut group = Vec::new();
        for file in &folder.files {
            match folder::read(&file.path) {
                Ok(text) => {
                    let (path, name) = (file.path.display().to_string(), folder.name_of(&file.path));
                    let checked = is_checked(&file.path);
                    let mut source = Source { path, name, layer: folder.layer, text, checked, trusted: true };
                    source.trusted = folder.layer != Layer::Project
                        || trust.is_none_or(|trust| trust.covers(&source.name, &source.text));
                    group.push(source);
                }
                Err(error) => faults.push((file.path.clone(), error.to_string())),
            }
        }
        let faults = faults.into_iter().filter(|(path, _)| is_checked(path));
        self.unreadable.extend(faults.map(|(path, error)| (path.display().to_string(), error)));
        group
    }
}

/// A file in any project's folder is held to a project's restrictions, wherever the check is run from.
fn layer_of(path: &Path) -> Layer {
    let rules = Path::new(PROJECT_FOLDER).join("rules");
    if path.ancestors().any(|folder| folder.ends_with(&rules)) { Layer::Project } else { Layer::RulesDir }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// Where a file's name is, even if it is a link to somewhere else.
fn located(path: &Path) -> PathBuf {
    match (path.parent().filter(|parent| parent.is_dir()), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => real(path),
    }
}
