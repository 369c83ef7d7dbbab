use std::process::ExitCode;

use super::host_name::{self, NamedHost};
use crate::config::context::Context;

/// Answer an agent host's hook: one JSON event on stdin, one JSON reply on stdout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch hook claude-code < event.json\n  squelch hook hermes --serve")]
pub struct Args {
    /// The host that sends the event
    #[arg(value_parser = host_name::parser())]
    host: NamedHost,
    /// Answer one event for each line until stdin closes (hermes, opencode, pi)
    #[arg(long)]
    serve: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    if args.serve { args.host.serve(context) } else { args.host.hook(context) }?;
    Ok(ExitCode::SUCCESS)
}
