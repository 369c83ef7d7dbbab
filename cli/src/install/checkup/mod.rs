//! The checks that `doctor` is made of.

pub mod hooks;
mod report;
pub mod round_trip;

use std::path::Path;

pub use report::{Report, Section, SettingRow};
use round_trip::Sample;

use super::Installation;
use super::files::Files;
use crate::config::Ignored;

/// Hooks fail open, so nothing else would tell the user that no evidence is being kept.
pub fn examine_data_folder(section: &mut Section, folder: &Path) {
    // An unnamed file leaves nothing behind.
    if let Some(Err(error)) = folder.ancestors().find(|path| path.exists()).map(tempfile::tempfile_in) {
        section.warn(format!("nothing can be stored in {}: {}", folder.display(), error.kind()));
    }
}

pub fn describe_ignored(Ignored { variable, raw, expected }: &Ignored) -> String {
    format!("{variable}={raw:?} is ignored: expected {expected}")
}

/// For a host that needs only files of our own. `obstacle` says why it would not use them.
pub fn examine_own_files(
    installation: &Installation,
    folder: &Path,
    files: &Files,
    obstacle: Option<String>,
    sample: Sample,
) -> Section {
    installation.section().with(|section| {
        if !installation.has_receipt() && !installation.path.exists() {
            section.not_installed();
            return Ok(());
        }
        installation.examine_files(section, folder, files)?;
        obstacle.into_iter().for_each(|obstacle| section.fail(obstacle));
        examine_binary(section, &installation.binary(), sample)
    })
}

/// Runs the copy of the binary that the section's host runs.
pub fn examine_binary(section: &mut Section, binary: &Path, sample: Sample) -> anyhow::Result<()> {
    let install = format!("run `squelch install {}`", section.name);
    anyhow::ensure!(binary.is_file(), "{} is missing; {install}", binary.display());
    let failed = |error: anyhow::Error| anyhow::anyhow!("{}: {error:#}; {install}", binary.display());
    let version = round_trip::version(binary).map_err(failed)?;
    if version != env!("CARGO_PKG_VERSION") {
        section.warn(format!("the installed binary is version {version}; {install} to replace it with this one"));
    }
    section.pass(round_trip::compact(binary, section.name, sample).map_err(failed)?);
    Ok(())
}
