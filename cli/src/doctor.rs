//! Examines the settings and every installed host, and changes nothing.

use crate::config::keys;
use crate::context::Context;
use crate::hosts::{self, Host, Setup, hermes};
use crate::install::checkup::{Report, Section, SettingRow, describe_ignored, examine_data_folder, round_trip};
use crate::library;
use crate::settings::Settings;

pub fn examine(context: &Context, setup: &Setup) -> anyhow::Result<Report> {
    let mut sections = vec![own_section(context)?];
    for host in hosts::ALL {
        sections.extend(host.examine(context, setup)?);
    }
    let settings = keys::ALL.iter().map(|setting| SettingRow::new(setting, context.resolve(setting))).collect();
    Ok(Report::new(settings, sections))
}

fn own_section(context: &Context) -> anyhow::Result<Section> {
    let binary = std::env::current_exe()?;
    let title = format!("Squelch {}", env!("CARGO_PKG_VERSION"));
    Ok(Section::new("squelch", &title, Some(&binary)).with(|section| {
        let file = context.config_file();
        if let Some(path) = &file.path {
            match file.warning() {
                Some(warning) => section.fail(warning),
                None if path.exists() => section.inform(format!("settings file: {}", path.display())),
                None => section.inform(format!("settings file: {} (absent)", path.display())),
            }
        }
        section.inform(context.data_dir().map_or("no data folder".into(), |data| format!("data: {}", data.display())));
        context.data_dir().iter().for_each(|folder| examine_data_folder(section, folder));
        file.ignored.iter().for_each(|mistake| section.warn(format!("config.toml: ignored, since {mistake}")));
        for setting in keys::ALL {
            context.resolve(setting).ignored.iter().for_each(|value| section.warn(describe_ignored(value)));
        }
        library::load(context).warnings.iter().for_each(|warning| section.warn(warning));
        if Settings::resolve(context).is_switched_off && !file.is_broken() {
            section.warn("compaction is switched off by the settings below");
        }
        section.pass(round_trip::compact(&binary, hermes::Hermes.name(), &hermes::sample_event)?);
        Ok(())
    }))
}
