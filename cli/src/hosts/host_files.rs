//! Finds and reads a host's own files.

use std::path::{Path, PathBuf};

use crate::config::context::Context;

/// The working folder and those above it, any of which may hold a project's settings.
pub fn project_folders(context: &Context) -> Vec<PathBuf> {
    context.current_dir().iter().flat_map(|folder| folder.ancestors()).map(PathBuf::from).collect()
}

/// The folder that `variable` names, or else `name` in the user's home.
pub fn host_folder(context: &Context, variable: &str, name: &str) -> Option<PathBuf> {
    let folder = context.var(variable).map(PathBuf::from).or_else(|| Some(context.home_dir()?.join(name)))?;
    std::path::absolute(folder).ok()
}

/// A path as a host's variable or setting may write it.
pub fn expanded(context: &Context, path: &str) -> Option<PathBuf> {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => Some(context.home_dir()?.join(rest)),
        Err(_) => std::path::absolute(path).ok(),
    }
}

/// A file's text, which is empty if there is no such file. `None` if it cannot be read.
pub fn text_or_empty(path: &Path) -> Option<String> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    match crate::system::text::read(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Some(String::new()),
        result => result.ok(),
    }
}

/// The files in a folder with an extension; none if there is no such folder. `None` if it cannot be read.
pub fn files_in(folder: &Path, extension: &str) -> Option<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Some(Vec::new());
    }
    let paths = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    Some(paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect())
}

/// Says so if a variable is set with which a host loads no hook or plugin.
pub fn bare_mode(context: &Context, variables: &[&str]) -> Option<String> {
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
    let name = variables.iter().find(|name| context.var(name).is_some_and(is_on))?;
    Some(format!("{name} is set, so the host does not load Squelch"))
}
