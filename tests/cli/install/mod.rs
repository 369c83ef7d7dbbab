mod codex;
mod doctor;
mod hermes;
mod hooks;
mod level;
mod own_files;
mod yaml;
mod yaml_fuzzed;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::{Run, Sandbox};

const CONFIG: &str = ".hermes/config.yaml";

fn read(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.home().join(name)).unwrap()
}

/// Every file in the sandbox, with its size and the time of its last change.
fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u64, std::time::SystemTime)> {
    fn files(folder: &Path) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
    }
    let describe = |path: PathBuf| {
        let file = path.symlink_metadata().unwrap();
        (path.strip_prefix(sandbox.home()).unwrap().into(), (file.len(), file.modified().unwrap()))
    };
    files(sandbox.home()).into_iter().map(describe).collect()
}

fn file_names(sandbox: &Sandbox) -> Vec<String> {
    snapshot(sandbox).into_keys().map(|path| path.display().to_string()).collect()
}

/// Runs a command that must fail with `cause` and leave every file as it was.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let before = snapshot(sandbox);
    let Run { code, stderr, .. } = sandbox.run(args, "");
    assert_eq!(code, Some(2), "{stderr}");
    assert!(stderr.contains(cause), "{stderr}");
    assert_eq!(snapshot(sandbox), before);
}
