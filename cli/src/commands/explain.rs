use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use super::flags::Flags;
use super::stored;
use crate::config::context::Context;
use crate::evidence;
use crate::noisegate::metadata::print_diagnostics;
use crate::pipeline::{self, Earlier};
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
    /// For a stored output, explain what today's rules make of it, not the result that the model got
    #[arg(long)]
    again: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (settings, mut call) = (args.flags.settings(context), args.flags.call(args.exit_code));
    let (input, delivered): (Box<dyn Read>, _) = match stored::as_id(args.file.as_deref()) {
        Some(name) => {
            let (place, id) = stored::locate(&settings.context, name)?;
            let (text, delivered) = evidence::recall(&place, &id, &mut call)?;
            (Box::new(io::Cursor::new(text)), delivered)
        }
        None => (Box::new(text::open(args.file.as_deref())?), None),
    };
    let is_asked_anew = args.again || args.flags.change_result() || context.rules_dir.is_some();
    let earlier = match &delivered {
        Some(delivered) if args.flags.command.is_none() && args.exit_code.is_none() => {
            if is_asked_anew {
                Earlier::Boundaries(delivered)
            } else {
                Earlier::Result(delivered)
            }
        }
        _ => Earlier::Nothing,
    };
    let explained = pipeline::explain(&settings, &call, input, earlier, args.all).context("cannot read the output")?;
    print_diagnostics(context, &settings.warnings(), None);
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
