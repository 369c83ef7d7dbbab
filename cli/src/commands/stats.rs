use std::io::{self, Write};
use std::process::ExitCode;

use crate::context::Context;
use crate::stats::{self, Summary};

/// Show what was saved, by rule and by day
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
    let mut out = io::stdout().lock();
    if args.reset {
        stats::reset(context)?;
        writeln!(out, "Statistics are reset.")?;
    } else if args.json {
        writeln!(out, "{:#}", Summary::load(context, args.days)?.json())?;
    } else {
        write!(out, "{}", Summary::load(context, args.days)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
