use std::process::ExitCode;

use super::install::{HermesFlags, Reporting, install};
use crate::config::context::Context;
use crate::hosts::hermes::Hermes;

/// The same as `install hermes`, under Noisegate's name for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch install-hermes --dry-run")]
pub struct Args {
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    hermes: HermesFlags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    install(context, &Hermes, None, args.hermes, &args.reporting)
}
