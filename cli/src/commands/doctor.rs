use std::io::Write;
use std::process::ExitCode;

use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::hosts::{self, Host, Setup, hermes};
use crate::install::checkup::{Report, Section, SettingRow, describe_ignored, examine_data_folder, round_trip};
use crate::library;

/// Show the settings in force and check every installed host; exits 1 if one is broken
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch doctor\n  squelch doctor --profile coder --json")]
pub struct Args {
    /// Check only this Hermes profile [default: every one that has the plugin]
    #[arg(long, short, value_name = "NAME")]
    profile: Option<String>,
    /// The Hermes launcher, whose packages are searched for rival plugins
    #[arg(long, value_name = "PATH", default_value = "hermes")]
    hermes: String,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let report = examine(context, &Setup { profile: args.profile, launcher: Some(args.hermes), ..Setup::default() })?;
    let mut out = std::io::stdout().lock();
    if args.json {
        writeln!(out, "{:#}", serde_json::to_value(&report)?)?;
    } else {
        report.print(&mut out)?;
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Changes nothing.
fn examine(context: &Context, setup: &Setup) -> anyhow::Result<Report> {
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
