use std::process::ExitCode;

use super::host_name::{self, NamedHost};
use super::install::Reporting;
use crate::config::context::Context;
use crate::hosts::Setup;

/// Take Squelch out of an agent host, and keep your evidence and memories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch uninstall hermes --dry-run")]
pub struct Args {
    /// The host to take Squelch out of
    #[arg(value_parser = host_name::parser())]
    host: NamedHost,
    /// The Hermes profile [default: the one that `hermes` would use]
    #[arg(long, short, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(args.profile.is_none() || args.host.has_profiles(), "--profile is for hermes");
    let plan = args.host.uninstall(context, &Setup { profile: args.profile, ..Setup::default() })?;
    if !args.reporting.dry_run {
        args.host.remove_recordings(context);
    }
    args.reporting.carry_out(context, &plan)
}
