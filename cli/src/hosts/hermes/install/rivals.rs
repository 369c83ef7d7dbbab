//! Finds enabled Hermes plugins that would change a result before Squelch, or instead of it.
//!
//! Their source is read as text and never run.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::names::{DISABLED, ENABLED, NAME};
use crate::install::{edit, program, yaml};
use crate::system::text;

const EARLY_HOOK: &str = "transform_terminal_output";
const LATE_HOOK: &str = "transform_tool_result";
const REWRITE_HOOK: &str = "pre_tool_call";
const ANSWER_HOOK: &str = "transform_llm_output";

/// The plugins that Squelch replaces, for when their source cannot be found or does not tell.
const KNOWN: [(&str, &str); 7] = [
    ("noisegate", EARLY_HOOK),
    ("detox", LATE_HOOK),
    ("hermes-detox", LATE_HOOK),
    ("rtk-rewrite", REWRITE_HOOK),
    ("rtk-hermes", REWRITE_HOOK),
    ("degeneracy-guard", ANSWER_HOOK),
    ("hermes-degeneracy-guard", ANSWER_HOOK),
];

pub struct Rival {
    pub name: String,
    pub advice: String,
    /// Any other may have a purpose of its own.
    pub is_compactor: bool,
}

pub fn find(home: &Path, config: &Value, launcher: &str) -> Vec<Rival> {
    let disabled = edit::items(config, DISABLED);
    let enabled = edit::items(config, ENABLED).iter().filter(|name| !disabled.contains(name)).filter_map(Value::as_str);
    let packages = package_folders(launcher);
    let folders: Vec<PathBuf> =
        packages.iter().map(PathBuf::as_path).chain([home]).map(|base| base.join("plugins")).collect();
    let rival = |name: &str| {
        let in_folders = folders.iter().flat_map(|folder| plugin_folders(folder, name));
        let sources: Vec<String> =
            in_folders.chain(entry_points(&packages, name)).flat_map(|place| sources(&place)).collect();
        let uses = |hook| sources.iter().any(|source| source.contains(hook));
        let known = KNOWN.into_iter().find(|&(known, _)| known == name).map(|(_, hook)| hook);
        let effect = match known.or_else(|| [EARLY_HOOK, LATE_HOOK].into_iter().find(|&hook| uses(hook)))? {
            EARLY_HOOK => format!("would win: it cuts terminal output in {EARLY_HOOK}, before Squelch sees it"),
            // The first plugin to answer wins, and Hermes asks them in the order of their names.
            LATE_HOOK if name < NAME => format!("would win {LATE_HOOK} for any result that it changes"),
            LATE_HOOK => format!("also uses {LATE_HOOK}, and loses any result that Squelch changes"),
            ANSWER_HOOK => "guards against loops as Squelch does, so both would ask about one call".into(),
            _ => format!("would win {REWRITE_HOOK}: it rewrites commands before Squelch can record them"),
        };
        let advice = format!("the plugin {name:?} {effect}; to stop it, take it out of `plugins.enabled`");
        Some(Rival { name: name.into(), advice, is_compactor: known.is_some_and(|hook| hook != ANSWER_HOOK) })
    };
    enabled.filter(|&name| name != NAME).filter_map(rival).collect()
}

pub fn is_entry_point(name: &str, launcher: &str) -> bool {
    !entry_points(&package_folders(launcher), name).is_empty()
}

/// Hermes' own, from the environment that holds the launcher.
pub fn packaged_version(launcher: &str) -> Option<String> {
    let own = regex::Regex::new(r"^hermes_agent(_iot)?-.*\.dist-info$").ok()?;
    let version = |path: PathBuf| program::version_in(path.file_name()?.to_str().filter(|name| own.is_match(name))?);
    package_folders(launcher).iter().flat_map(|folder| children(folder)).find_map(version)
}

/// A plugin is enabled by its folder's name or by the one in its manifest.
fn plugin_folders(plugins: &Path, name: &str) -> Vec<PathBuf> {
    let manifest_name = |folder: &Path| {
        Some(yaml::read(&text::read(&folder.join("plugin.yaml")).ok()?).ok()?.get("name")?.as_str()?.to_owned())
    };
    let by_manifest = children(plugins).filter(|folder| manifest_name(folder).is_some_and(|found| found == name));
    by_manifest.chain([plugins.join(name)]).collect()
}

/// The `site-packages` of the environment that holds the launcher, or the interpreter in its first line.
fn package_folders(launcher: &str) -> Vec<PathBuf> {
    let Some(launcher) = which::which(launcher).ok().and_then(|path| path.canonicalize().ok()) else {
        return Vec::new();
    };
    let script = text::read(&launcher).unwrap_or_default();
    let interpreter = script.lines().next().and_then(|line| line.strip_prefix("#!")).map(|path| Path::new(path.trim()));
    let prefixes = interpreter.into_iter().chain([launcher.as_path()]).filter_map(|program| program.ancestors().nth(2));
    let libraries = prefixes.flat_map(|prefix| children(&prefix.join("lib")).chain([prefix.join("Lib")]));
    libraries.map(|library| library.join("site-packages")).filter(|folder| folder.is_dir()).take(1).collect()
}

/// The package or module behind a name in the entry-point group of Hermes' plugins.
fn entry_points(packages: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let module = |distribution: PathBuf| {
        let text = text::read(&distribution.join("entry_points.txt")).ok()?;
        let group = text.split_once("[hermes_agent.plugins]")?.1.split("\n[").next()?;
        let (_, target) = group.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == name)?;
        Some(distribution.with_file_name(target.trim().split(['.', ':']).next()?))
    };
    packages.iter().flat_map(|folder| children(folder)).filter_map(module).collect()
}

fn sources(place: &Path) -> Vec<String> {
    let files = children(place).chain([place.with_added_extension("py")]);
    let is_source = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "py" || extension == "yaml");
    files.filter(is_source).filter_map(|path| text::read(&path).ok()).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
