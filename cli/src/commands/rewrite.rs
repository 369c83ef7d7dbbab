use std::io::Write;
use std::process::ExitCode;

use anyhow::Context as _;
use squelch_engine::command::{self, Unparsed};
use squelch_engine::intercept::{Refusal, rewrite};

use crate::config::context::Context;

/// Print a shell line with its noisy commands put behind `squelch wrap`
///
/// Exits 0 with the new line, or 1 with no output if the line must run as it is. Nothing is run.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch rewrite 'cd api && pytest -q'")]
pub struct Args {
    /// Say on stderr why a line is not rewritten
    #[arg(long)]
    why: bool,
    /// The shell line as one argument, or a program and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let line = match &args.command[..] {
        [line] => line.clone(),
        argv => command::join(argv),
    };
    let binary = std::env::current_exe().context("cannot find the path of this program")?;
    let binary = binary.to_str().context("the path of this program is not UTF-8")?;
    let wrapper = [binary, "wrap", "--"].map(String::from);
    match rewrite(&crate::library::load(context).catalog, &line.into(), &wrapper) {
        Ok(rewritten) => {
            writeln!(std::io::stdout(), "{rewritten}")?;
            Ok(ExitCode::SUCCESS)
        }
        Err(Refusal::Unparsed(limit @ (Unparsed::TooLong | Unparsed::TooDeep | Unparsed::TooComplex))) => {
            anyhow::bail!("{limit} ({})", limit.code())
        }
        Err(refusal) => {
            if args.why {
                writeln!(std::io::stderr(), "squelch: not rewritten: {refusal}")?;
            }
            Ok(ExitCode::FAILURE)
        }
    }
}
