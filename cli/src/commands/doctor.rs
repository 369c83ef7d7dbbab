use std::io::Write;
use std::process::ExitCode;

use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::hosts::{self, Setup, health, hermes};
use crate::install::checkup::trial::Trial;
use crate::install::checkup::{Detail, Report, Section, SettingRow, describe_ignored, examine_data_folder};
use crate::library;

/// Check that Squelch works in each host; exits 1 if it does not
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch doctor\n  squelch doctor --settings\n  squelch doctor --profile coder --json"
)]
pub struct Args {
    /// Check only this Hermes profile [default: every one that has the plugin]
    #[arg(long, short, value_name = "NAME")]
    profile: Option<String>,
    /// The Hermes launcher, whose packages are searched for rival plugins
    #[arg(long, value_name = "PATH", default_value = "hermes")]
    hermes: String,
    /// Show every check, also those that passed
    #[arg(long, short)]
    verbose: bool,
    /// Show each setting in force, and where it came from
    #[arg(long)]
    settings: bool,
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
        report.print(&mut out, Detail { checks: args.verbose, settings: args.settings })?;
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The hosts are examined at once, since some take seconds to tell their version.
fn examine(context: &Context, setup: &Setup) -> anyhow::Result<Report> {
    let mut sections = vec![own_section(context)?];
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            hosts::ALL.iter().map(|host| scope.spawn(|| health::examine(*host, context, setup))).collect();
        for thread in threads {
            sections.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        anyhow::Ok(())
    })?;
    if !sections[1..].iter().any(|section| section.installed) {
        sections[0].fail("Squelch is in no host yet, so it compacts nothing; run `squelch install`");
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
            section.fail("compaction is switched off; `squelch doctor --settings` shows by what");
        }
        section.pass(hermes::install::try_hook(&Trial::new(context, 0)?, &binary)?);
        Ok(())
    }))
}
