use std::process::ExitCode;

use super::host_name::{self, NamedHost};
use crate::config::context::Context;
use crate::hosts::Events;

/// Answer an agent host's hook: one JSON event on stdin, one JSON reply on stdout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch hook claude-code < event.json\n  squelch hook hermes --serve")]
pub struct Args {
    /// The host that sends the event
    #[arg(value_parser = host_name::parser())]
    host: NamedHost,
    /// Answer one event for each line until stdin closes (for hosts with a plugin)
    #[arg(long)]
    serve: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let Args { host, serve } = args;
    anyhow::ensure!(
        !serve || host.has_plugin(),
        "--serve is for hosts with a plugin; {} sends one event a run",
        host.name()
    );
    host.hook(context, if serve { Events::Lines } else { Events::One });
    Ok(ExitCode::SUCCESS)
}
