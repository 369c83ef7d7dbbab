//! The checks that `doctor` is made of.

pub mod hooks;
mod report;
mod screen;
pub mod trial;

use std::path::Path;

use anyhow::Context as _;
pub use report::{Report, Section, SettingRow};
pub use screen::Detail;
use serde_json::json;
use trial::Trial;

use super::Installation;
use super::files::Files;
use crate::call::settings::Settings;
use crate::config::Ignored;
use crate::config::context::Context;

/// Hooks fail open, so nothing else would tell the user that no evidence is being kept.
pub fn examine_data_folder(section: &mut Section, folder: &Path) {
    // An unnamed file leaves nothing behind.
    if let Some(Err(error)) = folder.ancestors().find(|path| path.exists()).map(tempfile::tempfile_in) {
        section.doubt(format!("nothing can be stored in {}: {}", folder.display(), error.kind()));
    }
}

pub fn describe_ignored(Ignored { variable, raw, expected }: &Ignored) -> String {
    format!("{variable}={raw:?} is ignored: expected {expected}")
}

/// For a host that needs only files of our own. `more` adds its other findings, if Squelch is installed there.
pub fn examine_own_files(
    installation: &Installation,
    folder: &Path,
    files: &Files,
    more: impl FnOnce(&mut Section) -> anyhow::Result<()>,
) -> Section {
    installation.section().with(|section| {
        if !installation.has_receipt() && !installation.path.exists() {
            section.not_installed();
            return Ok(());
        }
        installation.examine_files(section, folder, files)?;
        more(section)
    })
}

/// Looks at the copy of the binary that the section's host runs.
pub fn examine_binary(section: &mut Section, trial: &Trial, binary: &Path) -> anyhow::Result<()> {
    let install = section.install_again();
    anyhow::ensure!(binary.is_file(), "{} is missing; {install}", binary.display());
    let mut hook = trial.command(binary);
    hook.args(["hook", "hermes"]);
    let reply = trial.ask(hook, &json!({"id": 1, "event": "ping"})).unwrap_or_default();
    let version = reply["result"]["version"].as_str();
    let version = version.with_context(|| format!("{}: it gave no reply; {install}", binary.display()))?;
    if version != env!("CARGO_PKG_VERSION") {
        section.warn(format!("the installed binary is version {version}; {install} to replace it with this one"));
    }
    Ok(())
}

/// `context` has the variables that the host takes from `place`.
pub fn examine_switch(section: &mut Section, context: &Context, place: &str) {
    let is_off = |context: &Context| Settings::resolve(context).is_switched_off;
    if is_off(context) && !is_off(&Context { vars: Default::default(), ..context.clone() }) {
        section.fail(format!("a variable in {place} switches Squelch off; take it out"));
    }
}
