use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use squelch_engine::Status;

use crate::context::Context;
use crate::pipeline::{self, Flags};

/// Compact a file or stdin to the lines needed to act
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch reduce build.log --command 'make test' --exit-code 2")]
pub struct Args {
    /// The output to compact [default: stdin]
    file: Option<PathBuf>,
    /// The command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let context = &args.flags.context(context);
    let mut job = args.flags.job(context, "cli");
    job.request.status = args.exit_code.map(Status::Exit);
    let mut input = Vec::new();
    match args.file.filter(|path| path.as_os_str() != "-") {
        Some(path) => input = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?,
        None => drop(std::io::stdin().read_to_end(&mut input)?),
    }
    for warning in crate::library::load(context).warnings {
        writeln!(std::io::stderr(), "squelch: {warning}")?;
    }
    let result = pipeline::draft(context, &job, input.as_slice()).commit();
    std::io::stdout().write_all(result.text.as_ref().map_or(&input, |text| text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
