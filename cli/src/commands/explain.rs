use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use super::flags::Flags;
use super::stored;
use crate::config::context::Context;
use crate::evidence::{self, Id};
use crate::noisegate::metadata::print_diagnostics;
use crate::pipeline;
use crate::system::text;

/// Show which rules apply to an output, and why each line stays or goes
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch explain build.log --command 'make test' --exit-code 2\n  squelch explain last"
)]
pub struct Args {
    /// The output to explain: a file, the id that a result names, or `last` [default: stdin]
    file: Option<PathBuf>,
    /// The command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// List every line, instead of one for each run that went for the same reason
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (settings, mut call) = (args.flags.settings(context), args.flags.call(args.exit_code));
    let name = args.file.as_ref().filter(|file| !file.exists()).and_then(|file| file.to_str());
    let input: Box<dyn Read> = match name.filter(|name| *name == evidence::LAST || name.parse::<Id>().is_ok()) {
        Some(name) => {
            let (place, id) = stored::locate(&settings.context, name)?;
            Box::new(io::Cursor::new(evidence::recall(&place, &id, &mut call)?))
        }
        None => Box::new(text::open(args.file.as_deref())?),
    };
    let explained = pipeline::explain(&settings, &call, input, args.all).context("cannot read the output")?;
    print_diagnostics(context.brand, &settings.warnings(), None);
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        serde_json::to_writer_pretty(&mut out, &explained)?;
        writeln!(out)?;
    } else {
        write!(out, "{explained}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
