use std::io::{self, Write};
use std::process::ExitCode;

use crate::config::context::Context;
use crate::stats::{self, Summary};

/// Show the net saving on all output seen, by host, project and rule
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch stats --days 7\n  squelch --hermes-home ~/.hermes stats")]
pub struct Args {
    /// Count only the last N days, today among them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Forget everything recorded
    #[arg(long, conflicts_with_all = ["days", "json"])]
    reset: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (places, mut out) = (crate::hosts::data_places(context), io::stdout().lock());
    if args.reset {
        places.iter().try_for_each(stats::reset)?;
        writeln!(out, "Statistics are reset.")?;
    } else if args.json {
        writeln!(out, "{:#}", Summary::load(&places, args.days)?.json())?;
    } else {
        write!(out, "{}", Summary::load(&places, args.days)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
