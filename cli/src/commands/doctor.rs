use std::io::Write;
use std::process::ExitCode;

use crate::context::Context;
use crate::doctor;
use crate::hosts::Setup;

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
    let report =
        doctor::examine(context, &Setup { profile: args.profile, launcher: Some(args.hermes), ..Setup::default() })?;
    let mut out = std::io::stdout().lock();
    if args.json {
        writeln!(out, "{:#}", serde_json::to_value(&report)?)?;
    } else {
        report.print(&mut out)?;
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
