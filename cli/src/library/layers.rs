//! Finds the folders that lie over the built-in rules.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use squelch_engine::rule::Layer;

use super::folder::Folder;
use super::trust::Trust;
use crate::config::context::Context;

pub struct Layers {
    /// In layer order.
    pub folders: Vec<Folder>,
    /// What the user has trusted in the project's folder, or why that is not known.
    pub trust: Result<Trust, String>,
}

impl Layers {
    pub fn find(context: &Context) -> Self {
        let named = context.rules_dir.clone().or_else(|| context.path(&crate::config::keys::RULES_DIR));
        // A folder that is also named outright is loaded once, in the higher layer.
        let unnamed = |path: &PathBuf| !named.as_ref().is_some_and(|named| is_same(named, path));
        let user = user_folder(context).filter(|path| path.exists()).filter(unnamed);
        let project = super::project_folder(context).filter(unnamed);
        let trust = project.as_ref().map_or(Ok(Trust::default()), |folder| Trust::read(context, folder));
        let folders = [(Layer::User, user), (Layer::Project, project), (Layer::RulesDir, named)];
        let folders = folders.into_iter().filter(|(layer, _)| Some(*layer) != context.skipped_layer);
        Self {
            folders: folders.filter_map(|(layer, path)| Some(Folder::list(layer, path?))).collect(),
            trust: trust.map_err(|error| format!("{error:#}")),
        }
    }

    /// Equal for two findings only if they load the same rules. `None` just after an edit.
    pub fn state(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for folder in &self.folders {
            (folder.layer as u8, &folder.path, &folder.faults).hash(&mut hasher);
            for file in &folder.files {
                (file.path.as_os_str(), file.stamp?).hash(&mut hasher);
            }
        }
        self.trust.hash(&mut hasher);
        Some(hasher.finish())
    }
}

/// The user's own rules. The folder may not exist yet.
pub fn user_folder(context: &Context) -> Option<PathBuf> {
    Some(context.config_dir()?.join("rules"))
}

pub fn layer_name(layer: Layer) -> &'static str {
    match layer {
        Layer::BuiltIn => "built-in",
        Layer::User => "user",
        Layer::Project => "project",
        Layer::RulesDir => "rules-dir",
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
