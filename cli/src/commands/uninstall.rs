use std::process::ExitCode;

use super::install::Reporting;
use crate::context::Context;
use crate::hosts::Host;
use crate::install::hermes::Hermes;
use crate::install::hermes_home;
use crate::install::hooks::Hooks;

/// Take Squelch out of an agent host, and keep your evidence and memories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch uninstall hermes --dry-run")]
pub struct Args {
    /// The host to take Squelch out of
    host: Host,
    /// The Hermes profile [default: the one that `hermes` would use]
    #[arg(long, short, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let plan = match args.host.adapter() {
        None => Hermes(hermes_home::find(context, args.profile.as_deref())?).uninstall()?,
        Some(_) if args.profile.is_some() => anyhow::bail!("--profile is for hermes"),
        Some(adapter) => Hooks::find(context, adapter)?.uninstall()?,
    };
    args.reporting.carry_out(&plan)
}
