use std::process::ExitCode;

use crate::context::Context;
use crate::hosts::{self, Host};

/// Answer an agent host's hook: one JSON event on stdin, one JSON reply on stdout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch hook claude-code < event.json\n  squelch hook hermes --serve")]
pub struct Args {
    /// The host that sends the event
    host: Host,
    /// Answer one event for each line until stdin closes (hermes only)
    #[arg(long)]
    serve: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.host.adapter() {
        None => hosts::hermes::run(context, args.serve)?,
        Some(adapter) if args.serve => anyhow::bail!("--serve is for hermes; {} sends one event a run", adapter.name),
        Some(adapter) => adapter.run(context),
    }
    Ok(ExitCode::SUCCESS)
}
