//! Examines the settings and every installed host, and changes nothing.

mod hermes;
mod hooks;
mod report;
pub(super) mod rivals;
mod round_trip;

use std::path::Path;

pub use report::Report;
use report::{Section, SettingRow};

use super::hermes::Hermes;
use super::hermes_home;
use super::hooks::Hooks;
use crate::config::{self, Ignored, Setting};
use crate::context::Context;
use crate::hosts::{ADAPTERS, Host};
use crate::{library, pipeline};

/// Without a `profile`, this covers the active one and every other that has the plugin.
pub fn examine(context: &Context, profile: Option<&str>, launcher: &str) -> anyhow::Result<Report> {
    let mut sections = vec![own_section(context)?];
    match hermes_home::find(context, profile) {
        Ok(active) => {
            let is_named = profile.is_some() || context.profile.is_some();
            let others = hermes_home::all(context)?.into_iter().filter(|home| !is_named && *home != active);
            let others: Vec<Hermes> = others.map(Hermes).filter(|other| other.plugin_dir().exists()).collect();
            let profiles = std::iter::once(Hermes(active)).chain(others);
            sections.extend(profiles.map(|profile| hermes::examine(context, &profile, launcher)));
        }
        Err(error) if profile.is_some() => return Err(error),
        Err(error) => sections.push(Section::new("hermes", "Hermes", None).with(|section| {
            section.warn(format!("{error:#}"));
            Ok(())
        })),
    }
    let hosts = ADAPTERS.into_iter().filter_map(|adapter| Hooks::find(context, adapter).ok());
    sections.extend(hosts.map(|host| hooks::examine(&host)));
    let settings = config::all().map(|setting| SettingRow::new(setting, context.resolve(setting))).collect();
    Ok(Report::new(settings, sections))
}

fn own_section(context: &Context) -> anyhow::Result<Section> {
    let binary = std::env::current_exe()?;
    let title = format!("Squelch {}", env!("CARGO_PKG_VERSION"));
    Ok(Section::new("squelch", &title, Some(&binary)).with(|section| {
        let file = context.config_file();
        if let Some(path) = &file.path {
            match &file.error {
                Some(error) => section.warn(format!("{} is ignored: {error}", path.display())),
                None if path.exists() => section.inform(format!("settings file: {}", path.display())),
                None => section.inform(format!("settings file: {} (absent)", path.display())),
            }
        }
        section.inform(context.data_dir().map_or("no data folder".into(), |data| format!("data: {}", data.display())));
        context.data_dir().iter().for_each(|folder| examine_data_folder(section, folder));
        for key in file.unknown_keys() {
            section.warn(format!("config.toml: `{key}` is ignored: there is no such setting"));
        }
        for setting in config::all() {
            context.resolve(setting).ignored.iter().for_each(|value| section.warn(describe_ignored(setting, value)));
        }
        library::load(context).warnings.iter().for_each(|warning| section.warn(warning));
        if pipeline::is_switched_off(context) {
            section.warn("compaction is switched off by the settings above");
        }
        section.pass(round_trip::compact(&binary, Host::Hermes)?);
        Ok(())
    }))
}

/// Hooks fail open, so nothing else would tell the user that no evidence is being kept.
fn examine_data_folder(section: &mut Section, folder: &Path) {
    // An unnamed file leaves nothing behind.
    if let Some(Err(error)) = folder.ancestors().find(|path| path.exists()).map(tempfile::tempfile_in) {
        section.warn(format!("nothing can be stored in {}: {}", folder.display(), error.kind()));
    }
}

fn describe_ignored(setting: &Setting, ignored: &Ignored) -> String {
    let Ignored { source, raw, expected } = ignored;
    match source {
        config::Source::Variable(name) => format!("{name}={raw:?} is ignored: expected {expected}"),
        _ => format!("{source}: {} = {raw} is ignored: expected {expected}", setting.key),
    }
}

/// Runs the copy of the binary that `host` runs.
fn examine_binary(section: &mut Section, binary: &Path, host: Host) -> anyhow::Result<()> {
    let install = format!("run `squelch install {}`", section.name);
    anyhow::ensure!(binary.is_file(), "{} is missing; {install}", binary.display());
    let failed = |error: anyhow::Error| anyhow::anyhow!("{}: {error:#}; {install}", binary.display());
    let version = round_trip::version(binary).map_err(failed)?;
    if version != env!("CARGO_PKG_VERSION") {
        section.warn(format!("the installed binary is version {version}; {install} to replace it with this one"));
    }
    section.pass(round_trip::compact(binary, host).map_err(failed)?);
    Ok(())
}
