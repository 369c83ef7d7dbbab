//! Loads the rules in force from their layers.

mod assemble;
pub(crate) mod folder;
mod index;
pub(crate) mod layers;
mod project;
pub mod trust;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use squelch_engine::Catalog;
use squelch_engine::rule::{Layer, Rule};

pub use assemble::Assembly;
pub use folder::{MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES};
pub use index::MAX_INDEXES;
pub use layers::{layer_name, user_folder};
pub use project::{PROJECT_FOLDER, Refusal, project_folder};

use crate::config::context::Context;
use layers::Layers;

/// Compiled catalogs that a long-lived process keeps: one for each project that it is likely to serve at a time.
pub const MAX_CATALOGS: usize = 8;

/// The rules in force.
#[derive(Clone)]
pub struct Library {
    pub catalog: Arc<Catalog>,
    /// One line for each file that was skipped.
    pub warnings: Vec<String>,
}

/// Never fails: a broken file is skipped. Repeated calls are cheap and see edits.
pub fn load(context: &Context) -> Library {
    static RECENT: Mutex<VecDeque<(u64, Library)>> = Mutex::new(VecDeque::new());
    let layers = Layers::find(context);
    let build = || {
        let assembly = assemble::assemble(context, &layers);
        Library { warnings: assembly.warnings(), catalog: Arc::new(assembly.catalog) }
    };
    let Some(state) = layers.state() else { return build() };

    // Held while building, so that threads which see the same edit compile it once.
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let known = recent.iter().position(|(known, _)| *known == state).and_then(|index| recent.remove(index));
    let library = known.map_or_else(build, |(_, library)| library);
    recent.truncate(MAX_CATALOGS - 1);
    recent.push_front((state, library.clone()));
    library
}

/// The rules in force, with what was replaced or skipped on the way.
pub fn survey(context: &Context) -> Assembly {
    assemble::assemble(context, &Layers::find(context))
}

/// One line for each rule file that is not in force, if the working folder is in a project that has rules.
///
/// Elsewhere it loads no rule, so a hook can ask at every call.
pub fn not_loaded_in_project(context: &Context) -> Vec<String> {
    project_folder(context).map(|_| load(context).warnings).unwrap_or_default()
}

/// The text of a rule file that need not be written or trusted yet.
#[derive(Clone)]
pub struct Proposal {
    pub path: PathBuf,
    pub layer: Layer,
    pub text: String,
}

/// The rules that would be in force with these files.
pub fn with(context: &Context, files: &[Proposal]) -> anyhow::Result<Library> {
    with_instead(context, files, &[])
}

/// The same, and without the files that are at `paths` now.
pub fn with_instead(context: &Context, files: &[Proposal], paths: &[PathBuf]) -> anyhow::Result<Library> {
    let mut layers = Layers::find(context);
    for folder in &mut layers.folders {
        folder.files.retain(|file| !paths.contains(&file.path));
    }
    let parse = |Proposal { path, layer, text }: &Proposal| {
        let rule = Rule::parse(path.display().to_string(), *layer, text.clone());
        rule.map_err(|problems| anyhow::anyhow!("{}; {}", problems[0].message, problems[0].fix))
    };
    let rules = files.iter().map(parse).collect::<anyhow::Result<_>>()?;
    // The index of a folder must not lose the files that are left out here.
    let assembly = assemble::assemble(&Context { is_read_only: true, ..context.clone() }, &layers);
    Ok(Library { warnings: assembly.warnings(), catalog: Arc::new(assembly.catalog.overlay(rules)) })
}

/// For commands whose result would mislead if a rule were missing.
pub fn load_strictly(context: &Context) -> anyhow::Result<Library> {
    let library = load(context);
    anyhow::ensure!(library.warnings.is_empty(), "not every rule is in force:\n  {}", library.warnings.join("\n  "));
    Ok(library)
}
