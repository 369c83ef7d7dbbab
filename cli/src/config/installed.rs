//! The lasting copy of the binary that hooks run, and how a settings file or a hint names it.

use std::path::{Path, PathBuf};

use squelch_engine::command::join;

/// The subcommands that hints suggest. They only read Squelch's own records.
pub const READING_COMMANDS: [&str; 2] = ["inspect", "search"];

/// Where the copy goes in a data folder.
pub fn binary_in(data_dir: &Path) -> PathBuf {
    data_dir.join("bin").join(format!("squelch{}", std::env::consts::EXE_SUFFIX))
}

/// Holds a receipt for each host that runs the copy.
pub fn receipts_in(data_dir: &Path) -> PathBuf {
    data_dir.join("installs")
}

/// The user's data folder, if this process is the copy in one.
pub fn own_data_dir() -> Option<PathBuf> {
    let this = std::env::current_exe().ok()?;
    let folder = this.ancestors().nth(2)?;
    (binary_in(folder) == this && receipts_in(folder).is_dir()).then(|| folder.into())
}

/// One shell word for a path. Below the home it starts with `~`, so that it holds under another home too.
pub fn shell_word(path: &Path, home: Option<&Path>) -> String {
    let quoted = |path: &Path| join(&[path.to_string_lossy().into_owned()]);
    if cfg!(windows) {
        return plain_word(path, home).unwrap_or_else(|| quoted(path));
    }
    below(home, path).map_or_else(|| quoted(path), |rest| format!("~/{}", quoted(rest)))
}

/// A word that runs the program in both bash and PowerShell. The first needs `/`, and the second takes no quotes.
pub fn plain_word(path: &Path, home: Option<&Path>) -> Option<String> {
    let plain = |path: &Path| {
        let text = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte)).then_some(text)
    };
    let from_home = || Some(format!("~/{}", plain(below(home, path)?)?));
    // Git Bash may have another home than Windows has.
    if cfg!(windows) { plain(path).or_else(from_home) } else { from_home().or_else(|| plain(path)) }
}

fn below<'a>(home: Option<&Path>, path: &'a Path) -> Option<&'a Path> {
    path.strip_prefix(home.filter(|home| home.parent().is_some())?).ok()
}
