use std::process::ExitCode;

use crate::context::Context;
use crate::hosts::{self, Host};

/// Answers an agent host's hook: one JSON event on stdin, one JSON reply on stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch hook hermes < event.json")]
pub struct Args {
    /// The host that sends the event
    host: Host,
    /// Answer one event for each line until stdin closes (hermes only)
    #[arg(long)]
    serve: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.host {
        Host::Hermes => hosts::hermes::run(context, args.serve)?,
    }
    Ok(ExitCode::SUCCESS)
}
