use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use squelch_engine::Status;

use crate::context::Context;
use crate::pipeline::{self, Detail, Flags, Format, JsonResult};

/// Compact a file or stdin to the lines needed to act
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch reduce build.log --command 'make test' --exit-code 2\n  \
                        pytest -v 2>&1 | squelch reduce --command pytest --store")]
pub struct Args {
    /// The output to compact [default: stdin]
    file: Option<PathBuf>,
    /// The command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Rendering,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    flags: Box<Flags>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Rendering {
    /// Kept lines and markers
    #[default]
    Text,
    /// Numbered lines in sections, under a summary
    Report,
    /// One object with the text, its pieces and the metadata
    Json,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let context = &args.flags.context(context);
    let mut job = args.flags.job(context, "cli");
    job.request.status = args.exit_code.map(Status::Exit);
    job.format = if args.format == Rendering::Report { Format::Report } else { Format::Text };
    let as_json = args.json || args.format == Rendering::Json;
    let detail = if as_json || args.flags.metadata { Detail::Reasons } else { Detail::Result };

    let mut source = pipeline::open(args.file.as_deref())?;
    let mut out = io::stdout().lock();
    let result = if as_json {
        let mut json = JsonResult::new(&mut out);
        let result = pipeline::relay(context, &job, &mut source, detail, &mut json)?;
        json.finish(&result)?;
        result
    } else {
        let result = pipeline::relay(context, &job, &mut source, detail, &mut out)?;
        out.write_all(result.text.as_deref().unwrap_or_default().as_bytes())?;
        result
    };
    out.flush()?;
    pipeline::print_diagnostics(context, &result.warnings, args.flags.metadata.then_some(&result.metadata));
    Ok(ExitCode::SUCCESS)
}
