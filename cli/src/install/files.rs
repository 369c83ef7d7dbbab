//! The files that Squelch puts into a host's home, told apart from the user's own by their hashes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::Context as _;

use super::disk;
use super::plan::{Action, Plan};
use super::receipt::Receipt;

/// Texts by their path below the home.
pub type Files = BTreeMap<String, String>;

/// Hooks run a copy, because the installer itself may be temporary or be moved by an upgrade.
pub fn copy_binary(target: &Path, plan: &mut Plan) -> anyhow::Result<()> {
    let running = std::env::current_exe().context("cannot find the running binary")?;
    let bytes = std::fs::read(&running).with_context(|| format!("cannot read {}", running.display()))?;
    if which::which(target).is_err() || disk::read(target)?.as_ref() != Some(&bytes) {
        plan.push(target, Action::CopyBinary { bytes });
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Missing,
    Current,
    /// Written by another release.
    Outdated,
    Custom,
}

pub fn state(home: &Path, name: &str, text: Option<&str>, receipt: &Receipt) -> anyhow::Result<State> {
    Ok(match disk::read(&home.join(name))? {
        None => State::Missing,
        Some(bytes) if text.is_some_and(|text| text.as_bytes() == bytes) => State::Current,
        Some(bytes) if receipt.files.get(name) == Some(&disk::digest(&bytes)) => State::Outdated,
        Some(_) => State::Custom,
    })
}

pub fn install(home: &Path, files: &Files, force: bool, receipt: &mut Receipt, plan: &mut Plan) -> anyhow::Result<()> {
    let mut custom = Vec::new();
    for (name, text) in files {
        let path = home.join(name);
        let state = state(home, name, Some(text), receipt)?;
        if state == State::Custom {
            let backup = plan.back_up(&path, &disk::read(&path)?.unwrap_or_default());
            if !receipt.files.contains_key(name) {
                receipt.replaced.insert(name.clone(), backup.file_name().unwrap_or_default().to_string_lossy().into());
            }
            custom.push(format!("  {}", path.display()));
        }
        if state != State::Current {
            plan.push(&path, Action::Write { bytes: text.as_bytes().into(), mode: 0o644 });
        }
        receipt.files.insert(name.clone(), disk::digest(text.as_bytes()));
    }
    anyhow::ensure!(
        force || custom.is_empty(),
        "these files differ from the ones Squelch wrote, so nothing was changed:\n{}\n\
         Add --force to replace them; each is backed up first.",
        custom.join("\n")
    );
    let obsolete: Vec<String> = receipt.files.keys().filter(|name| !files.contains_key(*name)).cloned().collect();
    obsolete.iter().try_for_each(|name| remove(home, name, None, receipt, plan))
}

pub fn uninstall(home: &Path, files: &Files, receipt: &mut Receipt, plan: &mut Plan) -> anyhow::Result<()> {
    let recorded = receipt.files.keys().filter(|name| !files.contains_key(*name));
    let names: Vec<String> = files.keys().chain(recorded).cloned().collect();
    names.iter().try_for_each(|name| remove(home, name, files.get(name).map(String::as_str), receipt, plan))
}

fn remove(home: &Path, name: &str, text: Option<&str>, receipt: &mut Receipt, plan: &mut Plan) -> anyhow::Result<()> {
    let path = home.join(name);
    let is_below_home = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let state = if is_below_home { state(home, name, text, receipt)? } else { State::Missing };
    receipt.files.remove(name);
    let backup = receipt.replaced.remove(name).map(|backup| path.with_file_name(backup));
    match (state, backup.as_deref().map(disk::read).transpose()?.flatten()) {
        (State::Missing, _) => {}
        (State::Custom, _) => plan.note(format!("Kept {}: it differs from the file Squelch wrote.", path.display())),
        (_, Some(bytes)) => {
            plan.push(&path, Action::Write { bytes, mode: 0o644 });
            backup.iter().for_each(|backup| plan.remove(backup));
        }
        (_, None) => {
            plan.remove(&path);
            plan.tidy.extend(path.ancestors().skip(1).take_while(|&folder| folder != home).map(PathBuf::from));
        }
    }
    Ok(())
}

pub fn as_text(path: &Path) -> anyhow::Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, so a settings file cannot name it", path.display()))
}
