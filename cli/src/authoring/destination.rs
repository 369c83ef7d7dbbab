//! Where a new rule is written: among the user's own, or in the project.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use squelch_engine::rule::Layer;

use crate::config::context::Context;
use crate::library::trust::Trust;
use crate::library::{self, PROJECT_FOLDER, folder};

pub struct Destination {
    pub layer: Layer,
    context: Context,
    rules: PathBuf,
}

impl Destination {
    pub fn user(context: &Context) -> anyhow::Result<Self> {
        let rules = library::user_folder(context).context("there is no home folder to keep rules in")?;
        Ok(Self { layer: Layer::User, context: context.clone(), rules })
    }

    /// The folder whose rules load in the working folder, unless that lies outside the repository.
    pub fn project(context: &Context) -> anyhow::Result<Self> {
        let root = context.project_dir().context("cannot find the working folder")?;
        let is_inside = |folder: &PathBuf| folder.canonicalize().is_ok_and(|folder| folder.starts_with(&root));
        let nearest = library::project_folder(context).filter(|it| is_inside(it) || context.repository().is_none());
        let rules = nearest.unwrap_or_else(|| root.join(PROJECT_FOLDER).join("rules"));
        Ok(Self { layer: Layer::Project, context: context.clone(), rules })
    }

    pub fn goldens(&self) -> PathBuf {
        self.rules.with_file_name("golden")
    }

    pub fn path(&self, id: &str) -> PathBuf {
        self.rules.join(format!("{id}.toml"))
    }

    /// The text of a file that may be added to. Adding to one that is not trusted would trust what others wrote.
    pub fn trusted_text(&self, id: &str) -> Option<String> {
        let is_trusted = |text: &String| {
            self.layer != Layer::Project
                || Trust::read(&self.context, &self.rules).is_ok_and(|it| it.covers(&format!("{id}.toml"), text))
        };
        folder::read(&self.path(id)).ok().filter(is_trusted)
    }

    /// Puts a rule in force, and trusts it alone. Only a file whose `old` text is given is replaced.
    pub fn write(&self, id: &str, text: &str, old: Option<&str>) -> anyhow::Result<PathBuf> {
        let path = self.path(id);
        put(&path, text, old.is_some()).with_context(|| format!("cannot write {}", path.display()))?;
        if self.layer == Layer::Project {
            let undo = |_: &_| _ = old.map_or_else(|| fs::remove_file(&path), |old| put(&path, old, true));
            Trust::add(&self.context, &self.rules, &format!("{id}.toml"), text).inspect_err(undo)?;
        }
        Ok(path)
    }
}

fn put(path: &Path, text: &str, may_replace: bool) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if !may_replace {
        return fs::File::create_new(path)?.write_all(text.as_bytes());
    }
    // Atomic, so that a full disk cannot empty a file with someone's edits.
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    fs::set_permissions(file.path(), path.metadata()?.permissions())?;
    file.persist(path)?;
    Ok(())
}
